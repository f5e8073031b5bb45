#!/bin/sh
# The files of other tools, in and out.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

cd "$scratch" || exit
tuner_file GPU "NVIDIA Corporation" SM7.0 "NVIDIA Card " 8:2.5 16:1.25 32:-1 64:0.000 16:3 >tuner.json

cat >old.hpp <<\EOF
namespace clblast { /* { */
const Database::DatabaseEntry Database::XgerComplexSingle = { "Xger", Precision::kComplexSingle, {
  { kDeviceTypeGPU, "AMD", { // }
    { "Tahiti", { {"WGS1",4*16}, {"WPT",2} } }, { "default", { {"WGS1",8}, {"WPT",1} } } } } } }; }
EOF
cat >middle.hpp <<\EOF
const DatabaseEntry A = { "Xger", Precision::kComplexSingle, {"WGS1", "WPT"}, {
  { kDeviceTypeGPU, "AMD", { { "Tahiti", { 64, 2 } }, { "default", { 8, 1 } }, } }, } };
EOF
cat >new.hpp <<\EOF
const DatabaseEntry A = { "Xger", Precision::kComplexSingle, {"WGS1", "WPT"}, { { kDeviceTypeGPU, "AMD", {
  { "Tahiti", { { Name{"Tahiti      "}, Params{ 64, 2, 0, 0 } }, } },
  { "default", { { kDeviceNameDefault, Params{ 8, 1, 0, 0 } }, } }, } }, } };
EOF

cat >t4.json <<\EOF
{"results": [
 {"configuration": {"A": 1, "B": [1, 2]}, "invalidity": "correct", "times": {"runtimes": [0.002, 0.004], "compilation": 3},
  "measurements": [{"name": "time", "value": 0.003, "unit": ""}, {"name": "watts", "value": 9}],
  "objectives": ["time", "watts"], "timestamp": "2024-02-03 04:05:06.7+00:00"},
 {"configuration": {"A": 2, "B": "]\"}"}, "invalidity": "compile"}],
 "version": 1, "metadata": {"timeunit": "seconds"}}
EOF
cat >cache.json <<\EOF
{"cache": {"1": {"A": 1, "time": 2.5, "times": [2, 3], "compile_time": 500, "GB/s": 7},
 "2": {"A": 2, "time": "CompilationFailedConfig"}, "3": {"A": 3, "time": "InvalidConfig"}},
 "device_name": "NVIDIA Card", "kernel_name": "blur", "problem_size": [64, 32], "tune_params_keys": ["A"]}
EOF

mkdir ck
recording() {
    printf '{"choices": {"data_uoa": "sort", "compiler_flags": {%s}}, "features": {"platform": {"cpu": {"name": "Board",
      "serial": "secret"}}}, "choices_order": ["##compiler_flags#level", "##compiler_flags#unroll"],
      "characteristics_list": [{"compile": {"binary_size": 900}, "run": {"execution_time": %s, "run_success": "%s"}}]}' "$@"
}
recording '"level": "-O2"' 0.5 yes >ck/ckp-a1.0001.json
recording '"level": "-O2"' 0.7 yes >ck/ckp-a1.0002.json
recording '"level": "-O3", "unroll": "-funroll-loops"' 0.1 no >ck/ckp-b2.0001.json

# mutate FILE SUFFIX: a copy of the file for each of its values and each odd thing in its place
mutate() {
    sqlite3 :memory: <<EOF
WITH file(text) AS (SELECT CAST(readfile('$scratch/$1') AS TEXT))
SELECT count(writefile(node.id || '-' || odd.key || '-$2', json_set(text, node.fullkey, json(text_of))))
FROM file, json_tree(text) AS node,
    (SELECT key, value AS text_of FROM json_each('["[[true]]", "-7.5", "null", "\"%\"", "{\"a\": []}"]')) AS odd
WHERE node.id > 0;
EOF
}

# shellcheck disable=SC2034
odd_name='=1+1 "quoted" back\slash </script><b> Büyük 显卡, it'\''s'

needs sqlite3 pkg-config

check "a tuner's file gives points and a row, under the names that selection uses" '
    hone import "$scratch/tuner.json"
    test "$(listed kernel,precision,m,vendor,device,origin)" = "xger,single,1024,NVIDIA,Card,CLBlast: tuner.json"
    test "$(listed WGS1,status,time_ms --points --sort WGS1)" = "8,ok,2.5 16,ok,1.25 32,failed, 64,ok,"
    test "$(listed WGS1,time_ms --rows)" = 16,1.25
    exits 0 hone tune --replay "$(listed experiment)" --json
    test "$(json out best.time_ms)" = 1.25
