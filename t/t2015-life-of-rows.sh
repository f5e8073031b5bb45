#!/bin/sh
# The life of a row: it is checked, checked again after an edit, withheld, withdrawn, kept with its spec, and removed.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"
# shellcheck source=t/rows.sh
. "$top_srcdir/t/rows.sh"

# A project with one verified row, of WAY=1 at n=64.
start() {
    copy_bump
    add_row 64 1
    test "$(chosen 64)" = "bundle 1"
}

verdicts() {
    listed verdict --rows
}

without_a_device() {
    mkdir -p no-drivers
    OCL_ICD_VENDORS=$PWD/no-drivers OCL_ICD_FILENAMES='' "$@"
}

# seal FILE: standard input as a bundle, under the checksum that the library would give it.
seal() {
    cat >seal.c <<\END
#include "base/checksummed_file.h"
#include <stdio.h>
int main(int count, char **words)
{
    static char text[1 << 16];
    return !hone_write_checksummed(words[count - 1], text, fread(text, 1, sizeof text, stdin));
}
END
    # shellcheck disable=SC2046,SC2086
    test -x sealer || ${CC:-cc} ${LDFLAGS-} -DCL_TARGET_OPENCL_VERSION=120 -I"$top_srcdir/runtime/lib" seal.c \
        -o sealer "$top_builddir/.libs/libruntime.a" $(pkg-config --cflags --libs OpenCL) -pthread -lm
    ./sealer "$1"
}

needs device sqlite3
test -n "$lacking" || describe_device

check_thoroughly "a row records its check, is checked again after an edit, and is withheld where no device can do that" '
    start
    first=$(listed source_hash --rows)
    listed checks --rows | grep "[0-9] .*probes"
    test "$(without_a_device compiled)" = 64:1
    says said "compiled in 1 row of yours"
    echo "-- edited" >>bump.lua
    test -z "$(without_a_device compiled)"
    says said "withheld: bump single n=64"
    never_says made/bump-tables/bump_single.h WAY=1
    test "$(compiled)" = 64:1
    says said "checking 1 row"
    test "$(listed source_hash --rows)" != "$first"
    test "$(compiled)" = 64:1
    never_says said checking
'

check_thoroughly "an edit that makes a row wrong withdraws it, an earlier build keeps its own, and mending brings it back" '
    copy_bump
    test -z "$(compiled)"
    build_program earlier made/bump.c
    add_row 64 1
    test "$(chosen 64) $(./earlier 64)" = "bundle 1 WAY=1"
    break_way_1
    test -z "$(compiled)"
    says said "withdrawn: bump single n=64"
    test "$(verdicts), $(chosen 64), $(./earlier 64)" = "withdrawn, built in 0, WAY=1"
    exits 1 hone export -o sent.hone
    copy_bump
    test "$(compiled), $(verdicts)" = "64:1, yours"
    exits 0 hone remove --rows --kernel bump.lua
    test "$(./earlier 64)" = WAY=0
'

check_thoroughly "an edit that makes the fallback wrong stops hone gen, and the row outlasts it" '
    start
    sed -i "s/a.y(i) + 1/a.y(i) + 2/" bump.lua
    exits 1 hone gen bump.lua -o made
    says err "the fallback disagrees"
    test ! -e made
    test -z "$(compiled --no-verify)"
    copy_bump
    test "$(compiled)" = 64:1
'

check_thoroughly "a borrowed row that is found wrong is no longer borrowed, and stays with its lender" '
    start
    sed "s/y\[i\] + 1;/y[i] + 2;/" bump.cl | sed "s/void bump/void other/" >other.cl
    sed "s/source = .*/source = \"other.cl\", borrows = \"bump.lua\",/" bump.lua >other.lua
    exits 0 hone gen other.lua -o before
    says before/other-tables/other_single.h WAY=1
    exits 1 hone verify other.lua
    says err "withdrawn: other single n=64"
    exits 0 hone verify other.lua
    exits 0 hone gen other.lua -o after
    never_says after/other-tables/other_single.h WAY=1
    test "$(compiled)" = 64:1
'

# The row is made to pass for checked, as if a milder check had let it through.
slip_through() {
    copy_bump
    break_way_1
    add_row 64 1
    hone explain bump.lua
    store "UPDATE winners SET status = 'verified', bundles = json_array('absent')"
    hone list >/dev/null
    store "UPDATE winners SET bundles = json_array('$(basename "$HONE_HOME"/bundles/*)')"
    test "$(chosen 64)" = "bundle 1"
}

