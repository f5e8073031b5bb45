#!/bin/sh
# Resuming, interrupting, and the way from a winner to a bundle and to db/.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

copy_spec() {
    cp "$top_srcdir"/t/fixtures/rowsum.* .
}

sound_space="rowsum.lua --mode order=up --set FAULT=none --strategy exhaustive --jobs 1"
export sound_space

count_points() {
    store "SELECT count(*) FROM points"
}

# Starts a tuning of the eight sound configurations, and returns once it has reported $1 points.
start_tuning() {
    # shellcheck disable=SC2086
    hone tune $sound_space --json >out 2>err &
    tuner=$!
    until grep -q "^ *$1  " err; do
        kill -0 $tuner
        sleep 0.02
    done
}

needs device sqlite3

check_thoroughly "after a kill the same command resumes, and measures nothing twice" '
    copy_spec
    start_tuning 3
    workers=$(cat /proc/$tuner/task/*/children)
    test -n "$workers"
    kill -KILL $tuner
    wait $tuner || true
    kept=$(count_points)
    test "$kept" -ge 3
    exits 0 hone tune $sound_space --json
    test "$(json out evaluations)" = 8
    test "$(json out resumed)" = "$kept"
    test "$(count_points)" = 8
    for worker in $workers; do
        test ! -e /proc/$worker/exe
    done
'

check "a point has its status, timings, error, device, driver and source hash" '
    copy_spec
    exits 0 hone tune $sound_space --evals 2
    test "$(store "SELECT count(*) FROM points JOIN experiments ON experiment = experiments.id
        WHERE json_array_length(timings_ms) > 1 AND time_ms > 0 AND error = 0
        AND length(source_hash) = 16 AND length(device) > 0 AND length(driver) > 0")" = 2
'

check "an experiment has its tags and platform, and names no host or user" '
    copy_spec
    exits 0 hone tune $sound_space --evals 2 --tag first,"second one"
    test "$(store "SELECT json(tags), points, failures FROM summaries")" = "[\"first\",\"second one\"]|2|0"
    store "SELECT platform FROM summaries" >platform
    for feature in os cores units clock_mhz compiler opencl; do
        test -n "$(json platform $feature)"
    done
    never_says platform "\"$(uname -n)\""
    test "$(store "SELECT count(*) FROM results WHERE abs(median_ms / time_ms - 1) < 1e-9")" = 2
'

check "the views give the statistics of a point" '
    copy_spec
    exits 0 hone tune $sound_space --evals 1
    statistics="SELECT repetitions, min_ms, median_ms, mean_ms, max_ms, spread FROM results"
    test "$(store "UPDATE points SET timings_ms = json_array(9, 1, 2), time_ms = 2; $statistics")" = "3|1|2.0|4.0|9|4.0"
    test "$(store "UPDATE points SET timings_ms = json_array(9, 1, 3, 1); $statistics")" = "4|1|2.0|3.5|9|4.0"
    test "$(store "SELECT count(DISTINCT parameter) FROM choices")" = 3
'

check_thoroughly "a changed source or driver is measured again" '
    copy_spec
    exits 0 hone tune $sound_space --evals 2
    store "UPDATE experiments SET driver = 0; DELETE FROM winners"
    rm -r home/bundles
    exits 0 hone tune $sound_space --evals 2 --json
    test "$(json out resumed)" = 0
    echo "// changed" >>rowsum.cl
    exits 0 hone tune $sound_space --evals 2 --json
    test "$(json out resumed)" = 0
    test "$(count_points)" = 6
'

check_thoroughly "an interrupt keeps the best so far" '
    copy_spec
    start_tuning 6
    kill -TERM $tuner
    wait $tuner
    test "$(json out interrupted)" = 1
    test "$(json out best.parameters.PASSES)" = 1
    exits 0 hone explain rowsum.lua --json
    test "$(json out chosen.origin)" = bundle
    test "$(json out chosen.parameters.PASSES)" = 1
'

check "a winner serves its sibling modes and nearby sizes, but not distant ones" '
    copy_spec
    exits 0 hone tune rowsum.lua --size m=64,k=256 --set FAULT=none,PASSES=1,WGS=4 --strategy exhaustive --json
    test "$(json out "siblings[0].replaced")" = 1
    exits 0 hone explain rowsum.lua --size m=100,k=300 --mode order=down --json
    test "$(json out chosen.parameters.PASSES)" = 1
    exits 0 hone explain rowsum.lua --size m=4096,k=65536 --json
    test "$(json out chosen.origin)" = "built in"
    exits 0 hone bench rowsum.lua --size m=64,k=256 --json
    test "$(json out parameters.PASSES)" = 1
'

check_thoroughly "tuning a second shape keeps the row of the first, and each is chosen for its own" '
    copy_spec
    set -- m=255,k=16 2 m=64,k=4096 4
    exits 0 hone tune rowsum.lua --mode order=up --size "$1" --set FAULT=none,PASSES=1,WGS="$2"
    exits 0 hone tune rowsum.lua --mode order=up --size "$3" --set FAULT=none,PASSES=1,WGS="$4"
    for _ in first second; do
        exits 0 hone explain rowsum.lua --mode order=up --size "$1" --json
        test "$(json out chosen.parameters.WGS)" = "$2"
        shift 2
    done
'

check "a slower candidate never replaces the incumbent" '
    copy_spec
    exits 0 hone tune $sound_space --set PASSES=1,WGS=4
    exits 0 hone tune $sound_space --set PASSES=200,WGS=2 --json
    test "$(json out replaced)" = 0
    test "$(json out best.parameters.PASSES)" = 1
'

check_thoroughly "any command remakes a bundle that is damaged or missing" '
    copy_spec
    exits 0 hone tune $sound_space --set PASSES=1,WGS=4
    bundle=$(echo home/bundles/*)
    cp "$bundle" original
    echo damage >>"$bundle"
    exits 0 hone list
    cmp "$bundle" original
    rm "$bundle"
    exits 0 hone list
    cmp "$bundle" original
'

check_thoroughly "export writes rows for shipped kernels, keeps the others, and changes nothing the second time" '
    exits 1 hone export --format db -o db
    exits 0 hone tune xgemm_direct --size m=10,n=50,k=6 --mode transa=T --evals 1
    exits 0 hone export --format db -o db
    exits 0 hone tune xgemm_direct --size m=20,n=50,k=6 --mode transa=T --evals 1
    store "DELETE FROM winners WHERE json_extract(sizes, '\''$.m'\'') = 10"
    exits 0 hone export --format db -o db
    cp db/*.json first
    test "$(json first "rows[0].sizes.m") $(json first "rows[1].sizes.m")" = "10 20"
    exits 0 hone export --format db -o db
    cmp db/*.json first
'

check "a store from a newer Hone, or another program, is refused and left alone" '
    copy_spec
    mkdir home
    store "CREATE TABLE notes (text)"
    exits 1 hone tune $sound_space
    says err "not a Hone store"
    store "DROP TABLE notes; PRAGMA user_version = 99"
    exits 1 hone tune $sound_space
    says err "newer Hone"
    exits 0 hone list
'

needs device script

check_thoroughly "a terminal gets a progress bar, and a pipe plain lines" '
    copy_spec
    TERM=xterm script -qec "hone tune $sound_space --evals 4" terminal
    grep -E "\[#+\.*\] [0-9] tried, best .* left" terminal
    exits 0 hone tune $sound_space --evals 4
    test "$(grep -c "FAULT=none" err)" = 4
    never_says err "$(printf "\r")"
'

finish
