#!/bin/sh
# The shipped strategies, and the interface that any strategy sees.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

bowl=$scratch/bowl.csv
awk -f "$top_srcdir/t/fixtures/bowl.awk" >"$bowl"
shipped=$(cd "$top_srcdir/runtime/tune/search/strategies" && printf '%s\n' *.lua | sed 's/\.lua$//')
test -n "$shipped" || exit
export shipped

# Two forms with different parameters, where most configurations fail.
awk 'BEGIN {
    print "FORM,A,B,C,time_ms"
    for (i = 1; i <= 6; i++)
        for (j = 1; j <= 5; j++)
            printf "one,%d,%d,,%s\ntwo,%d,,%d,%s\n", i, j, j % 3 ? "" : 9 + i, 2 * i, j, j % 2 ? "" : i + j
}' >"$scratch/union.csv"

# mine BODY: writes a strategy whose body starts on line 2.
mine() {
    printf 'return function(search) local space = search.space\n%s\nend\n' "$1" >mine.lua
}

needs sqlite3

check_thoroughly "each strategy is listed, spends its budget on distinct configurations, and repeats itself for a seed" '
    hone list >list
    for strategy in $shipped; do
        grep -E "^  $strategy .*[a-z]+ [a-z]+" list
        for jobs in 1 7; do
            set -- --replay "$bowl" --strategy $strategy --evals 60 --jobs $jobs
            hone tune "$@" --log first.csv 2>err
            hone tune "$@" --log again.csv 2>err
            hone tune "$@" --log other.csv --seed 2 2>err
            cmp first.csv again.csv
            test $strategy = exhaustive || exits 1 cmp first.csv other.csv
            test "$(cut -d , -f 1-4 first.csv | sort -u | wc -l)" = 61
        done
    done
'

check "each strategy gets through a union of forms in which most configurations fail, and a space of one" '
    printf "A,time_ms\n1,2\n" >one.csv
    for strategy in $shipped; do
        for jobs in 1 16; do
            hone tune --replay "$scratch/union.csv" --strategy $strategy --jobs $jobs --json >out 2>err
            test "$(json out evaluations) $(json out best.time_ms)" = "60 3"
        done
        hone tune --replay one.csv --strategy $strategy
    done
'

check "the guided strategies beat chance, and the default finds the optimum in 40 of 1392" '
    hone compare "$bowl" --strategy random,annealing,genetic,swarm --evals 100 --seeds 30 --json >out
    for guided in 1 2 3; do
        awk "BEGIN { exit !($(json out "strategies[$guided].fractions[0]") > $(json out "strategies[0].fractions[0]") + 0.05) }"
    done
    for seed in 1 2 3; do
        hone tune --replay "$bowl" --evals 40 --seed $seed --json >out 2>err
        test "$(json out best.time_ms)" = 1
    done
'

check "a strategy sees only what it measures" '
    hone tune --replay "$bowl" --evals 30 --log first.csv 2>err
    awk -F , -v OFS=, "NR == FNR { seen[\$2, \$3, \$4, \$1]; next }
        FNR > 1 && !((\$1, \$2, \$3, \$4) in seen) { \$5 = 0.01 } 1" first.csv "$bowl" >changed.csv
    hone tune --replay changed.csv --evals 30 --log second.csv 2>err
    cmp first.csv second.csv
'

check "one model serves for more evaluations than it can hold, and never suggests a configuration twice" '
    mine "local model = search.model()
        model:offer(space)
        while true do
          local hope = model:suggest(2)
          assert(not search.tried(hope))
          search.submit(hope)
        end"
    hone tune --replay "$bowl" --strategy ./mine.lua --jobs 4 --json >out 2>err
    test "$(json out evaluations)" = 1392
'

