#!/bin/sh
# Searches that learn from other searches, and what a strategy can ask for.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# space SEED TIME: 1,000 configurations of X, Y and Z, whose time is an expression of x, y, z and `rough`. That is a
# seeded pattern which no model could guess from a few points.
space() {
    awk -v seed="$1" "BEGIN { srand(seed); print \"X,Y,Z,time_ms\"
        for (v = 0; v < 30; v++) bumps[v] = rand()
        for (x = 0; x < 10; x++) for (y = 0; y < 10; y++) for (z = 0; z < 10; z++) {
            rough = 1 + bumps[x] + bumps[10 + y] + bumps[20 + z]
            print x \",\" y \",\" z \",\" $2
        } }"
}

# score EVALUATIONS OPTION...: the default strategy's on here.csv, in thousandths.
score() {
    must hone compare here.csv --strategy bayesian --seeds 4 --evals "$@" --json >scores 2>remarks
    json scores "strategies[0].fractions[0]" | awk '{ printf "%d", 1000 * $1 }'
}

needs sqlite3

check "a like prior leads to the best within a few evaluations, whether it is whole or a sample" '
    for seed in 1 2 3; do
        space $seed "rough" >here.csv
        space $seed "5 * rough * rough + x / 10" >like.csv
        awk "NR == 1 || rand() < 0.2" like.csv >sample.csv
        test "$(score 5 --prior like.csv)" -ge 970
        test "$(score 5 --prior sample.csv)" -gt "$(score 5)"
    done
'

check "a prior that points the wrong way is soon disbelieved, beside a good one too" '
    space 1 "rough" >here.csv
    space 1 "10 - rough" >reversed.csv
    space 1 "3 * rough" >like.csv
    test "$(score 15 --prior reversed.csv)" -ge "$(score 15)"
    test "$(score 8 --prior reversed.csv,like.csv)" -ge 970
'

check "a prior that can tell nothing is left out, with the reason, and changes nothing" '
    space 1 "rough" >here.csv
    space 2 "1 + rand()" >shuffled.csv
    sed "1s/Z/W/" here.csv >other.csv
    sed "1s/.*/A,B,C,time_ms/; 3,\$d" here.csv >foreign.csv
    head -n 5 here.csv >few.csv
    alone=$(score 20)
    test "$(score 20 --prior shuffled.csv,other.csv,foreign.csv,few.csv,./here.csv)" = "$alone"
    says remarks "shuffled.csv is left out: its times do not seem to depend on its parameters"
    says remarks "other.csv is left out: it varies W"
    says remarks "foreign.csv is left out: it has none of the parameters"
    says remarks "few.csv is left out: fewer than 8"
    exits 1 hone tune --replay here.csv --prior missing.csv
    says err missing.csv
    exits 2 hone tune --replay here.csv --prior few.csv --log few.csv
    test "$(wc -l <few.csv)" = 5
'

check "a prior may have values and constant parameters that the space lacks" '
    space 1 "rough" | awk -F , "NR == 1 || \$1 < 7" >here.csv
    space 1 "2 * rough" | sed "1s/^/FIXED,/; 2,\$s/^/4,/" >like.csv
    exits 0 hone tune --replay here.csv --prior like.csv --set Z=3 --evals 2 --json
    test "$(json out fraction)" = 1.0
'

check "a prior may write a switch in another way" '
    space 1 "rough" | awk -F , "NR == 1 || \$1 < 2" >numbers.csv
    sed "s/^0,/false,/; s/^1,/true,/" numbers.csv >words.csv
    for files in "numbers.csv --prior words.csv" "words.csv --prior numbers.csv"; do
        exits 0 hone tune --replay $files --evals 1 --json
        test "$(json out fraction)" = 1.0
    done
'

check "compare gives the spread between seeds" '
    printf "%s\n" X,time_ms 1,1 2,2 >two.csv
    exits 0 hone compare two.csv --strategy random,exhaustive --evals 1 --seeds 40
    grep "^random  *0\.[678].. (0\.2[2345].)" out
    grep "^exhaustive  *1.000 (0.000)" out
'

check "a strategy reads the priors, and hands over to a shipped one with its own options" '
    space 1 "rough" >here.csv
    space 1 "2 * rough" >like.csv
    cat >own.lua <<END
return function(search)
  local points = search.priors[1].points()
  print(search.priors[1].name, #points, points[1].ms < points[2].ms)
  search.estimate(points[1].configuration)
  assert(math.abs(2 * search.remeasure(points[1].configuration) - points[1].ms) < 1e-3)
  search.hand_over(search.option("next", "genetic"), { [search.option("key", "population")] = 5 })
end
END
    exits 0 hone tune --replay here.csv --prior like.csv --strategy ./own.lua --option mutation=0.5 --evals 30 --json
    grep "like.csv.1000.true" err
    test "$(json out evaluations) $(json out fraction)" = "30 1.0"
    exits 1 hone tune --replay here.csv --prior like.csv --strategy ./own.lua --option next=./own.lua
    says err "own.lua:6: hand_over takes one of annealing, bayesian"
    exits 1 hone tune --replay here.csv --prior like.csv --strategy ./own.lua --option key=size
    says err "genetic has no option"
'

needs device sqlite3

check "the log of a tuning does not replace its prior" '
    space 1 "rough" >like.csv
    exits 2 hone tune xaxpy --prior like.csv --log like.csv
    says err "the log would replace like.csv"
'

check "on a device a strategy sees the problem, the device and the points of other problems, and chooses its care" '
    cp "$top_srcdir"/t/fixtures/twice.* .
    sed -i "s/^  parameters = {/& UNUSED = { 1, 2, 3, 4, 5, 6, 7, 8, 9 },/" twice.lua
    cat >own.lua <<END
return function(search)
  local prior = search.priors[1]
  print("sees", search.problem.kernel, search.problem.sizes.n, search.device.type, search.device.units > 0,
    prior and prior.sizes.n, prior and #prior.points())
  search.estimate(search.space:nearest { UNUSED = 2 })
  for _ = 1, 20 do search.remeasure(search.space:nearest { UNUSED = 3 }) end
end
END
    seq 9 | awk "BEGIN { print \"UNUSED,WAY,time_ms\" } { print \$1 \",quick,\" \$1 }" >twice.csv
    hone import twice.csv
    store "UPDATE experiments SET sizes = json_object('\''n'\'', 64)"
    exits 0 hone tune twice.lua --size n=128 --set WAY=quick --strategy ./own.lua --json
    grep "^sees.twice.128.[cg]pu.true.64.9" err
    test "$(json out evaluations)" = 3
    timings="SELECT repetitions FROM results WHERE sizes LIKE '\''%128%'\'' AND json_extract(parameters, '\''\$.UNUSED'\'')"
    test "$(store "$timings = 3")" -gt "$(($(store "$timings = 2") + 8))"
    exits 0 hone tune twice.lua --size n=128 --set WAY=quick --strategy ./own.lua --cold --evals 1 --seed 2
    never_says err "learning from"
'

finish
