#!/bin/sh
# Several problems under one budget: parts, precisions, `all`, and workloads.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

copy_spec() {
    cp "$top_srcdir"/t/fixtures/rowsum.* .
}

# The problems and calls that a workload's report lists, one a line.
demands() {
    sqlite3 :memory: "SELECT json_extract(value, '\$.sizes'), json_extract(value, '\$.modes'), json_extract(value, '\$.calls')
        FROM json_each(CAST(readfile('out') AS TEXT), '\$.problems') ORDER BY 1, 2"
}

check "each of CLBlast's thirteen tuners is a kernel here" '
    hone list >listed
    for name in copy_fast copy_pad transpose_fast transpose_pad xaxpy xdot xger xgemv xgemm xgemm_direct \
        routine_xgemm invert routine_xtrsv; do
        grep "^  $name " listed
        hone gen $name | grep "kernel void"
    done
'

check "an error in a workload gives its file and line" '
    printf "m,n,k\n8,8,8\n8,eight,8\n" >shapes.csv
    exits 1 hone tune --workload shapes.csv
    says err "shapes.csv:3: the size n must be a positive whole number"
    printf "m,n\n8,8\n" >shapes.csv
    exits 1 hone tune --workload shapes.csv
    says err "shapes.csv:1: no header names the sizes"
    printf "[{\"m\": 1, \"n\": 2, \"k\": 3},\n {\"m\": 1, \"n\": 2}]" >shapes.json
    exits 1 hone tune --workload shapes.json
    says err "shapes.json:2: the size k is missing"
    printf "# hone trace 3\n" >trace
    exits 1 hone tune --workload trace
    says err "trace:1: a newer Hone"
'

needs device sqlite3

check "a run of several tunings that ran out of time goes on with the tasks that it did not reach" '
    copy_spec
    sed -i "s/^  flops = .*/  parts = { rowsum = { problems = { { m = 8, k = 64 }, { m = 16, k = 64 } } } },/" rowsum.lua
    command="hone tune rowsum.lua --mode order=up --set FAULT=none,WGS=4 --strategy exhaustive"
    exits 0 $command --size m=8
    exits 0 $command --time 0.001ms
    says out "not reached"
    exits 0 $command
    grep "m=8[ ,].* done earlier" out
    grep "m=16[ ,].* [23] tried" out
'

check_thoroughly "hone tune all takes callees first, and reports what a precision lacks" '
    exits 0 hone tune all --precision int8 --time 0.001ms
    grep "xtrsm .* skipped: xtrsm must divide" out
    exits 0 hone tune all --time 0.001ms
    awk "\$2 == \"single\" { print \$1 }" out | uniq >order
    test "$(grep -x -e xgemm_direct -e xgemm -e routine_xgemm -e invert order | tr "\n" " ")" = \
        "xgemm_direct xgemm routine_xgemm invert "
    for precision in half double complex-single complex-double bfloat16; do says out "$precision"; done
'

check_thoroughly "hone tune all gives GEMM its rows first, and in half an hour reaches every spec or its lender" '
    exits 0 hone tune all --time 10m --dry-run
    sed -n 2p out | grep "^xgemm_direct  *single "
    for precision in single half double; do
        grep "^xgemm  *$precision .*[0-9]\$" out
        grep "^xgemv  *$precision .*[0-9]\$" out
    done
    says out "not reached"
    exits 0 hone tune all --time 30m --dry-run
    never_says out "not reached"
    grep "^Tuned through xgemm: .*xsyrk" out
    test ! -e "$HONE_HOME/store.sqlite"
'

check_thoroughly "hone tune all ends with one file of rows, which another home can import" '
    exits 0 hone tune all --precision single --size m=16,n=16,k=16 --evals 1 --shard 1/99 --json
    file=$(json out file)
    grep "kernel.: .xgemm" "$file"
    exits 0 hone tune all --precision single --time 0.001ms
    says out "send this one file"
    says out "$file"
    HONE_HOME=$PWD/other hone import "$file"
    HONE_HOME=$PWD/other hone show --rows | grep xgemm
'

check "a workload gets rows only where its time goes" '
    copy_spec
    printf "Layers\r\n\r\nName;M;K;Count\r\nbig;64;512;600\r\nrare;2;2;1\r\nbig again;64;512;400\r\n" >shapes.csv
    exits 0 hone tune rowsum.lua --workload shapes.csv --set FAULT=none,WGS=4 --strategy exhaustive --json
    demands >found
    printf "%s\n" "{\"k\":2,\"m\":2}|{\"order\":\"up\"}|1" "{\"k\":512,\"m\":64}|{\"order\":\"up\"}|1000" | diff - found
    test "$(store "SELECT json(sizes) FROM winners")" = "{\"k\":512,\"m\":64}"
    test "$(json out "problems[0].replaced")" = 1
    test -n "$(json out gain)"
'

check "near problems are pooled, and shares count the problems that were not timed" '
    copy_spec
    printf "%s\n" m,k,count 8,8,3 $(seq -f %g,64,1 50 80) >shapes.csv
    exits 0 hone tune rowsum.lua --workload shapes.csv --set FAULT=none,WGS=4 --time 0.001ms --json
    test "$(json out "problems[0].sizes.m") $(json out "problems[0].calls") $(json out "problems[0].pooled")" = "80 31 31"
    test "$(json out untimed)" = 1
    awk "BEGIN { exit !($(json out "problems[0].share") > 0.8 && $(json out "problems[0].share") < 0.99) }"
'

check_thoroughly "the library traces the calls of a program, and the trace is a workload" '
    HONE_TRACE=trace "$top_builddir/t/bench/bench" --peers none --pairs 1 --case gemm/single/8x6x4/NT
    calls=$(grep -c "^xgemm single m=8,n=6,k=4,batch=1 transa=N,transb=T\( |.*\)\?\$" trace)
    printf "xgemm single m=8,n=" >>trace
    exits 0 hone tune --workload trace --evals 1 --json
    test "$(demands)" = "{\"batch\":1,\"k\":4,\"m\":8,\"n\":6}|{\"transa\":\"N\",\"transb\":\"T\"}|$calls"
'

finish