'

check "the three layouts of a table read alike" '
    for layout in old middle new; do
        HONE_HOME=$layout
        hone import --store-only "$scratch/$layout.hpp"
        test "$(listed precision,vendor,architecture,device,WGS1,WPT --rows)" = \
            "complex-single,AMD,,,8,1 complex-single,AMD,Tahiti,Tahiti,64,2"
    done
'

check "T4, Kernel Tuner and CK keep their repetitions, figures and causes of failure" '
    hone import "$scratch/t4.json" "$scratch/cache.json" "$scratch/ck/" --device Given --tag old
    test "$(listed A,status,time_ms,max_ms,compile_s,watts --points --kernel t4)" = "1,ok,3.0,4.0,3.0,9 2,unbuilt,,,,"
    test "$(listed date,device,objectives --kernel t4 --tag old)" = "2024-02-03T04:05:06Z,Given,\"time_ms,watts\""
    test "$(listed device,y,status,repetitions,compile_s,GB/s --points --kernel blur)" = \
        "Card,32,ok,2,0.5,7 Card,32,unbuilt,0,,"
    test "$(listed device,status,time_ms,binary_bytes --points --kernel sort)" = "Board,ok,600.0,900 Board,failed,,900"
    never_says home/store.sqlite secret
    exits 0 hone tune --replay "$scratch/ck" --json
    test "$(json out best.parameters.level)" = -O2
'

check "hone show and the views give the same statistics, for any number of timings" '
    echo "{\"tune_params_keys\": [\"A\"], \"cache\": {" >random.json
    for a in $(seq 0 11); do
        times=$(seq 1 $a | awk "BEGIN { srand($a) } { print int(1 + rand() * 20) / 4 }" | paste -s -d , -)
        echo "\"$a\": {\"A\": $a, \"time\": 2, \"times\": [$times]},"
    done >>random.json
    hone import random.json
    columns=point,min_ms,median_ms,mean_ms,max_ms,spread
    hone show --points --format csv --columns $columns --sort -median_ms,point >shown
    test "$(sqlite3 home/store.sqlite ".import --csv --schema temp shown shown" "SELECT count(*) FROM results AS a
        JOIN shown AS b USING (point) WHERE abs(a.mean_ms - b.mean_ms) < 1e-9
        AND (a.min_ms, a.median_ms, a.max_ms, a.spread) = (b.min_ms + 0, b.median_ms + 0, b.max_ms + 0, b.spread + 0)")" = 11
'

check "order, repeats, line ends and a byte-order mark change nothing" '
    set -- tuner.json t4.json cache.json new.hpp
    (cd "$scratch" && hone import --store-only "$@")
    dump >first
    rm -r home
    for file; do
        { printf "\357\273\277"; sed "s/\$/\r/" "$scratch/$file"; } >$file
    done
    hone import --store-only new.hpp cache.json t4.json tuner.json "$scratch/t4.json" cache.json
    dump | cmp first -
'

check "a file cut short anywhere is refused with its position, and the store is unchanged" '
    hone import --store-only "$scratch/middle.hpp"
    dump >before
    for file in tuner.json t4.json cache.json old.hpp new.hpp; do
        whole=$(($(wc -c <"$scratch/$file") - 3))
        for size in $(seq 1 $((${HONE_THOROUGH:-0} ? 3 : 29)) $whole) $whole; do
            head -c $size "$scratch/$file" >$size-$file
        done
    done
    exits 1 hone import [0-9]*
    test "$(grep -c "^[0-9]*-[a-z0-9.]*:[0-9]*: " err)" = "$(ls [0-9]* | wc -l)"
    printf "A,B,time_ms\n1,2,3\n1,3" >short.csv
    exits 1 hone import short.csv
    says err "short.csv:3: the file is cut short"
    dump | cmp before -
'

