#!/bin/sh
# Whatever a candidate does, it becomes a point with a status, and the search goes on.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

rowsum=$top_srcdir/t/fixtures/rowsum.lua
export rowsum

status_of() {
    store "SELECT DISTINCT status FROM points WHERE json_extract(parameters, '\$.FAULT') = '$1'"
}

message_of() {
    store "SELECT message FROM points WHERE json_extract(parameters, '\$.FAULT') = '$1'" >message
}

needs device sqlite3

check "candidates that hang, crash, overrun, fail to build or are wrong each get their status" '
    exits 0 hone tune "$rowsum" --mode order=up --set PASSES=1,WGS=4 --strategy exhaustive --time-limit 4s --json
    test "$(json out evaluations)" = 12 # the one that does not fit is free
    test "$(status_of none)" = ok
    test "$(status_of hang)" = timeout
    test "$(status_of crash)" = crashed
    test "$(status_of overrun)" = overrun
    test "$(status_of underrun)" = overrun
    test "$(status_of scribble)" = overrun
    test "$(status_of syntax)" = unbuilt
    test "$(status_of drop)" = wrong
    test "$(status_of unwritten)" = wrong
    test "$(status_of huge)" = unfit
    message_of syntax
    says message "rowsum.cl:$(grep -n "not OpenCL" "${rowsum%.lua}.cl" | cut -d: -f1): "
    test "$(json out best.parameters.FAULT)" = none
    test "$(store "SELECT count(*) FROM points WHERE status != '\''ok'\'' AND time_ms IS NOT NULL")" = 0
'

check_thoroughly "one dropped term shows in a sum of 65536" '
    exits 0 hone tune "$rowsum" --mode order=up --size m=8,k=65536 --set FAULT=drop --strategy exhaustive
    test "$(status_of drop)" = wrong
'

check "a candidate that is wrong only at odd sizes, or only on reals, does not win" '
    for fault in edge coarse; do
        exits 0 hone tune "$rowsum" --mode order=up --set FAULT=$fault --strategy exhaustive --json
        test "$(json out replaced)" = 0
        test "$(status_of $fault)" = wrong
    done
    message_of coarse
    says message reals
'

check_thoroughly "a candidate that is far slower than the best runs once" '
    cat >two.lua <<-END
	return function(search)
	  for _, passes in ipairs { 1, 200 } do search.measure(search.space:nearest { PASSES = passes, WGS = 2 }) end
	end
	END
    exits 0 hone tune "$rowsum" --mode order=up --size m=64,k=8192 --strategy ./two.lua
    test "$(store "SELECT json_array_length(timings_ms) FROM points
        WHERE json_extract(parameters, '\''$.PASSES'\'') = 200 AND json_extract(parameters, '\''$.WGS'\'') = 2")" = 1
'

check_thoroughly "a device that reports times of zero misleads no tuning" '
    preload stopped-clock
    exits 0 hone tune "$rowsum" --mode order=up --set FAULT=none,WGS=1 --strategy exhaustive --json
    test "$(json out best.parameters.PASSES)" = 1
    test "$(store "SELECT count(*) FROM points WHERE time_ms > 0")" = 2
'

check "hone verify fails on a configuration that is wrong at odd sizes, and passes a sound one" '
    exits 1 hone verify "$rowsum" --mode order=up --set FAULT=edge
    exits 0 hone verify "$rowsum" --set PASSES=1,WGS=4
    says out "2 right, 0 failed"
'

check "a fallback that disagrees with the reference stops the tuning, at the line of the reference" '
    cp "${rowsum%.lua}.cl" .
    sed "s/for l = 0,/for l = 1,/" "$rowsum" >rowsum.lua
    exits 1 hone tune rowsum.lua --evals 3
    says err "rowsum.lua:$(grep -n "reference =" rowsum.lua | cut -d: -f1): the fallback disagrees"
    test "$(store "SELECT count(*) FROM points")" = 0
'

check_thoroughly "a fallback that does not build is reported at its line of the template" '
    cp "$rowsum" .
    sed "5s/.*/    const int i = undeclared;/" "${rowsum%.lua}.cl" >rowsum.cl
    exits 1 hone tune rowsum.lua --evals 3
    grep "^rowsum.cl:5: .*" err
    says err undeclared
'

check "a problem that is too large for the device is refused with advice" '
    exits 1 hone tune "$rowsum" --size m=4000000,k=4000000
    says err "try a smaller problem"
'

finish
