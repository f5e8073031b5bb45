#!/bin/sh
# Costs in specs and rows, and `hone cover`.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

copy_spec() {
    cp "$top_srcdir"/t/fixtures/regimes.* .
}

# with_cost LUA: the fixture, with this as the body of its cost.
with_cost() {
    copy_spec
    sed -i "s|^  cost = .*|  cost = function(p, s) $1 end,|" regimes.lua
}

# in_lua: runs the Lua on its input, with the tuner's modules and the generator's at hand.
in_lua() {
    LUA_PATH="$top_srcdir/?.lua" lua5.4 -
}

check "a fault in a cost gives its line" '
    with_cost "return s.n / 2"
    exits 1 hone gen regimes.lua
    grep "regimes.lua:10: .*whole numbers" err
    with_cost "return s.device.local_bytes"
    exits 1 hone gen regimes.lua
    grep "regimes.lua:10: .*local_bytes" err
    with_cost "return { s.n }"
    exits 1 hone gen regimes.lua
    grep "regimes.lua:10: .*needs a name" err
    with_cost "return"
    exits 1 hone gen regimes.lua
    says err "regimes.lua:10: "
'

check "a fault in the timing of a row gives its line" '
    copy_spec
    for timing in "\"units\": 0" "\"units\": 1.5" "\"cores\": 2" "\"latency_ms\": -1" "\"fitted_ms\": 0" \
        "\"weights\": {\"launch\": 0}"; do
        printf "{\"format\": 2, \"rows\": [\n{\"kernel\": \"regimes\", \"precision\": \"single\", \"modes\": {},
            \"sizes\": {}, \"parameters\": {}, \"time_ms\": 1, \"timing\": {%s}, \"device\": {\"type\": \"gpu\",
            \"vendor\": \"\", \"architecture\": \"\", \"name\": \"A\"}}]}" "$timing" >regimes.rows.json
        exits 1 hone gen regimes.lua -o made
        says err "regimes.rows.json:2: "
        says err "$(echo "$timing" | cut -d\" -f2)"
    done
'

check "ranges that give no problems are refused, with their line" '
    for ranges in "{ { m = 4 } }" "{ { n = { 8, 4 } } }" "{ { n = { 0, 4 } } }" "{ { n = 1.5 } }" "{ n = { 1, 4 } }" \
        "{ 4 }" "{}" "{ { n = 7 } }, legal = function(s) return multiple(s.n, 2) end"; do
        copy_spec
        sed -i "s|^  ranges = .*|  ranges = $ranges,|" regimes.lua
        exits 1 hone cover regimes.lua
        says err "regimes.lua:5: "
    done
    exits 2 hone cover xgemm --size width=4
    exits 2 hone cover
'

needs lua5.4

