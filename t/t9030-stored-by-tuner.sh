#!/bin/sh
# Version 1 of what the tuner reads: a store, an exported file, a file of rows and a trace. The fixtures must never
# change. A change that breaks a case here needs a new version of that format.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# shellcheck disable=SC2034
old=$top_srcdir/t/fixtures/version-1

has_the_row() {
    test "$(listed kernel,precision,n,device_type,vendor,architecture,device,driver,WGS,time_ms --rows)" = \
        xaxpy,single,256,gpu,Acme,A1,Pinned,1.0,128,0.25
}

has_the_results() {
    has_the_row
    test "$(listed experiment,date,tags,strategy,before_ms)" = d89182f88cd7082c,2026-01-02T03:04:05Z,old,bayesian,0.5
    test "$(listed WGS,status,time_ms,max_ms,compile_s --points)" = "128,ok,0.25,0.25,1.5 32,ok,0.5,0.75, 256,wrong,,,"
}

# Every table's and view's columns.
layout() {
    sqlite3 "$1" "SELECT m.name, c.* FROM sqlite_master AS m, pragma_table_info(m.name) AS c ORDER BY 1, 2"
}

needs sqlite3

check "a store of version 1 gives its results, and a row that is yet to be checked" '
    mkdir home
    sqlite3 home/store.sqlite <"$old/store.sql"
    has_the_results
    test "$(listed verdict --rows) $(store "PRAGMA user_version")" = "unchecked 2"
'

check "an exported file of version 1 is imported" '
    sqlite3 old.hone <"$old/export.sql"
    hone import --store-only old.hone
    has_the_results
'

check "a file of rows of version 1 is read, and a new store has the old layout or a later version" '
    hone import --store-only "$old/rows.json"
    has_the_row
    sqlite3 old.sqlite <"$old/store.sql"
    layout old.sqlite >pinned
    test "$(store "PRAGMA user_version")" -gt 1 || layout home/store.sqlite | diff pinned -
'

needs device sqlite3

check "a trace of version 1 gives its calls" '
    exits 0 hone tune xaxpy --workload "$old/trace" --evals 1 --json
    test "$(json out "problems[0].calls") $(json out "problems[0].sizes.n")" = "3 256"
'

finish
