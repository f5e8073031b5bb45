#!/bin/sh
# Replay: reading recorded spaces, logs, and comparing strategies.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

awk -f "$top_srcdir/t/fixtures/bowl.awk" >"$scratch/bowl.csv"

# What every form of the small space below must read as.
cat >"$scratch/expected.csv" <<\EOF
A,B,time_ms,status,evaluation,best_ms
1,x,2.5,ok,1,2.5
1,y,,failed,2,2.5
1024,x,1250.25,ok,3,2.5
EOF

reads_as_expected() {
    hone tune --replay "$1" --strategy exhaustive --log log.csv && diff "$scratch/expected.csv" log.csv
}

# reads TEXT and refuses TEXT MESSAGE, where TEXT is a file with the escapes of printf
reads() {
    printf '%b' "$1" >space.csv && reads_as_expected space.csv
}

refuses() {
    printf '%b' "$1" >space.csv && exits 1 hone tune --replay space.csv && says err "$2"
}

cat >"$scratch/t4.json" <<\EOF
{"metadata": {"timeunit": "seconds"}, "results": [
 {"configuration": {"A": 1024, "B": "x"}, "invalidity": "correct",
  "measurements": [{"name": "power", "value": 9}, {"name": "time", "value": 1.25025, "unit": ""}]},
 {"configuration": {"A": 1, "B": "x"}, "invalidity": "correct",
  "measurements": [{"name": "time", "value": 2500, "unit": "us"}]},
 {"configuration": {"A": 1, "B": "y"}, "invalidity": "runtime"},
 {"configuration": {"A": 1024, "B": "y"}, "invalidity": "constraints"}]}
EOF

