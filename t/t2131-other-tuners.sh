#!/bin/sh
# The files of Kernel Tuner, KTT and Collective Knowledge as those write them, and the account that an import gives.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

seeds=$top_srcdir/t/fuzz/seeds
export seeds

# winner FILE: the best configuration of a replay
winner() {
    must hone tune --replay "$1" --strategy exhaustive | awk '$1 == "winner" { print $2 }'
}

# recording FILE ORDER CHOICES SECONDS
recording() {
    printf '{"choices_order": [%s], "choices": {"data_uoa": "slam", %s},
      "characteristics_list": [{"run": {"execution_time": %s, "energy": NaN}}]}' "$2" "$3" "$4" >"$1"
}

# t4_result WG MEASUREMENT...: a result whose objective is its first measurement
t4_result() {
    printf '{"configuration": {"WG": %s}, "objectives": ["%s"], "times": {"runtimes": [%s], "compilation_time": 2000},
      "measurements": [{"name": "%s", "value": %s, "unit": "%s"}]}' "$1" "$2" "$3" "$2" "$4" "$5"
}

needs sqlite3

check "a cache of Kernel Tuner keeps its failures, and loses only the figures that are NaN or infinite" '
    exits 0 hone import "$seeds/json/kernel-tuner-errors"
    test "$(listed X,status,time_ms,watts --points --sort X)" = "1,ok,2.0, 2,unbuilt,, 3,failed,, 5,ok,1.0,7 6,failed,, 7,failed,,"
    test "$(listed objectives)" = "\"time_ms,watts\""
    says out "7 records were read"
    says out "1 skipped: it breaks a restriction"
    test "$(winner "$seeds/json/kernel-tuner-errors")" = X=5
'

check "a cache whose objective is no time gives points with that figure" '
    echo "{\"tune_params_keys\": [\"P\"], \"objective\": \"loss\", \"cache\": {\"1\": {\"P\": 1, \"loss\": -3.5},
      \"2\": {\"P\": 2, \"loss\": \"RuntimeFailedConfig\"}, \"None\": {\"P\": null, \"loss\": 0}," >cache.json
    hone import cache.json
    test "$(listed P,status,time_ms,loss --points --sort P)" = "1,ok,,-3.5 2,failed,, None,ok,,0"
    exits 1 hone tune --replay cache.json
    says err "no configuration in it has a time"
'

check "the time in T4 is found by its name, its unit or the run times, and other times follow its unit" '
    for form in "TotalDuration 500 500 Microseconds 0.5,0.5,0.002" "latency 0.5 0.5 s 500.0,500.0,2000.0" \
        "runtime 3 \"3\" - 3.0,3.0,2.0" "GFLOP/s 4,2,9 77 - 4.0,2.0,2.0"; do
        set -- $form
        rm -rf home
        echo "{\"results\": [{\"configuration\": {\"WG\": 1}, \"invalidity\": \"compile\", \"times\": {\"compilation\": 2000}},
          $(t4_result 8 "$1" "$2" "$3" "${4#-}")]}" >t4.json
        hone import t4.json
        test "$(listed time_ms,min_ms,compile_s --set WG=8)" = "$5"
        test "$(listed compile_s --set WG=1)" = "${5##*,}"
    done
'

