#!/bin/sh
# Each version of what the tuner reads: a store, an exported file, a file of rows and a trace. The fixtures must never
# change. A change that breaks a case here needs a new version of that format.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"
# shellcheck source=t/rows.sh
. "$top_srcdir/t/rows.sh"

# shellcheck disable=SC2034
old=$top_srcdir/t/fixtures/version-1 new=$top_srcdir/t/fixtures/version-2 released=$top_srcdir/t/fixtures/released-home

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

released_home() {
    mkdir home
    cp -r "$released/bundles" home
    chmod -R u+w home
    sqlite3 home/store.sqlite <"$released/store.sql"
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

check "a file of rows of version 1 is read, and a new store has the layout of version 2 or a later version" '
    hone import --store-only "$old/rows.json"
    has_the_row
    sqlite3 pinned.sqlite <"$new/store.sql"
    layout pinned.sqlite >pinned
    test "$(store "PRAGMA user_version")" -gt 2 || layout home/store.sqlite | diff pinned -
'

check "a store, an exported file and a file of rows of version 2 say how their rows were checked" '
    checked() {
        test "$(listed n,WAY,verdict,source_hash,checks --rows --sort n)" = \
            "64,1,$1,0123456789abcdef,15 probes 4000,2,unverified,fedcba9876543210,unverified"
        rm -r home
    }
    mkdir home
    sqlite3 home/store.sqlite <"$new/store.sql"
    checked yours
    sqlite3 new.hone <"$new/export.sql"
    for file in new.hone "$new/bump.rows.json"; do
        hone import --store-only "$file"
        checked ""
    done
'

check "a released store keeps its bundle, and its winner of --no-verify is marked" '
    released_home
    test "$(listed n,verdict --rows --sort n)" = "96,unchecked 4000,unverified"
    cmp home/bundles/* "$released"/bundles/*
    store "UPDATE winners SET sizes = json_object() WHERE rowid = 1"
    hone list
    cmp home/bundles/* "$released"/bundles/*
'

needs device sqlite3

check "traces of versions 1 and 2 give their calls" '
    exits 0 hone tune xaxpy --workload "$top_srcdir/t/fixtures/version-2/trace" --evals 1 --json
    test "$(json out "problems[0].calls") $(json out "problems[0].sizes.n")" = "2 256"
    exits 0 hone tune xaxpy --workload "$old/trace" --evals 1 --json
    test "$(json out "problems[0].calls") $(json out "problems[0].sizes.n")" = "3 256"
'

test -n "$lacking" || describe_device

check "a released program keeps its tuning, gets later winners, and loses what is removed" '
    released_home
    copy_bump
    build_program released "$released/table.inc"
    test "$(./released 96)" = WAY=2
    test "$(chosen 96) $(./released 96)" = "bundle 2 WAY=2"
    cmp home/bundles/* "$released"/bundles/*
    add_row 64 1
    test "$(chosen 64) $(./released 64)" = "bundle 1 WAY=1"
    says home/bundles/"$(ls "$released/bundles")" WAY=1
    edit_harmlessly
    test "$(chosen 64) $(./released 64)" = "bundle 1 WAY=1"
    hone remove --rows --size n=64
    test "$(./released 64)" = WAY=2
    hone remove --all
    test "$(./released 64)" = WAY=0
'

check_thoroughly "a released program gets the winners of a home that was made after it" '
    copy_bump
    build_program released "$released/table.inc"
    add_row 64 1
    test "$(chosen 64) $(./released 64)" = "bundle 1 WAY=1"
'

check_thoroughly "a released row of a shipped kernel is checked at its next use" '
    mkdir home
    sqlite3 home/store.sqlite <"$old/store.sql"
    exits 0 hone gen xaxpy -o made
    says err "withheld: xaxpy single n=256 on Pinned"
    store "UPDATE winners SET (device_type, vendor, architecture, device, driver) = ($(cat "$scratch/device.sql"))"
    exits 0 hone explain xaxpy --size n=256 --json
    test "$(json out chosen.origin) $(json out chosen.parameters.WGS) $(listed verdict --rows)" = "bundle 128 yours"
'

finish
