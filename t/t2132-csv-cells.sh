#!/bin/sh
# What the cells of a sheet are read as, in results and in workloads, and how a listing writes them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

: "${HONE_SEED:=1}"

# imports TEXT POINTS, where TEXT is a file with the escapes of printf, and the points are as the store has them
imports() {
    rm -rf home
    printf '%b' "$1" >sheet.csv
    exits 0 hone import sheet.csv
    test "$(store "SELECT json(parameters) || ifnull(time_ms, '-') FROM points ORDER BY rowid" | tr '"\n' "' ")" = "$2 "
}

refuses() {
    printf '%b' "$1" >sheet.csv
    exits 1 hone import sheet.csv
    says err "$2"
}

# A workload is read before any device is looked for.
refuses_workload() {
    printf '%b' "$1" >shapes
    exits 1 hone tune xaxpy --workload shapes
    says err "$2"
}

q="'"
export q

needs sqlite3

check "a row that starts with # is data, and what is skipped is counted" '
    imports "RUN,time_ms\n#1,4\n# 2,5\n#note\nlast,6\nRUN,time_ms\nTotal,10\n" "{${q}RUN$q:$q#1$q}4.0 {${q}RUN$q:${q}last$q}6.0"
    says err "sheet.csv:2: warning: a row that starts with # is read as data"
    says out "6 records were read"
    says out "2 skipped: a comment (the first: sheet.csv:3)"
    says out "1 skipped: the header again"
    says out "1 skipped: a row of totals (sheet.csv:7)"
    imports "# A,time_ms\n1,2\n" "{${q}A$q:1}2.0"
'

check "a parameter that may be a shape is not silently made a number" '
    for cell in "16 128" 16,128 1,2 1.048.576; do
        imports "A,time_ms\n\"$cell\",2.5\n" "{${q}A$q:$q$cell$q}2.5"
        says err "sheet.csv:2: warning: $q$cell$q under A could be a number or text, and is read as text"
    done
    imports "A,time_ms\n0x8,2\n1.2.3,3\n" "{${q}A$q:${q}0x8$q}2.0 {${q}A$q:${q}1.2.3$q}3.0"
    test ! -s err
    imports "A,time_ms\n8,2.5\n\"1,024\",3\n" "{${q}A$q:8}2.5 {${q}A$q:1024}3.0"
    says err "is read as 1024"
    refuses "A,time_ms\n8,2.5\n16 128,3\n" "sheet.csv:3: is ${q}16 128$q under A one number?"
'

check "the decimal mark is the one that a cell shows, and is not guessed" '
    imports "A;time_ms\n1.024;1.250\n8;0,5\n" "{${q}A$q:1024}1250.0 {${q}A$q:8}0.5"
    imports "A;time_ms\n0,5;1,250\n" "{${q}A$q:0.5}1.25"
    imports "A,time_ms\n1,1.250\n" "{${q}A$q:1}1.25"
    imports "A,time_ms\n1,\"1,250\"\n2,0.5\n" "{${q}A$q:1}1250.0 {${q}A$q:2}0.5"
    refuses "A;time_ms\n1;1.250\n" "sheet.csv:2: is the point in 1.250 a decimal mark?"
    says err "under time_ms, write 1250 or 1.2500"
    refuses "A\ttime_ms\n1\t0.5\n2\t0,5\n3\t1,250\n" "sheet.csv:4: is the comma in 1,250 a decimal mark?"
'

check "columns after the time are named, whether they are left out or taken for parameters" '
    imports "A,time_ms,B,rate\n1,2,1,0.5\n1,4,2,0.25\n" "{${q}A$q:1,${q}B$q:1}2.0 {${q}A$q:1,${q}B$q:2}4.0"
    says err "taken for parameters too: B"
    says err "are not read: rate"
'

check "text that looks like a number with separators reads back from an export and a log" '
    echo "{\"tune_params_keys\": [\"A\"], \"cache\": {" >cache.json
    for value in 8 1.125 -2 0.00001 true "\"1,024\"" "\"16 128\"" "\"1,5\"" "\"#1\"" "\"-O2\"" "\"a \\\"b\\\"\""; do
        echo "\"x\": {\"A\": $value, \"time\": 1.125},"
    done >>cache.json
    hone import cache.json
    store "SELECT parameters, time_ms FROM points ORDER BY 1" >expected
    hone export --format csv -o export.csv
    hone tune --replay cache.json --strategy exhaustive --log log.csv
    for file in export.csv log.csv; do
        rm -r home
        exits 0 hone import $file
        test ! -s err
        store "SELECT parameters, time_ms FROM points ORDER BY 1" | diff expected -
    done
