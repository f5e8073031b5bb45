#!/bin/sh
# Sending results to others: export, import, and trying their rows.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# Two shards of one space, tuned in the homes a and b. Only b finds a configuration faster than the default.
tune_once() {
    cd "$scratch" && cp "$top_srcdir"/t/fixtures/rowsum.* . &&
        set -- rowsum.lua --mode order=up --strategy exhaustive --jobs 1 &&
        HONE_HOME=a hone tune "$@" --set FAULT=syntax --tag broken &&
        HONE_HOME=a hone export -o early.hone &&
        HONE_HOME=a hone tune "$@" --set FAULT=none,PASSES=200,WGS=2 &&
        HONE_HOME=b hone tune "$@" --set FAULT=none,PASSES=1,WGS=4 &&
        HONE_HOME=a hone export -o a.hone && HONE_HOME=b hone export -o b.hone
}

# forge SQL: b's file, changed, as forged.hone
forge() {
    cp "$scratch/b.hone" forged.hone && sqlite3 forged.hone "$1"
}

chosen() {
    hone explain "$scratch/rowsum.lua" --json >explained && json explained "chosen.$1"
}

needs device sqlite3
test -n "$lacking" || (tune_once) >"$scratch/tuning.log" 2>&1 || sed 's/^/# /' "$scratch/tuning.log"

check_thoroughly "files merge to the same store in any order, and twice changes nothing" '
    hone import --store-only "$scratch/early.hone" "$scratch/a.hone" "$scratch/b.hone"
    dump >first
    test "$(listed points --sort points)" = "1 2 2"
    exits 0 hone import --store-only "$scratch/a.hone" "$scratch/early.hone"
    test "$(grep -c "0 experiments, 0 points and 0 rows" out)" = 2
    dump | cmp first -
    rm -r home
    hone import --store-only "$scratch/b.hone" "$scratch/a.hone" "$scratch/early.hone"
    dump | cmp first -
    hone export -o all.hone
    rm -r home
    hone import --store-only all.hone
    dump | cmp first -
'

check "a later version of a point wins, whichever comes first" '
    forge "UPDATE points SET status = '\''wrong'\'', time_ms = NULL"
    hone import --store-only forged.hone "$scratch/b.hone"
    test "$(listed status --points)" = "wrong wrong"
    rm -r home
    hone import --store-only "$scratch/b.hone" forged.hone
    test "$(listed status --points)" = "wrong wrong"
'

check "an export names no path, and can be narrowed; an import never alters what was measured here" '
    never_says "$scratch/a.hone" "$scratch"
    cp -r "$scratch/b" home
    dump >before
    forge "UPDATE points SET time_ms = 1e-9, timings_ms = printf('\''[%.999c1]'\'', char(32)); UPDATE offers SET time_ms = 1"
    hone import forged.hone home/store.sqlite
    dump | cmp before -
    exits 2 hone export -o home/store.sqlite
    exits 0 env HONE_HOME="$scratch/a" hone export --tag broken -o part.hone
    says out "1 experiments, 2 points and 1 rows"
    exits 1 hone export --tag absent
    test -z "$(find . -name "results.hone*")"
'

check "a row is verified here before programs get it, and explain says where it came from" '
    exits 0 hone import "$scratch/b.hone"
    says err "name one with --spec"
    test "$(chosen origin)" = "built in"
    forge "UPDATE offers SET driver = 0.1, time_ms = 1e-6"
    exits 0 hone import forged.hone --spec "$scratch/rowsum.lua"
    test "$(chosen origin) $(chosen parameters.PASSES) $(chosen other_driver)" = "bundle 1 1"
    exits 0 hone explain "$scratch/rowsum.lua"
    says out "imported from Hone, measured with driver 0.1; this device has another"
    exits 0 hone import forged.hone --spec "$scratch/rowsum.lua" --json
    test "$(json out tried)" = "[]"
'