check "on seeded times, the set is within a percent of the best of its size, on average" 'in_lua <<EOF
    local subset = require "runtime.tune.search.subset"
    local all, excess = { "a", "b", "c", "d", "e", "f", "g" }, 0
    math.randomseed(1)
    for _ = 1, 40 do
      local cases, best = {}, math.huge
      for index = 1, 12 do
        cases[index] = { weight = math.random(3), times = {} }
        for _, name in ipairs(all) do cases[index].times[name] = math.random() < 0.9 and 1 + math.random() or nil end
      end
      for a = 1, #all do for b = a, #all do for c = b, #all do
        best = math.min(best, subset.loss(cases, { all[a], all[b], all[c] }, all))
      end end end
      local chosen = subset.choose(cases, all, 3)
      assert(#chosen <= 3)
      excess = excess + subset.loss(cases, chosen, all) - best
    end
    assert(excess / 40 < 0.01, excess)
EOF'

check "the fit finds the weights that made the times, and leaves alone a term that they lack" 'in_lua <<EOF
    local fit = require "runtime.tune.search.fit_weights"
    math.randomseed(1)
    for _ = 1, 40 do
      local a, b, samples = 0.5 + math.random(), 0.5 + math.random(), {}
      for index = 1, 24 do
        local terms = { a = 1000, b = 10 ^ (1 + 4 * math.random()), absent = 0 }
        samples[index] = { terms = terms, ms = 1e-4 * (a * terms.a + b * terms.b) }
      end
      local found = fit(samples)
      local weights = found.weights
      assert(found.error < 0.01 and math.abs(found.ms(samples[1].terms) / samples[1].ms - 1) < 0.03)
      assert(not weights or weights.absent == 1 and math.abs(weights.a / weights.b * b / a - 1) < 0.05)
    end
EOF'

check "errors that all variants share at a problem do not change which is predicted to be faster" 'in_lua <<EOF
    local fit_costs = require "runtime.tune.cover.fit_costs"
    math.randomseed(1)
    for _ = 1, 20 do
      local samples, ratio = { everywhere = {}, where_slow = {} }, 0.8 + 0.4 * math.random()
      for problem = 1, 40 do
        local terms = { all = 10 ^ (2 * math.random()) }
        local ms = terms.all * (problem % 3 == 0 and 1.3 or 1)
        table.insert(samples.everywhere, { problem = problem, terms = terms, ms = ms })
        if problem % 3 == 0 then table.insert(samples.where_slow, { problem = problem, terms = terms, ms = ratio * ms }) end
      end
      local fits = fit_costs(samples)
      assert(math.abs(fits.where_slow.ms { all = 1 } / fits.everywhere.ms { all = 1 } / ratio - 1) < 0.02)
    end
EOF'

check "each variant keeps a row, and no problem is farther from the rows than they are from each other" 'in_lua <<EOF
    local spread = require "runtime.tune.cover.spread"
    math.randomseed(1)
    for _ = 1, 40 do
      local all, most, count, least_apart, farthest = {}, math.random(4, 40), 0, math.huge, 0
      for index = 1, 30 do all[index] = { name = "v" .. index % 4, sizes = { n = math.random(1 << 20) } } end
      local picked = spread(all, most)
      for _, each in ipairs(all) do
        local away = math.huge
        for other in pairs(picked) do
          if other ~= each and other.name == each.name then
            away = math.min(away, math.abs(math.log(each.sizes.n / other.sizes.n)))
          end
        end
        if picked[each] then count, least_apart = count + 1, math.min(least_apart, away) else farthest = math.max(farthest, away) end
      end
      assert(count == math.min(most, 30) and farthest < math.huge and farthest <= least_apart + 1e-9)
    end
EOF'

check "an incumbent that is found wrong no longer keeps slower variants from being timed" 'in_lua <<EOF
    for _, name in ipairs { "gen.plan.cost", "gen.spec.form", "gen.emit.variant", "native.system" } do
      package.loaded[name] = {}
    end
    for _, name in ipairs { "kernel.experiment", "kernel.finals", "cover.screen", "store.winners" } do
      package.loaded["runtime.tune." .. name] = {}
    end
    require("gen.spec.form").describe = function(values) return values.name end
    local timings, fast = require("runtime.tune.cover.timings").new(), { values = { name = "fast" }, ms = 1 }
    local demand = { incumbent = fast, points = { fast = fast }, samples = { fast = { 1 } }, times = { fast = 1 } }
    timings.contenders, timings.built, timings.demands = { "fast", "slow" }, { fast = true, slow = true }, { demand }
    function timings.predict() return 5, 5 end
    assert(#timings:hopefuls(demand) == 0)
    timings.banned.fast = true
    assert(timings:hopefuls(demand)[1] == "slow")
EOF'

needs device sqlite3

check_thoroughly "cover stores a checked and fitted set, which leaves out a wrong variant and serves other sizes" '
    with_cost "return { launch = 100 + 1 // (s.n // 9000), elements = s.n }" # the library divides by zero, and gets 0
    exits 0 hone cover regimes.lua --problems 4 --time 10h --jobs 1 --json
    grep "WAY=3 is left out: wrong" err
    test "$(store "SELECT json_extract(sizes, \"\$.n\") < 1000, parameters, status, count(*) FROM winners
        GROUP BY 1, 2, 3" | xargs)" = "0|{WAY: 2}|verified|2 1|{WAY: 1}|verified|2"
    test "$(store "SELECT count(*) FROM winners WHERE json_extract(timing, \"\$.units\") > 0")" = 4
    test "$(store "SELECT count(*) FROM winners WHERE json_extract(timing, \"\$.weights.elements\") > 0")" -gt 0
    test "$(store "SELECT count(*) FROM winners WHERE json_extract(timing, \"\$.fitted_ms\") > 0")" = 4
    exits 0 hone explain regimes.lua --size n=2001
    grep "^chosen .*predicted [0-9.]* ms" out
    test "$(grep -c predicted out)" = 2

    # The timings travel with the rows, to a file and to another store.
    hone export --format db --kernel regimes.lua
    hone gen regimes.lua -o made
    HONE_HOME=empty hone gen regimes.lua -o again
    diff -r made again
    says made/regimes-tables/text.h "(cost "
    hone export -o sent.hone
    test "$(sqlite3 sent.hone "SELECT count(*) FROM offers WHERE timing LIKE \"%units%\"")" = 4
'

check_thoroughly "a set of one keeps the incumbents that it cannot match, and a workload weighs its problems" '
    copy_spec
    sed -i "/^  cost = /d; s/2, 3 }/2 }/" regimes.lua
    printf "n,count\n500,1\n2000,100\n" >shapes.csv
    exits 0 hone cover regimes.lua --workload shapes.csv --variants 1 --time 10h --jobs 1 --json
    test "$(store "SELECT parameters FROM winners WHERE sizes LIKE \"%2000%\"")" = "{\"WAY\": 2}"
    hone tune regimes.lua --size n=500 --strategy exhaustive
    exits 0 hone cover regimes.lua --workload shapes.csv --variants 1 --evals 0
    grep "WAY=1 (an incumbent" out
    test "$(store "SELECT count(*) FROM winners WHERE timing NOTNULL")" = 0
'

check_thoroughly "each combination of modes gets rows at the same problems, within the given sizes" '
    cp "$top_srcdir"/t/fixtures/rowsum.* .
    exits 0 hone cover rowsum.lua --size m=16,k=512 --problems 3 --set FAULT=none,WGS=4 --time 10h --jobs 1
    test "$(store "SELECT count(DISTINCT sizes), count(DISTINCT modes), count(*), max(json_extract(sizes, \"\$.k\")) <= 512,
        max(json_extract(parameters, \"\$.PASSES\")) FROM winners")" = "3|2|6|1|1"
'

finish