'

check "numbers of every magnitude are stored and listed as printf gives them" '
    awk "BEGIN { srand($HONE_SEED); for (n = 1; n <= 3000; n++) printf \"%.*g\\n\", 1 + n % 17, exp((rand() - 0.4) * 40) }" >numbers
    { echo "{\"tune_params_keys\": [\"N\"], \"cache\": {"
      awk "{ printf \"\\\"x\\\": {\\\"N\\\": %d, \\\"time\\\": %s, \\\"times\\\": [%s]},\\n\", NR, \$1, \$1 }" numbers; } >cache.json
    hone import cache.json
    hone show --points --sort N --format csv --columns time_ms,timings_ms | sed 1d | paste -d , numbers - >found
    test "$(wc -l <found)" = 3000
    awk -F , "sprintf(\"%.14g\", \$1) + 0 != \$2 || sprintf(\"%.15g\", \$1) + 0 != \$3 { print; exit 1 }" found
'

check "a listing writes the form first, keeps text as text, and takes any number of columns" '
    printf "A,FORM,Z,time_ms\n\"x, \"\"y\"\"\",tiled,=1,2\n" >sheet.csv
    hone import sheet.csv
    test "$(listed parameters,A,Z --points)" = "\"FORM=tiled,A=x, \"\"y\"\",Z==1\",\"x, \"\"y\"\"\", =1"
    test "$(listed "$(seq 250 | sed "s/.*/time_ms/" | paste -s -d , -)" --points | tr , "\n" | grep -c -x 2.0)" = 250
'

check "forms may share a parameter whose values are numbers in one, and in another text that Lua takes for a number" '
    for text in 0x8 1e999; do
        printf "FORM,A,time_ms\nx,1,3\nx,2,4\ny,%s,2\ny,4,5\n" $text >sheet.csv
        exits 0 hone tune --replay sheet.csv --prior sheet.csv
        says out "winner   FORM=y,A=$text"
    done
'

check "forms may be called true and false" '
    printf "FORM,A,time_ms\ntrue,1,3\nfalse,1,2\nfalse,2,4\n" >sheet.csv
    exits 0 hone tune --replay sheet.csv
    says out "winner   FORM=false,A=1"
    exits 0 hone tune --replay sheet.csv --set FORM=true
    says out "winner   FORM=true,A=1"
'

check "a listing or an export that waits for its reader leaves the store free" '
    seq 0 4000 | sed "s/\$/,1/; 1s/.*/A,time_ms/" >many.csv
    hone import many.csv
    for command in "show --points --limit 0" "show --points --format csv" "show --points --json" "export --format csv" \
        "export --format t4"; do
        hone $command | {
            read -r _
            must sqlite3 home/store.sqlite "BEGIN EXCLUSIVE; COMMIT"
            test "$(wc -c)" -gt 200000
        }
    done
'

check "a size or a count in a workload that can be read in two ways is refused" '
    refuses_workload "n;count\n2.000;3\n" "shapes:2: is the point in 2.000 a decimal mark?"
    says err "under n, write 2000 or 2"
    refuses_workload "layer,n,count\n1.1,8,1.200\n" "shapes:2: is the point in 1.200 a decimal mark?"
    refuses_workload "n,count\n1.5,1\n" "shapes:2: the size n must be a positive whole number"
    refuses_workload "[{\"n\": 8, \"count\": \"often\"}]" "shapes:1: the number of calls cannot be often"
'

needs device sqlite3

check "a size must be whole, which settles its separators, and a count may be a string" '
    printf "n,count\n\"1,024\",\"1,200\"\n" >english
    printf "layer;n;count\n#1;1.024;1.000\n2;1024;200\n" >german
    echo "[{\"n\": \"1024\", \"count\": \"1200\"}]" >strings
    for file in english german strings; do
        exits 0 hone tune xaxpy --workload $file --evals 1 --jobs 1 --json
        test "$(json out "problems[0].sizes.n") $(json out "problems[0].calls")" = "1024 1200"
    done
'

finish