check "a row that is wrong, does not fit, or is for another device stays out of the bundle" '
    for change in "parameters = replace(parameters, '\''none'\'', '\''edge'\'')" \
        "parameters = replace(parameters, 4, 3)" "device = 7" "kernel = '\''$scratch/rowsum.lua'\''"; do
        forge "UPDATE offers SET $change"
        hone import forged.hone --spec "$scratch/rowsum.lua" 2>>said
    done
    test ! -e home/bundles
    says said "WGS cannot be 3"
    test "$(store "SELECT group_concat(verdict) FROM offers")" = wrong
    hone export -o passed-on.hone
    never_says passed-on.hone edge
'

check "the store of another shard merges, and its row replaces a slower one but not a faster" '
    cp -r "$scratch/a" home
    hone import "$scratch/b/store.sqlite"
    test "$(chosen parameters.PASSES)" = 1
    test "$(listed point --points | wc -w)" = 5
    rm -r home
    cp -r "$scratch/b" home
    hone import "$scratch/a"
    test "$(chosen parameters.PASSES) $(chosen other_driver)" = "1 0"
    test "$(store "SELECT DISTINCT verdict FROM offers")" = slower
'

check "a damaged or forged file is refused whole, and the others are taken" '
    hone import --store-only "$scratch/a.hone"
    dump >before
    refused() {
        exits 1 hone import forged.hone
        says err "$1"
        dump | cmp before -
    }
    refused_after() {
        forge "$1"
        refused "$2"
    }
    for size in 7 50 5000; do
        head -c $size "$scratch/b.hone" >forged.hone
        refused "cut short at byte $size"
    done
    refused_after "PRAGMA user_version = 3" "has format 3"
    refused_after "PRAGMA application_id = 2" "not a file of Hone"
    refused_after "ALTER TABLE points RENAME TO p; CREATE VIEW points AS SELECT * FROM p" "its table points"
    refused_after "UPDATE points SET parameters = 3 WHERE rowid = 2" "line 2 of points has an invalid parameters"
    refused_after "UPDATE points SET time_ms = -1" "invalid time_ms"
    refused_after "UPDATE points SET id = rowid || char(59)" "invalid id"
    refused_after "DELETE FROM experiments" "invalid experiment"
    refused_after "UPDATE offers SET device = CAST(x'\''ff'\'' AS TEXT)" "invalid device"
    exits 1 hone import --store-only forged.hone missing "$scratch/b.hone"
    says err "2 of 3 files"
    says out "b.hone: 1 experiments"
'

needs sqlite3

# The shell spills a change into the file, and is killed before it commits.
check "a store whose writer was killed in a commit is imported as it was before, and left alone" '
    printf "A,time_ms\n1,2\n" >one.csv
    HONE_HOME=shard hone import one.csv
    sqlite3 shard/store.sqlite "PRAGMA cache_size = 1" BEGIN "UPDATE points SET time_ms = 9" \
        "UPDATE experiments SET tags = zeroblob(500000)" ".system kill -KILL \$PPID" || true
    test -s shard/store.sqlite-journal
    cp -r shard kept
    exits 0 hone import shard
    test "$(listed A,time_ms --points)" = 1,2.0
    diff -r shard kept
    test "$(echo home/*)" = "home/store.sqlite home/store.sqlite-journal"
'

# The limit on a file's size stands in for a full disk.
check "on a full disk an export or an import names the file that it was writing, and leaves nothing behind" '
    awk "BEGIN { print \"A,time_ms\"; for (i = 1; i <= 3000; i++) print i \",\" i }" >big.csv
    hone import big.csv
    hone export -o whole.hone
    with_room() {
        (trap "" XFSZ && ulimit -S -f "$1" && shift && exec "$@" 2>&1) | cat >err
    }
    mkdir sent
    for blocks in 1 200; do
        with_room $blocks hone export -o sent/all.hone
        grep "^hone: sent/all.hone: " err
        test -z "$(ls sent)"
    done
    with_room 200 env HONE_HOME=other hone import whole.hone
    grep "^other/store.sqlite: " err
    test "$(HONE_HOME=other listed experiment)" = ""
'

finish