check "measuring, one at a time or side by side, keeps the history and costs nothing for a repeat" '
    mine "local best, broken = space:nearest { X = 32, Y = 6, Z = 2, MODE = [[fast]] }, space:nearest { Z = 8 }
        assert(search.best() == nil and #search.known == 0 and search.width == 2 and search.collect() == nil)
        assert(select(2, search.measure(broken)) == [[failed]] and search.tried(broken))
        local times = search.measure_all { best, broken, best }
        assert(times[1] == 1 and times[2] == nil and times[3] == 1)
        assert(search.best() == best and search.progress() == 0.2)
        local slow = space:with(best, [[MODE]], [[slow]])
        search.submit(slow)
        assert(search.pending() == 1 and search.tried(slow) and #search.history == 2)
        local finished, ms = search.collect()
        assert(finished == slow and ms == 1.5 and search.pending() == 0)
        assert(search.history[3].configuration == slow and search.history[1].status == [[failed]])"
    exits 0 hone tune --replay "$bowl" --strategy ./mine.lua --evals 10 --jobs 2 --json
    test "$(json out evaluations)" = 3
'

check "options reach a strategy with the types of their defaults, and a wrong one is named" '
    mine "print(search.option([[n]], 1) + 1, search.option([[on]], true), search.option([[word]], [[]]) == [[07]])
        search.measure(space[1])"
    exits 0 hone tune --replay "$bowl" --strategy ./mine.lua --option n=4,on=No --option word=07
    grep -E "^5.false.true" err
    exits 1 hone tune --replay "$bowl" --strategy ./mine.lua --option n=many
    says err "the option n takes a number"
    exits 1 hone tune --replay "$bowl" --option boldnes=1 --json
    says err "boldness, sample, starts"
    test "$(json out evaluations)" = 0
'

check "an error in a strategy gives its file and line, and keeps what was measured" '
    for fault in "error([[oops]])" "print(space[1].W)" "search.measure { X = 1 }" "search.mesure()" "space[1].X = 2" \
        "search.measure_all(space[1])" "search.model():offer { 3 }" "search.model():suggest()" "space.random()"; do
        mine "search.measure(space[1])
            $fault"
        exits 1 hone tune --replay "$bowl" --strategy ./mine.lua --json --log log.csv
        says err "./mine.lua:3: "
        never_says err traceback
        test "$(json out evaluations) $(wc -l <log.csv)" = "1 2"
    done
'

check "a strategy that measures a plain table is told how to make a configuration of it" '
    mine "search.measure { X = 1 }"
    exits 1 hone tune --replay "$bowl" --strategy ./mine.lua
    says err "space:nearest(values)"
'

check "a strategy cannot outlast its budget, even inside pcall" '
    mine "while true do pcall(search.measure, space:random()) end"
    exits 0 hone tune --replay "$bowl" --strategy ./mine.lua --evals 9 --json
    test "$(json out evaluations)" = 9
    mine "search.measure(space[1]) while true do pcall(function() while true do end end) end"
    exits 0 hone tune --replay "$bowl" --strategy ./mine.lua --time 0.5s
'

check "what was started in time is still counted when the time is up" '
    mine "for i = 1, 3 do search.submit(space[i]) end while true do end"
    exits 0 hone tune --replay "$bowl" --strategy ./mine.lua --jobs 4 --time 2s --json
    test "$(json out evaluations)" = 3
'

check_thoroughly "a strategy that spins without measuring anything new is stopped" '
    for call in "pcall(search.submit, c)" "search.measure(c) search.remeasure(c) search.tried(c)"; do
        mine "local c = space[2] search.submit(c) while true do $call end"
        exits 1 timeout 60 hone tune --replay "$bowl" --strategy ./mine.lua --json
        says err "./mine.lua:2: the strategy has measured nothing new"
        test "$(json out evaluations)" = 1
    done
'

needs device sqlite3

check_thoroughly "on a device a strategy starts from earlier results, unless the start is cold" '
    cp "$top_srcdir"/t/fixtures/rowsum.* .
    mine "print([[sees]], #search.history, #search.known > 0) search.measure_all(space)"
    set -- rowsum.lua --mode order=up --set FAULT=none --strategy ./mine.lua --json
    exits 0 hone tune "$@" --evals 4
    grep -E "^sees.1.true" err
    exits 0 hone tune "$@" --evals 5
    grep -E "^sees.4.true" err
    exits 0 hone tune "$@" --evals 20 --cold --log log.csv
    grep -E "^sees.0.false" err
    test "$(json out evaluations) $(json out resumed) $(wc -l <log.csv)" = "8 0 9"
'

finish