cat >"$scratch/unfinished.json" <<\EOF
{"tune_params_keys": ["A", "B"], "cache": {
 "1,x": {"A": 1, "B": "x", "time": 2.5, "GFLOP/s": 7},
 "1,y": {"A": 1, "B": "y", "time": "RuntimeFailedConfig"},
 "1024,y": {"A": 1024, "B": "y", "time": "InvalidConfig"},
 "1024,x": {"A": 1024, "B": "x", "time": 1250.25},
EOF

check "CSV reads the same however it was saved" '
    reads "A,B,time_ms\n1,x,2.5\n1,y,\n1024,x,1250.25\n"
    reads "\0357\0273\0277My runs, Monday\r\n\r\nA;B;Time (ms);\r\n1.024;x;1.250,25;\r\n;;;\r\n1;y;n/a;\r\n1;x;2,5;"
    reads "A\tB\ttime\n# a note\n1\tx\t2.5\n1\ty\n1\0302\0240024\tx\t1250.25\nTotal\t\t1252.75\n"
    reads "time_s, B, A\n0.0025, x, 1.0\n0, y, 1\n1.25025, \"x\", \"1,024\"\n0.0025, x, 1\n"
    reads ",A,B,time,GFLOP/s\n0,1,x,2500 us,7\n1,1,y,CompilationFailedConfig,\n2,1024,x,1250.25,1\n"
    reads_as_expected "$scratch/expected.csv"
'

check "a faulty or ambiguous file is refused, with its line and the cause" '
    refuses "A,B,speed\n1,x,2\n" "space.csv:1: expected a header"
    refuses "A,time_ms\n" "no configurations"
    refuses "A,time_ms\n1,\n" "no configuration in it has a time"
    refuses "A,time_ms\n1,2\n\n2,quick\n" "space.csv:4: "
    refuses "A,time_ms\n1,-2\n" "is not a time"
    refuses "A,time_ms\n1,2,5\n" "space.csv:2: the header has 2 cells, and this row 3"
    refuses "A;time_ms\n1;1,250\n" "space.csv:2: is the comma in 1,250 a decimal mark"
    refuses "A,time_ms\n\"1,2\n" "space.csv:2: a quotation"
    refuses "A,A,time_ms\n1,2,3\n" "two columns are called A"
    refuses "A,B,time_ms\n1,x,2\n2,,3\n" "space.csv:3: no value for B"
    refuses "A,time_ms\n8,2\n16 128,3\n" "space.csv:3: is '\''16 128'\'' under A one number?"
    refuses "{\n\"results\": [,]}" "space.csv:2: "
    refuses "{\"results\": [{\"configuration\": 3}]}" "result 1: expected a configuration"
    exits 1 hone tune --replay missing.csv
    says err missing.csv
'

check "T4 files and Kernel Tuner caches, finished or not, read as CSV does" '
    reads_as_expected "$scratch/t4.json"
    reads_as_expected "$scratch/unfinished.json"
    { sed "\$s/,\$//" "$scratch/unfinished.json"; echo "}}"; } >finished.json
    reads_as_expected finished.json
'

check "text in a log stays text, and reads back as it was" '
    printf "%s\n" FLAGS,time_ms "\"a,\"\"b\"\"\",1" "=1+1,2" "#x,0" "-O2,3" "\"#y\",4" >space.csv
    hone tune --replay space.csv --strategy exhaustive --log first.csv
    hone tune --replay first.csv --strategy exhaustive --log second.csv
    cmp first.csv second.csv
    says first.csv "\"a,\"\"b\"\"\",1,"
    says first.csv " =1+1,2,"
    says first.csv "\"#y\",4,"
'

check "a replay needs no device, stores nothing, and leaves its input alone" '
    cp "$scratch/bowl.csv" .
    OCL_ICD_VENDORS=$PWD/none hone tune --replay bowl.csv --evals 5
    test ! -e "$HONE_HOME"
    exits 2 hone tune --replay bowl.csv --log ./bowl.csv
    cmp bowl.csv "$scratch/bowl.csv"
    exits 2 hone tune xgemm --replay bowl.csv
    exits 2 hone tune --replay bowl.csv --size m=4
    exits 1 hone tune --replay bowl.csv --log no/folder.csv
'

needs sqlite3

check "--set narrows a recorded space" '
    exits 0 hone tune --replay "$scratch/bowl.csv" --set X=1,MODE=slow --json
    test "$(json out evaluations)" = 96
    test "$(json out best.time_ms)" = 7.75
    exits 2 hone tune --replay "$scratch/bowl.csv" --set X=3
    says err "its values are 1, 2, 4"
'

check "compare reports the mean of the runs that tune makes, whether or not a strategy heeds its budget" '
    for strategy in random annealing; do
        hone compare "$scratch/bowl.csv" --strategy $strategy --evals 30,10 --seed 4 --seeds 2 --json >table
        for seed in 4 5; do
            hone tune --replay "$scratch/bowl.csv" --strategy $strategy --evals 10 --seed $seed --json >$seed
        done
        mean="($(json 4 fraction) + $(json 5 fraction)) / 2.0"
        test "$(sqlite3 :memory: "SELECT abs($mean - $(json table "strategies[0].fractions[0]")) < 1e-9")" = 1
    done
    exits 0 hone compare "$scratch/bowl.csv" "$scratch/t4.json" --strategy random,swarm --evals 5 --each --log log.csv
    grep -E "^  t4 +1\.000" out
    test "$(wc -l <log.csv)" = $((1 + 2 * 20 * (5 + 3)))
'

needs device sqlite3

check_thoroughly "an exhaustive experiment in the store can be replayed, with the points that it resumed" '
    cp "$top_srcdir"/t/fixtures/rowsum.* .
    set -- rowsum.lua --mode order=up --set FAULT=none --json
    hone tune "$@" --strategy random --evals 3 >out
    hone tune "$@" --strategy exhaustive >out
    exits 0 hone tune --replay "$(json out experiment | cut -c 1-8)" --json
    test "$(json out evaluations)" = 8
    test "$(json out best.time_ms)" = "$(store "SELECT min(time_ms) FROM points")"
    exits 1 hone tune --replay 0123456789abcdef0
    says err "no such experiment"
'

finish
