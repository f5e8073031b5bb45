#!/bin/sh
# Listing the store, and measuring a point again.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/results.sh
. "$top_srcdir/t/results.sh"

# One tuning serves every case: two sound points and a wrong one, in two experiments.
tune_once() {
    HONE_HOME=$scratch/home
    cd "$scratch" && cp "$top_srcdir"/t/fixtures/rowsum.* . &&
        set -- rowsum.lua --mode order=up --strategy exhaustive --jobs 1 &&
        hone tune "$@" --set FAULT=none,PASSES=1,WGS=4 --tag sound,both &&
        hone tune "$@" --set FAULT=drop --tag faulty,both
}

with_store() {
    mkdir home && cp "$scratch/home/store.sqlite" home
}

check "an empty home lists nothing, and stays empty" '
    test "$(hone show --json)" = "{\"experiments\": []}"
    test "$(hone show --points --format csv --columns point,WGS)" = point,WGS
    exits 1 hone show 12
    exits 1 hone reproduce 12
    says err "there is no point 12"
    test ! -e home
'

needs device sqlite3
test -n "$lacking" || (tune_once) >"$scratch/tuning.log" 2>&1 || sed 's/^/# /' "$scratch/tuning.log"

check "filters choose experiments" '
    with_store
    test "$(listed failures --tag both --sort -failures)" = "1 0"
    test "$(listed failures --tag both,faulty)" = 1
    test "$(listed m --tag sound --kernel ./RowSum.lua -p 32 --size m=64 --mode order=UP --since 2020-01-01)" = 64
    for filter in "--tag sou" "--kernel row" "-p double" "--size m=6" "--mode order=down" "--since 2999-01-01" "-d %"; do
        test -z "$(listed kernel $filter)"
    done
    exits 2 hone show --since yesterday
'

check "points are listed fastest first, with any parameter or feature as a column" '
    with_store
    test "$(listed PASSES,status --points)" = "1,ok 200,ok 1,wrong"
    test "$(listed PASSES,FAULT --points --sort -PASSES,FAULT --limit 2)" = "200,none 1,drop"
    test "$(listed FAULT --status Wrong)" = drop
    test "$(listed FAULT --set PASSES=1,FAULT=none)" = none
    test "$(listed FAULT "$(listed experiment --tag faulty | cut -c 1-8)")" = drop
    test "$(listed cores --status wrong)" -ge 1
    test "$(listed PASSES,verdict --rows)" = 1,yours
    exits 0 hone show --points --limit 1
    says err "the first 1"
    test "$(wc -l <out)" = 2
    exits 0 hone show "$(listed point --status wrong)"
    grep -E "^status +wrong" out
    exits 0 hone show --points --json
    test "$(json out "points[1].parameters.PASSES")" = 200
    exits 2 hone show --points --columns "time_ms FROM points; --"
    says err "there is no column"
'

check "reproduce says what differs in the result and the platform" '
    with_store
    point=$(listed point --set PASSES=200)
    exits 0 hone reproduce $point --json
    test "$(json out now.status) $(json out platform) $(json out spec.changed)" = "ok [] 0"
    store "UPDATE points SET time_ms = 9000; UPDATE experiments SET driver = 7, platform = json_set(platform, char(36) || \".os\", 3)"
    exits 0 hone reproduce $point
    says out "time_ms was 9000, and is"
    says out "driver was 7, and is"
    says out "os was 3, and is"
    exits 0 hone reproduce "$(listed point --status wrong)"
    grep -E "^now +wrong" out
'

check "reproduce names a changed spec, and one that the point no longer fits" '
    with_store
    point=$(listed point --set PASSES=200)
    cp "$scratch"/rowsum.* .
    echo "-- changed" >>rowsum.lua
    exits 0 hone reproduce $point --spec rowsum.lua
    says out "changed: rowsum.lua; the variant is the same"
    sed -i "s/200, 1/100, 1/" rowsum.lua
    exits 1 hone reproduce $point --spec rowsum.lua
    says err "PASSES cannot be 200"
    exits 2 hone reproduce $point --spec other.lua
'

finish
