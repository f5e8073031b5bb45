#!/bin/sh
# Objectives other than the time: recorded figures, and energy.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

needs sqlite3

check "replay minimises a column of a CSV file wherever it stands, or maximises it" '
    printf "%s\n" X,time_ms,joules 1,1,9 2,2,3 3,3,5 4,, >after.csv
    printf "%s\n" joules,X,time_ms 9,1,1 3,2,2 5,3,3 ,4, >before.csv
    for file in after.csv before.csv; do
        exits 0 hone tune --replay $file --objective joules --json
        test "$(json out best.parameters) $(json out configurations)" = "{\"X\":2} 4"
        exits 0 hone tune --replay $file --objective 1/joules
        grep "^found  *9.* joules" out
    done
    exits 0 hone compare after.csv --objective joules --strategy exhaustive --evals 1
    says out "0.333"
    exits 1 hone tune --replay after.csv --objective watts
    says err "after.csv has no figure"
    echo 5,1,-2 >>after.csv
    exits 1 hone tune --replay after.csv --objective joules
    says err "after.csv:6: joules is -2"
'

check "so it does a figure of Kernel Tuner, in the file and once it is in the store" '
    cat >cache.json <<END
{"device_name": "A", "kernel_name": "k", "tune_params_keys": ["X"], "objective": "GFLOP/s", "cache": {
"1": {"X": 1, "GFLOP/s": 10}, "2": {"X": 2, "GFLOP/s": 30}, "3": {"X": 3, "GFLOP/s": 20}}}
END
    hone import cache.json
    for source in cache.json "$(store "SELECT id FROM experiments")"; do
        exits 0 hone tune --replay "$source" --objective 1/GFLOP/s --json
        test "$(json out best.parameters.X)" = 2
    done
'

needs device sqlite3

check "a kernel has only the objectives that can be measured, and a missing counter is named" '
    cp "$top_srcdir"/t/fixtures/twice.* .
    exits 2 hone tune twice.lua --objective beauty
    says err "time_ms, energy_mj, power_w"
    export HONE_ENERGY_COUNTER=$PWD/none
    exits 1 hone tune twice.lua --objective energy_mj --evals 1
    says err "energy cannot be measured on this device: $PWD/none: No such file"
'

# The launcher passes the requests on, and makes the counter gain 1 J a step during those for the slow kernel, and
# 1,000 J during others.
check_thoroughly "a slower kernel that draws less power wins, and its points have both figures" '
    cp "$top_srcdir"/t/fixtures/twice.* .
    sed -i "s/\"slow\", \"quick\", \"wrong\".*/\"quick\", \"slow\",/; /^      \"narrow_only\",/d" twice.lua
    cat >launcher <<"END"
#!/bin/sh
echo 1000 >rate
total=0
while test -e rate; do
    read -r rate <rate
    total=$((total + ${rate:-1} * 1000000))
    echo $total >counter.$$
    mv counter.$$ counter
    sleep 0.02
done >/dev/null 2>&1 </dev/null &
while IFS= read -r request; do
    case $request in
    "(energy "*WAY=slow*) echo 1 >rate ;;
    "(energy "*) echo 1000 >rate ;;
    esac
    printf "%s\n" "$request"
done | "$@"
END
    chmod +x launcher
    export HONE_ENERGY_COUNTER=$PWD/counter
    exits 0 hone tune twice.lua --size n=64 --objective power_w --strategy exhaustive --launcher ./launcher --jobs 1 --json
    rm rate
    test "$(json out best.parameters.WAY) $(json out replaced)" = "slow 1"
    test "$(store "SELECT count(*) FROM points WHERE time_ms > 0 AND json_extract(figures, '\''\$.energy_mj'\'') > 0")" = 2
    exits 0 hone tune --replay "$(json out experiment)" --objective power_w --json
    test "$(json out best.parameters.WAY)" = slow
'

finish
