#!/bin/sh
# The clblast_tuner_* commands.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$top_builddir/clblast/bin:$PATH
: "${HONE_SEED:=1}"

# CLBlast's `make alltuners`: each tuner, the arguments that its files record, and those files.
alltuners='copy_fast m,n,alpha copy
copy_pad m,n,alpha pad
transpose_fast m,n,alpha transpose
transpose_pad m,n,alpha padtranspose
xaxpy n,alpha xaxpy
xdot n xdot_1 xdot_2
xger m,n,alpha xger
xgemm m,n,k,alpha,beta xgemm_1 xgemm_2 xgemm_11 xgemm_12
xgemm_direct m,n,k,alpha,beta xgemm_direct_1 xgemm_direct_2
xgemv m,n,alpha,beta xgemv xgemv_fast xgemv_fast_rot
invert n,m,k invert
routine_xgemm from,to,step gemm_routine
routine_xtrsv n routine_xtrsv'

device_fields=clblast_device_type,clblast_device_vendor,clblast_device_architecture,clblast_device_name,device
device_fields=$device_fields,platform_vendor,platform_version,device_vendor,device_type,device_core_clock
device_fields=$device_fields,device_compute_units,device_extra_info

# query FILE SQL: in which `file` is the file's text.
query() {
    sqlite3 :memory: "WITH files(file) AS (SELECT CAST(readfile('$1') AS TEXT)) $2"
}

# is_valid FILE PRECISION ARGUMENTS: CLBlast's fields in its order, all text; and results of integers, with times.
is_valid() {
    test "$(query "$1" "SELECT group_concat(key) FROM files, json_each(file) WHERE type = 'text'")" = \
        "kernel_family,precision,arg_$(echo "$3" | sed 's/,/,arg_/g'),$device_fields"
    test "$(json "$1" precision)" = "$2"
    test "$(query "$1" "SELECT min(json_extract(value, '\$.time') >= 0 AND json_extract(value, '\$.kernel') <> ''
        AND json_extract(value, '\$.parameters.PRECISION') = $2
        AND (SELECT min(type = 'integer') FROM json_each(result.value, '\$.parameters')))
        FROM files, json_each(file, '\$.results') AS result")" = 1
}

# run_line PRECISION TUNER ARGUMENTS FILE...
run_line() {
    precision=$1 tuner=$2 arguments=$3
    shift 3
    sizes=$(echo "$arguments" | tr , '\n' | sed -n 's/^.$/-& 16/p')
    # shellcheck disable=SC2086
    exits 0 "clblast_tuner_$tuner" -precision "$precision" -fraction 1000000 -runs 1 -threads 1 $sizes
    test ! -s err
    says out "do not send them to CLBlast"
    for family; do
        is_valid "clblast_${family}_$precision.json" "$precision" "$arguments"
        rm "clblast_${family}_$precision.json"
    done
    test -z "$(find . -name 'clblast_*')"
    test "$(store "SELECT count(*) > 0 FROM points WHERE status = 'ok'")" = 1
}

check "-h lists the flags; the first use of one wins, then CLBLAST_ARGUMENTS, then CLBLAST_DEVICE" '
    export CLBLAST_PLATFORM=3 CLBLAST_DEVICE=4 CLBLAST_ARGUMENTS="-m 1  -n 2 -device 5"
    exits 0 clblast_tuner_xgemm --m 7 -m 8 -alpha -1.5 -h
    for line in "platform 3" "device 5" "m 7" "n 2" "k 1024 [=default]" "alpha -1.5" "runs 2 [=default]"; do
        grep -F -x "    -$line" out
    done
    test ! -s err
'

check "an unknown flag gets a warning, and a bad value an error" '
    exits 0 clblast_tuner_xaxpy --psoInfG -0.3 -n=5 --strategy -n 64 -h
    says out "-n 64"
    test "$(grep -c "warning: ignoring" err)" = 3
    for words in "-n 0" "-n 1K" "-n 99999999999999999999" "-precision 8" "-fraction half" "-alpha"; do
        exits 2 clblast_tuner_xaxpy $words
        says err "${words%% *} takes"
    done
    CLBLAST_DEVICE=first exits 2 clblast_tuner_xaxpy
    says err "CLBLAST_DEVICE takes"
    exits 2 clblast_tuner_xaxpy -platform 99
    says err "no device 0 on OpenCL platform 99"
    exits 0 clblast_tuner_xaxpy -fraction 0.5
    says out "must be at least 1"
    test -z "$(find . -name "clblast_*")"
'

needs device sqlite3

check "-fraction divides the space, -runs counts timings, and the winner serves programs" '
    exits 0 clblast_tuner_xaxpy -n 64 -precision 3232 -alpha 3 -fraction 40 -runs 12
    is_valid clblast_xaxpy_3232.json 3232 n,alpha
    test "$(json clblast_xaxpy_3232.json arg_alpha)" = 3.00+3.00i
    count=$(query clblast_xaxpy_3232.json "SELECT json_array_length(file, '"'\\\$.results'"') FROM files")
    test "$count" -ge 2
    test "$count" -le 4
    test "$(store "SELECT count(*) FROM points")" = "$count"
    test "$(store "SELECT json_array_length(timings_ms) FROM points ORDER BY rowid LIMIT 1")" -ge $((12 + 9))
    hone explain xaxpy --size n=64 --precision 3232 >explained
    says explained bundle
    says explained "$(sed -n "s/^\* Best parameters: //p" out | tr " " ,)"
'

check_thoroughly "routine_xgemm takes all three sizes, or none" '
    exits 2 clblast_tuner_routine_xgemm -m 16
    exits 0 clblast_tuner_routine_xgemm -m 16 -n 16 -k 16 -fraction 1000 -threads 1
    is_valid clblast_gemm_routine_single_size_32.json 32 m,n,k
'

# Two of the lines, unless the tests are thorough. The driver's optimiser would take most of the time.
export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
number=$HONE_SEED
while read -r line; do
    for code in 32 64 3232 6464 16; do
        number=$((number + 1))
        check_one_quickly 0 $((number % 32)) "clblast_tuner_${line%% *} -precision $code leaves valid files" \
            "run_line $code $line"
    done
done <<END
$alltuners
END

finish