for command in verify "bench --size n=64" "tune --size n=64 --evals 1" "verify --set WAY=1 --size n=10"; do
    check_thoroughly "hone $command withdraws a row in use that it finds wrong" '
        slip_through
        hone $command bump.lua >out 2>err || test $? = 1
        says err "withdrawn: bump single n=64"
        test "$(chosen 64)" != "bundle 1"
        test "$(compiled)" != 64:1
    '
done

check_thoroughly "rows follow a spec that is moved or copied, and another spec of that name has its own" '
    mkdir one
    (cd one && start)
    mv one two
    cp -r two copy
    (cd copy && test "$(without_a_device compiled)" = 64:1)
    mv copy three
    cd three
    test "$(without_a_device compiled)" = 64:1
    test "$(store "SELECT spec_file FROM winners")" = "$(pwd -P)/bump.lua"
    cd ../two
    break_way_1
    test -z "$(compiled)"
    says said "another spec"
    exits 1 hone remove --kernel bump.lua
    test "$(verdicts)" = yours
'

check_thoroughly "the file beside a spec gives a fresh clone the same tables, with no store and no device" '
    mkdir project
    cd project
    start
    add_row 500 2
    exits 0 hone export --format db
    says out "2 rows in bump.rows.json"
    never_says bump.rows.json "$scratch"
    exits 0 hone export --format db bump.lua
    says out "nothing changed"
    exits 0 hone gen bump.lua -o made --depfile made.d
    test "$(cat out)" = "$(printf "made/bump.h\nmade/bump.c")"
    says made.d "bump.rows.json:"
    mkdir ../clone
    cp bump.* ../clone
    cd ../clone
    HONE_HOME=$PWD/home
    test "$(without_a_device compiled)" = "64:1 500:2"
    says said bump.rows.json:3
    diff -r made ../project/made
    test "$(chosen 64)" = "built in 1"
    test ! -e home/store.sqlite
    break_way_1
    test -z "$(without_a_device compiled)"
    test "$(compiled)" = 500:2
    test "$(without_a_device compiled)" = 500:2
    exits 0 hone export --format db --kernel bump.lua
    rm -r home
    test "$(without_a_device compiled)" = 500:2
    never_says said withheld
'

check "a file of rows is read strictly" '
    copy_bump
    for edit in "s/\"checks\"/\"cheques\"/ cheques" "s/\"format\":.2/\"format\":3/ format" "s/\"bump\"/\"other\"/ other" \
        "s/\"checks\"/\"status\"/ status" "s/\"vendor\"/\"maker\"/ maker"; do
        sed "${edit% *}" "$top_srcdir/t/fixtures/version-2/bump.rows.json" >bump.rows.json
        exits 1 hone gen bump.lua -o made
        grep "^bump.rows.json:[0-9]*: .*${edit#* }" err
        test ! -e made
    done
'

check_thoroughly "a winner of --no-verify is marked, is generated only when asked, and never replaces a verified row" '
    copy_bump
    break_way_1
    exits 0 hone tune bump.lua --no-verify --set WAY=1 --jobs 1
    test "$(verdicts), $(chosen 96), $(json explained chosen.unverified)" = "unverified, bundle 1, 1"
    json explained chosen.note | grep ^unverified
    test "$(listed tags)" = unverified
    hone export --format t4 -o t4.json
    test "$(json t4.json "results[0].hone_unverified")" = 1
    exits 0 hone bench bump.lua --no-verify
    says out "WAY=1 (unverified)"
    test -z "$(compiled)"
    says said "it is unverified"
    test "$(compiled --no-verify)" = 96:1
    says made/bump-tables/bump_single.h unverified
    exits 1 hone verify bump.lua --rows
    test "$(verdicts)" = withdrawn
    add_row 96 0
    exits 0 hone tune bump.lua --no-verify --set WAY=1 --jobs 1
    says err "this problem has a verified row"
    test "$(verdicts), $(chosen 96)" = "yours, bundle 0"
'

check_thoroughly "remove takes what its options choose, and nothing without a choice" '
    start
    exits 0 hone tune bump.lua --size n=30 --evals 1 --tag later
    exits 2 hone remove
    exits 2 hone remove --set WAY=1
    exits 1 hone remove --kernel xaxpy
    exits 0 hone remove --all --dry-run
    says out "1 experiments and 2 rows would be removed"
    exits 0 hone remove "$(listed experiment --tag later)"
    test "$(listed n --rows) $(store "SELECT count(*) FROM points")" = "64 0"
    never_says "$(echo home/bundles/*)" n=30
    exits 0 hone remove --rows --set WAY=1
    test -z "$(ls home/bundles)"