check_thoroughly "a value of the wrong type anywhere is taken or refused, but never a fault" '
    for file in tuner.json t4.json cache.json; do mutate $file $file; done
    mutate ck/ckp-a1.0001.json ck/ckp-a.0001.json
    exits 1 hone import --store-only ./*
    never_says err traceback
    for command in "show" "show --points --json" "show --rows" "export -o all.hone" "export --format csv" \
        "export --format t4 -o t4/" "export --format clblast -o clblast/" "export --format db -o db"; do
        hone $command >/dev/null
    done
    HONE_HOME=other hone import --store-only all.hone
'

check "a list or an object in the place of a word is quoted without an address" '
    echo "{\"format\": {}, \"device\": {}, \"rows\": []}" >rows.json
    echo "[{\"m\": 8, \"n\": 8, \"k\": 8, \"precision\": [1]}]" >shapes.json
    exits 1 hone import rows.json
    says err "rows.json:1: this file has format {...}"
    exits 1 hone tune xgemm --workload shapes.json
    says err "{...}"
'

check "what Hone writes for other tools reads back, and an odd name stays text throughout" '
    tuner_file GPU Acme "" "$odd_name" 8:2.5 16:1.25 >odd.json
    hone import --store-only odd.json
    for format in hone t4 clblast csv db; do
        hone export --format $format -o as.$format
        HONE_HOME=$format hone import --store-only $(find as.$format -type f)
        HONE_HOME=$format hone show --rows --json >rows
        test "$(json rows "rows[0].device")" = "$odd_name"
        test "$(json rows "rows[0].parameters.WGS1") $(json rows "rows[0].time_ms")" = "16 1.25"
    done
    test "$(json as.clblast best_parameters)" = "PRECISION=32 WGS1=16 WGS2=1 WPT=1"
    says as.csv ",\" =1+1 \"\"quoted"
    exits 0 hone show
    says out "$odd_name"
    build_selector xger single
    test "$(selected gpu Other "$odd_name")" = 16,1,1
'

check "an exported sheet that was saved in another encoding is refused, with the line" '
    hone import --store-only "$scratch/tuner.json"
    hone export --format csv | sed "3s/Card/$(printf "C\344rd")/" >latin.csv
    exits 1 hone import --store-only latin.csv
    says err "latin.csv:3: this is not UTF-8"
'

check "a sheet reads the same with any line ends, and a cell may span lines" '
    for end in "\n" "\r\n" "\r"; do
        printf "Runs${end}A,B,time_ms${end}1,\"x${end}y\",2.5${end}${end}2,z,1" >runs.csv
        rm -rf home
        hone import runs.csv
        test "$(listed A,B --points)" = "2,z 1,\"x y\""
    done
'

check "a format for one problem needs a folder for several" '
    hone import --store-only "$scratch/tuner.json" "$scratch/cache.json"
    exits 2 hone export --format t4 -o one.json
    test ! -e one.json
    hone export --format clblast -o files/
    test "$(json files/clblast_xger_32.json arg_alpha)" = 2.00
    hone export --format t4 --kernel blur >one.json
    test "$(json one.json "results[1].invalidity")" = compile
'

needs device sqlite3

check "CLBlast cannot take the parameters of a kernel of Hone's for its own" '
    hone tune xaxpy --size n=256 --evals 1
    hone export --format clblast -o own.json
    never_says own.json best_
    test "$(json own.json arg_n) $(json own.json "results[0].parameters.PRECISION")" = "256 32"
    parameters=$(listed parameters --points)
    test -n "$parameters"
    rm -r home
    hone import --store-only own.json
    test "$(listed parameters --points)" = "$parameters"
    hone export --format clblast -o again.json
    never_says again.json best_
'

needs sqlite3 jsonschema HONE_DATA

check_thoroughly "every real file imports, and what is written as T4 meets its schema" '
    hone import --store-only "$HONE_DATA"/clblast-*/* "$HONE_DATA"/ck/experiment "$HONE_DATA"/t1-t4/T4_* \
        "$HONE_DATA"/t1-t4/ktcache_* "$HONE_DATA"/spaces/convolution_A100.csv
    test -z "${HONE_THOROUGH-}" || hone import --store-only "$HONE_DATA"/spaces/*
    test "$(listed points --kernel convolution_A100) $(listed points --kernel convolution_kernel)" = "4362 20"
    test "$(listed WGS1,WGS2,WPT --rows --kernel xger -p single --device "RX 480" --sort -architecture --limit 1)" = 64,4,2
    for kernel in convolution_kernel cbench-automotive-susan; do
        hone export --format t4 --kernel $kernel -o $kernel.json
        jsonschema -i $kernel.json "$HONE_DATA/t1-t4/schema_T4_results.json"
    done
'

finish