check "the T4 of KTT names its device, and its quoted numbers are numbers" '
    echo "{\"metadata\": {\"device\": \"Acme 1\", \"timeunit\": \"microseconds\"}, \"results\": [
      $(t4_result \"128\" time 30 30), $(t4_result \"16\" time 20 20), $(t4_result \"0.500000\" time 10 10),
      $(t4_result \"1.10\" time 40 40)]}" >t4.json
    hone import t4.json
    test "$(listed device,WG,time_ms --points --sort WG)" = "Acme 1,0.5,0.01 Acme 1,16,0.02 Acme 1,128,0.03 Acme 1,1.10,0.04"
'

check "the JSON of KTT gives an experiment for each kernel, with causes of failure and counters" '
    hone import "$seeds/json/ktt"
    test "$(listed kernel,device,date,points --sort kernel)" = \
        "add,Acme 1,2025-03-04T05:06:07Z,4 scale,Acme 1,2025-03-04T05:06:07Z,1"
    test "$(listed WG,status,time_ms,compile_s,loads --points --kernel add --sort WG)" = \
        "8,ok,0.25,2.0,64 16,wrong,,, 32,unbuilt,,, 64,unfit,,,"
    exits 1 hone tune --replay "$seeds/json/ktt"
    says err "for another problem or device"
    test "$(winner "$(listed experiment --kernel add)")" = WG=8
'

check "the CSV of KTT tells parameters from counters, and has its failures under a second header" '
    hone import "$seeds/csv/ktt"
    test "$(listed kernel,parameters,status,time_ms,message --points)" = \
        "add,\"WG=64,unroll=2\",ok,0.038125, add,\"WG=32,unroll=1\",ok,0.07725, add,\"WG=2048,unroll=1\",failed,,too large"
    test "$(listed "dram_utilization,Registers count" --set WG=64)" = 7,12
    test "$(winner "$seeds/csv/ktt")" = WG=64,unroll=2
'

check "empty cells after any line of the CSV of KTT change nothing" '
    hone import "$seeds/csv/ktt"
    clean=$(listed kernel,parameters,status,time_ms,message,figures --points)
    for line in 1 2 3 4 5 6; do
        rm -r home
        sed "${line}s/\$/,,,,/" "$seeds/csv/ktt" >padded.csv
        hone import padded.csv
        test "$(listed kernel,parameters,status,time_ms,message,figures --points)" = "$clean"
    done
'

check "where files of KTT are joined, each row is read as the header above it says" '
    {
        cat "$seeds/csv/ktt"
        sed -n 1p "$seeds/csv/ktt"
        echo add,20,4096,16,16,1,5,7,10
        sed -n "1s/(us)/(ms)/p" "$seeds/csv/ktt"
        echo add,3,4096,8,8,1,5,7,10
    } >joined.csv
    hone import joined.csv
    test "$(listed WG,status,time_ms --points --sort WG)" = "8,ok,3.0 16,ok,0.02 32,ok,0.07725 64,ok,0.038125 2048,failed,"
    test "$(winner joined.csv)" = WG=16,unroll=1
    sed "9s/(ms)/(days)/" joined.csv >bad.csv
    exits 1 hone import bad.csv
    says err "bad.csv:9: "
    says err "is not a unit of time"
'

check "T4 from Hone has all that KTT reads, and reads back with each status" '
    hone import "$seeds/json/ktt"
    hone export --format t4 --kernel add -o t4.json
    for name in compute_api platform device timestamp; do
        test "$(sqlite3 :memory: "SELECT json_type(readfile(\"t4.json\") || \"\", char(36) || \".metadata.$name\")")" = text
    done
    test "$(json t4.json metadata.timeunit) $(json t4.json "results[0].measurements[1].type")" = "milliseconds Double"
    for result in 0 1 2 3; do
        for name in timestamp times.compilation times.compilation_time times.framework times.validation "times.runtimes[0]"; do
            test -n "$(json t4.json "results[$result].$name")"
        done
        json t4.json "results[$result].invalidity" | grep -E -x "correct|correctness|compile|runtime"
    done
    before=$(listed device,WG,status,time_ms,figures --points --kernel add --sort WG)
    rm -r home
    hone import t4.json
    test "$(listed device,WG,status,time_ms,figures --points --sort WG)" = "$before"
'

check "every choice in which the points of a CK experiment differ is a parameter, however it is keyed" '
    mkdir ck
    order="\"##choices#depth\", \"##choices#env#MU\", \"##env#FIXED\", \"##compiler_flags#unused\""
    recording ck/ckp-a.0001.json "$order" "\"depth\": 1, \"env\": {\"MU\": \"16\", \"FIXED\": 1}, \"repeat\": 3" 0.3
    recording ck/ckp-a.0002.json "$order" "\"depth\": 1, \"env\": {\"MU\": \"16\", \"FIXED\": 1}, \"repeat\": 3" 0.5
    recording ck/ckp-b.0001.json "$order" "\"depth\": 2, \"env\": {\"MU\": \"8\", \"FIXED\": 1}, \"repeat\": 9" 0.2
    recording ck/ckp-c.0001.json "" "\"depth\": 2, \"env\": {\"MU\": 8, \"FIXED\": 1}, \"cpu_freq\": \"max\"" 0.1
    exits 0 hone import ck
    says out "4 records were read"
    says out "1 merged: it is another recording of a point"
    test "$(listed depth,env#MU,env#FIXED,cpu_freq,time_ms --points --sort env#MU)" = "2,8,1,max,100.0 2,8,1,,200.0 1,16,1,,400.0"
    test "$(winner ck)" = "cpu_freq=max,depth=2,env#FIXED=1,env#MU=8"
'

check "of a configuration that is there twice, replay and import keep the shorter time" '
    printf "A,time_ms,GB/s\n1,,\n2,3,0.5\n1,5,0.3\n2,2,0.75\n1,4,0.4\n2,,\n" >twice.csv
    exits 0 hone import twice.csv --json
    test "$(json out "files[0].read") $(json out "files[0].merged[0].count") $(json out "files[0].points")" = "6 4 2"
    test "$(listed parameters,time_ms --points)" = "A=2,2.0 A=1,4.0"
    exits 0 hone tune --replay twice.csv --strategy exhaustive --log log.csv
    says err "4 merged"
    test "$(cut -d , -f 1,2 log.csv | xargs)" = "A,time_ms 1,4 2,2"
    printf "A,time_ms,status,evaluation,best_ms,problem\n1,2,ok,1,2,n=8\n1,9,ok,1,9,n=64\n" >two.csv
    exits 1 hone tune --replay two.csv
    says err "two.csv:3: this configuration is also at two.csv:2, for another problem"
'

check "an import says what no kernel here can use, and what the store had already" '
    tuner_file GPU Acme "" Card 8:2 16:1 >fits.json
    sed "s/WGS2/KREG/" fits.json >misfit.json
    sed "s/\"xger\"/\"xpad\"/" fits.json >foreign.json
    exits 0 hone import --store-only fits.json
    never_says out "cannot be used"
    exits 0 hone import --store-only misfit.json foreign.json fits.json
    says out "2 cannot be used by any kernel here: the spec of xger does not allow it (the first: there is no parameter KREG"
    says out "2 cannot be used by any kernel here: there is no spec of xpad"
    says out "2 merged: the store has it already"
    hone export -o all.hone
    exits 0 env HONE_HOME=other hone import --store-only all.hone --json
    test "$(json out "files[0].read") $(json out "files[0].merged") $(json out "files[0].unusable[1].count")" = "9 [] 1"
'

check "importing a file again mends the points that were misread from it" '
    printf "SHAPE,time_ms\n16 128,4\n" >shape.csv
    hone import shape.csv
    store "UPDATE points SET id = \"0123456789abcdef\", parameters = json_object(\"SHAPE\", 16128)"
    hone import shape.csv
    test "$(listed SHAPE --points)" = "16 128"
'

check "the rows tell the defaults of a vendor for CPUs and for GPUs apart" '
    echo "const DatabaseEntry A = { \"Xger\", Precision::kSingle, {\"WGS1\"}, {
      { kDeviceTypeCPU, \"Intel\", { { \"default\", { 8 } } } }, { kDeviceTypeGPU, \"Intel\", { { \"default\", { 32 } } } } } };" >t.hpp
    hone import --store-only t.hpp
    exits 0 hone show --rows
    grep -E " cpu +Intel .*WGS1=8" out
    grep -E " gpu +Intel .*WGS1=32" out
'

check "a file that holds no results is named for what it is, with what to do" '
    program=$top_srcdir/runtime/compat/ck/clblast-xgemm
    echo "{}" | cat "$program/.cm/meta.json" - >pasted.txt
    for path in "$program" "$program/.cm/meta.json" pasted.txt; do
        exits 1 hone import "$path"
        says err "description of a Collective Knowledge (CK) program"
    done
    while IFS="|" read -r text message; do
        echo "$text" >file
        exits 1 hone import file
        says err "$message"
    done <<EOF
{"##choices#depth#min": 1}|import the folder
{"ConfigurationSpace": {}}|a T1 file
{"sections": []}|database.json
<Root><Metadata KttVersion="2.1.0"/></Root>|save its results as JSON
# hone trace 1|--workload
[{"m": 8, "n": 8}]|--workload
EOF
'

check "JSON that is faulty is refused with its line, and any text in it is kept" '
    start="{\"tune_params_keys\": [\"A\"], \"cache\": {"
    for fault in "\"A\": 1, \"A\": 2" "\"A\": nan" "\"A\": 1e999" "\"A\": \"\\q\"" "\"A\" 1" "\"A\": 1," "A: 1" \
        "\"A\": $(printf "%200s" "" | tr " " "[")$(printf "%200s" "" | tr " " "]")"; do
        printf "%s\n\"1\": {\"time\": 1,\n%s}\n}}\n" "$start" "$fault" >bad.json
        exits 1 hone import bad.json
        says err "bad.json:3: "
    done
    long=$(printf "%9000s" "" | tr " " x)
    printf "%s\n" "$start \"1\": {\"time\": 1, \"A\": \"$long]\\\\ \\u00e9 \\ud83d\\ude00 ü \\\"NaN\"}}}" >text.json
    hone import text.json
    test "$(store "SELECT value FROM choices")" = "$long]\\ é 😀 ü \"NaN"
'

finish
