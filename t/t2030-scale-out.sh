#!/bin/sh
# Several devices, workers elsewhere, workers that are lost, and shards.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rowsum=$top_srcdir/t/fixtures/rowsum.lua
sound="--mode order=up --set FAULT=none --strategy exhaustive"
unreliable="sh '$top_srcdir/t/fixtures/unreliable.sh'"
export rowsum sound unreliable

points_are_the_sound_eight() {
    test "$(store "SELECT count(*), count(DISTINCT parameters), sum(status = 'ok') FROM points")" = "8|8|8"
}

check "the shards of a space are disjoint, even, and together the whole" '
    must hone space xger | sort >whole
    for count in 1 2 7; do
        for index in $(seq $count); do
            hone space xger --shard $index/$count >part
            must test $(($(wc -l <part) * count * 10)) -gt $(($(wc -l <whole) * 7))
            cat part
        done | sort | cmp - whole
    done
    for wrong in 0/4 5/4 4 1/0 1/99999; do
        exits 2 hone space xger --shard $wrong
        says err "from 1 to N"
    done
'

needs device sqlite3 oclgrind

check_thoroughly "every strategy keeps to its shard" '
    hone space "$rowsum" --set FAULT=none --shard 1/2 >part
    for strategy in exhaustive bayesian swarm; do
        exits 0 hone tune "$rowsum" $sound --strategy $strategy --shard 1/2 --cold
        sed -n "2,\$s/^ *[0-9]*  \(FAULT[^ ]*\).*/\1/p" err | sed 1d >tried
        test -s tried
        test -z "$(grep -v -x -F -f part tried)"
    done
'

check_thoroughly "the shards of several problems share them out" '
    for index in 1 2; do
        exits 0 hone tune xaxpy -p single,double,half --size n=64 --evals 1 --shard $index/2 --json
        json out results | grep -o "\"precision\":\"[a-z]*\"" >>done
    done
    test "$(wc -l <done) $(sort -u done | wc -l)" = "3 3"
'

check "identical devices share one search" '
    export POCL_DEVICES="pthread pthread"
    exits 0 hone tune "$rowsum" $sound --device all --launcher "sh -c '\''tee -a requests | hone-worker'\'' hone-worker" --jobs 2
    says requests "(open 0 "
    says requests "(open 1 "
    points_are_the_sound_eight
    test "$(store "SELECT count(*) FROM experiments")" = 1
'

check "different devices each get their own" '
    mkdir vendors
    cp /etc/OpenCL/vendors/pocl.icd vendors
    echo "$(dirname "$(command -v oclgrind)")/../lib/oclgrind/liboclgrind-rt-icd.so" >vendors/oclgrind.icd
    export OCL_ICD_VENDORS=$PWD/vendors
    exits 0 hone tune "$rowsum" $sound --size m=4,k=4 --evals 2 --device 0,1 --json
    test "$(json out evaluations) $(json out "devices[1].evaluations")" = "4 2"
    test "$(store "SELECT count(DISTINCT device) FROM experiments")" = 2
    exits 2 hone bench "$rowsum" --device all
    says err "2 different devices"
'

check "a worker that shares no files with the tuner still has the incumbent" '
    elsewhere="env -C / HONE_HOME=$PWD/nowhere"
    exits 0 hone tune "$rowsum" $sound --set PASSES=1,WGS=4 --launcher "$elsewhere"
    exits 0 hone tune "$rowsum" $sound --set PASSES=200,WGS=2 --launcher "$elsewhere" --json
    test "$(json out replaced) $(json out best.parameters.PASSES)" = "0 1"
    test ! -e nowhere
'

check_thoroughly "the candidate of a worker that is killed or falls silent goes to another, and is not blamed" '
    for signal in KILL ${HONE_THOROUGH:+STOP}; do
        rm -rf home
        exits 0 hone tune "$rowsum" $sound --launcher "$unreliable $signal" --launcher env --jobs 2 --time-limit 2s
        says err "no route to host"
        says err "going on without that worker"
        points_are_the_sound_eight
    done
'

check_thoroughly "when the last worker is lost the command fails, and the next one resumes" '
    exits 1 hone tune "$rowsum" $sound --launcher "$unreliable KILL" --jobs 1
    says err "no route to host"
    exits 0 hone tune "$rowsum" $sound --json
    test "$(json out resumed)" -gt 0
    points_are_the_sound_eight
'

check "a candidate that kills every worker is blamed, behind a launcher too" '
    exits 0 hone tune "$rowsum" --mode order=up --set FAULT=crash --strategy exhaustive --launcher env --json
    test "$(json out statuses.crashed)" = 1
'

check "a launcher that is missing, is no plain command, or speaks another protocol is named" '
    exits 1 hone devices --launcher "no-such-launcher -n1"
    says err "no-such-launcher -n1 hone-worker"
    exits 2 hone devices --launcher "ssh \$(hostname)"
    echo "echo \"@(reply \\\"ok\\\" (version 2))\"; read -r request" >newer
    exits 1 hone devices --launcher "sh newer"
    says err "speaks protocol 2"
'

check "a greeting that a launcher has garbled is refused as such" '
    for fields in "" "(version)" "(version 1) (devices)" "(version 1) (host 1 1) (devices (device 0 cpu))"; do
        echo "echo \"@(reply ok $fields)\"; read -r request" >garbling
        exits 1 hone devices --launcher "sh garbling"
        says err "its greeting is garbled"
    done
'

check "a device fact is read by name, or by position from an older worker" '
    device="device 0 \"gpu\" \"v\" \"a\" \"n\" \"n\" \"1\" \"\" 1024 64 2048 7 4 0"
    echo "cat greeting; read -r request" >greeter
    for case in "7 " "9 (facts (unheard_of 1) (units 9))"; do
        echo "@(reply ok (version 1) (host 1 1) (devices ($device ${case#* } (platform))))" >greeting
        exits 0 hone devices --launcher "sh greeter" --json
        tr -d " " <out | grep "\"units\":${case%% *}"
        tr -d " " <out | grep "\"group_size\":64"
    done
'

finish