'

check_thoroughly "a bundle with anything unknown in it is refused whole, and by name" '
    start
    sed 1d home/bundles/* >tree
    store "DELETE FROM winners"
    for edit in "s/(row /(pillar / pillar" "s/ 1 2)))/ 1 2 (weight 3))))/ weight" "s/))\$/) (extras))/ extras" \
        "s/^(table 1/(table 7/ format.7" "s/ 1 2)))/ 1 9)))/ malformed"; do
        sed "${edit% *}" tree | seal "$(echo home/bundles/*)"
        exits 0 hone explain bump.lua
        grep "is not used: .*${edit##* }" err
        never_says out "bundle row"
    done
'

check_thoroughly "a withdrawn row of the file stays so when another problem gets a new winner" '
    copy_bump
    sed -i "s/y\[i\] + 1;/y[i] + (n == 777 ? 2 : 1);/" bump.cl
    add_row 64 1
    add_row 32 1
    exits 0 hone export --format db --kernel bump.lua
    exits 0 hone remove --rows --size n=32
    exits 1 hone verify bump.lua --set WAY=1 --size n=777
    test -z "$(compiled)"
    add_row 64 2
    test "$(compiled)" = 64:2
'

check_thoroughly "a winner of hone_search is verified, withdrawn and removed like any other" '
    slip_through
    sed "1d; s/(texts \"tuner\"/(texts \"\"/" home/bundles/* >tree
    store "DELETE FROM winners"
    seal home/bundles/bump.single.searched.bundle <tree
    test "$(chosen 64)" = "bundle 1"
    exits 1 hone verify bump.lua --rows
    test "$(chosen 64)" = "built in 0"
    seal home/bundles/bump.single.searched.bundle <tree
    exits 1 hone remove --size n=65
    exits 0 hone remove --size n=64
    test -z "$(ls home/bundles)"
'

check_thoroughly "an edit of an include or of a precision has a row checked again" '
    start
    echo "#define ONE 1" >one.h
    sed -i "1i #include \"one.h\"
        s/y\[i\] + 1;/y[i] + ONE;/" bump.cl
    test "$(compiled)" = 64:1
    echo "#define ONE 2" >one.h
    test -z "$(compiled)"
    cp "$top_srcdir/templates/precisions/single.lua" mine.lua
    exits 0 hone tune xaxpy --precision ./mine.lua --size n=100 --evals 1
    echo "-- edited" >>mine.lua
    exits 0 hone export --format db --kernel xaxpy
    says err "checking 1 row of xaxpy in mine"
    says xaxpy.rows.json source_hash
'

check_thoroughly "an imported row for another device is generated only for the source that it was checked with" '
    start
    store "UPDATE winners SET device = '\''Elsewhere'\''"
    exits 0 hone export -o sent.hone
    rm -r home
    exits 0 hone import sent.hone
    test "$(compiled)" = 64:1
    edit_harmlessly
    test -z "$(compiled --no-verify)"
    says said "import it where that device is"
'

check_thoroughly "the rows of several devices give a default, which the file keeps, and which an edit withholds" '
    start
    store "CREATE TEMP TABLE copy AS SELECT * FROM winners; UPDATE copy SET device = 7; INSERT INTO winners SELECT * FROM copy"
    test "$(compiled)" = "64:1 64:1 64:1 64:1"
    says said "a computed default"
    mv made from-store
    exits 0 hone export --format db
    rm -r home
    test -n "$(without_a_device compiled)"
    diff -r made from-store
    edit_harmlessly
    test -z "$(without_a_device compiled)"
'

check_thoroughly "a row stays in the bundles of a limited number of versions" '
    start
    oldest=$(echo home/bundles/*)
    store "UPDATE winners SET bundles = (WITH RECURSIVE names (name, n) AS (SELECT json_extract(bundles, '\''\$[0]'\''), 1
        UNION ALL SELECT n, n + 1 FROM names WHERE n < 63) SELECT json_group_array(CAST(name AS TEXT)) FROM names)"
    for remains in 1 0; do
        edit_harmlessly
        test "$(chosen 64)" = "bundle 1"
        hone list >/dev/null
        test "$(find home -path "$oldest" | wc -l)" = $remains
    done
'

finish
