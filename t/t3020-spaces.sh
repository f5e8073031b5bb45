#!/bin/sh
# Spaces: pruning, moving about in them, and those too large to list.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

cat >"$scratch/fill.cl" <<\EOF
${helpers}
${kernel "fill"}
{
    store(one(), y + get_global_id(0));
}
EOF

# spec CODE: writes fill.lua, where CODE sets `parameters` and `constraints`.
spec() {
    cp "$scratch/fill.cl" .
    cat >fill.lua <<EOF
local parameters, constraints = {}, {}
$1
return {
  sizes = { n = 64 }, arguments = { output(array("y", "n")) }, parameters = parameters, constraints = constraints,
  template = "fill.cl", launch = function(_, s) return { group = { 1 }, groups = { s.n } } end,
  reference = function() return 1 end,
}
EOF
}

# Random constraints, which read different parameters on different paths; and the space by brute force.
cat >"$scratch/random.lua" <<\EOF
local function draw(n)
  seed = seed * 6364136223846793005 + 1442695040888963407
  return (seed >> 33) % n + 1
end
local names = { "A", "B", "C", "D", "E", "F" }
for _, name in ipairs(names) do parameters[name] = table.move({ 1, 2, 3, 4, 5 }, 1, draw(4) + 1, 1, {}) end
for index = 1, draw(6) do
  local a, b, c, modulus = names[draw(6)], names[draw(6)], names[draw(6)], draw(3) + 1
  constraints[index] = function(p) return p[a] == 1 or (p[a] + (p[b] > 2 and p[c] or 0)) % modulus == 0 end
  if draw(3) == 1 then constraints[index] = function(p) return p[a] ~= modulus and (p[a] == 1 or p[b] ~= 2) end end
end
local function visit(p, depth, text)
  local name = names[depth]
  for _, value in ipairs(parameters[name] or {}) do
    visit(merge(p, { [name] = value }), depth + 1, text .. "," .. name .. "=" .. value)
  end
  for _, holds in ipairs(constraints) do
    if name or not holds(p) then return end
  end
  print(text:sub(2))
end
visit({}, 1, "")
EOF

# Twelve parameters of ten values each. One combination in ten thousand meets the constraint.
huge='for i = 1, 12 do parameters["P" .. i] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 } end
constraints[1] = function(p) return p.P1 + p.P2 + p.P3 + p.P9 == 4 end'
export huge

cat >"$scratch/moves.lua" <<\EOF
return function(search)
  local space = search.space
  for _ = 1, 20 do
    local here, around = space:random(), {}
    for _, neighbour in ipairs(space:neighbours(here)) do around[neighbour] = true end
    for axis, parameter in ipairs(space.parameters) do
      assert(parameter.values[space:ranks(here)[axis]] == here[parameter.name])
      for _, value in ipairs(parameter.values) do
        local there = space:with(here, parameter.name, value)
        assert(not there or there[parameter.name] == value and (there == here or around[there]))
        around[there or here] = nil
      end
    end
    assert(next(around) == nil and space:nearest(here) == here)

    local wanted = merge(here, { X = 128, Y = search.random(6, 12) }) -- never valid
    local least = math.huge
    for _, other in ipairs(space) do
      if other.Z == here.Z and other.MODE == here.MODE then
        least = math.min(least, math.log(128 / other.X, 2) + math.abs(wanted.Y - other.Y))
      end
    end
    local nearest = space:nearest(wanted)
    assert(math.log(128 / nearest.X, 2) + math.abs(wanted.Y - nearest.Y) == least)
  end
  search.measure(space[1])
end
EOF

check "pruning loses no valid configuration, and lets no other through" '
    for seed in $(seq 40); do
        spec "local seed = $seed $(cat "$scratch/random.lua")"
        hone space fill.lua >listed 2>expected
        test -s listed
        # The spec runs, and so prints, more than once.
        awk "!seen[\$0]++" expected | diff - listed
    done
'

check "the GEMM space of CLBlast has 116,928 configurations" '
    test "$(hone space "$top_srcdir/t/bench/clblast_gemm.lua" --count)" = 116928
'

check "a few configurations among a million million are listed, wherever the constraints lie" '
    spec "$huge
        for i = 4, 12 do constraints[#constraints + 1] = function(p) return p[ [[P]] .. i] <= 2 end end"
    test "$(hone space fill.lua --count)" = 256
'

# Work in the square of the number of values would exceed the limit on processor time many times over.
check "parameters of 32,768 values are listed, whichever constraint comes first" '
    wide="local N, all = 32768, {} for i = 1, N do all[i] = i end"
    spec "$wide parameters.A = all"
    test "$(ulimit -t 5 && hone space fill.lua --count)" = 32768
    spec "$wide parameters = { A = all, B = all, C = all }
        constraints[1] = function(p) return p.A * p.B * p.C == N end
        for _, name in ipairs { [[C]], [[B]], [[A]] } do table.insert(constraints, function(p) return N % p[name] == 0 end) end"
    test "$(ulimit -t 20 && hone space fill.lua --count)" = 136
'

check "neighbours, with and nearest agree with their definitions" '
    awk -f "$top_srcdir/t/fixtures/bowl.awk" >bowl.csv
    hone tune --replay bowl.csv --strategy "$scratch/moves.lua"
'

needs device sqlite3

check_thoroughly "a space too large to list is sampled evenly and searched" '
    spec "$huge"
    exits 1 hone space fill.lua --count
    says err "too large to list"
    cat >sample.lua <<EOF
return function(search)
  local counts = {}
  for _ = 1, 2000 do
    local c = search.space:random()
    assert(c.P1 + c.P2 + c.P3 + c.P9 == 4)
    counts[c.P7] = (counts[c.P7] or 0) + 1
  end
  for value = 1, 10 do assert(counts[value] > 140 and counts[value] < 260) end
  assert(not search.space.listed)
end
EOF
    hone tune fill.lua --strategy ./sample.lua
    for strategy in bayesian annealing genetic swarm; do
        hone tune fill.lua --strategy $strategy --evals 14 --cold --json >out
        test "$(json out evaluations)" = 14
    done
'

check_thoroughly "a configuration whose plan does not fit the device costs no evaluation" '
    spec "parameters = { A = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }, BIG = { [[nothing]], [[group]], [[memory]] } }"
    sed -i "s/launch = .*/launch = function(p, s) return { group = { p.BIG == [[group]] and 1 << 20 or 1 }, \\
        groups = { s.n }, local_bytes = p.BIG == [[memory]] and 1 << 40 or 0 } end,/" fill.lua
    for strategy in exhaustive ${HONE_THOROUGH:+random bayesian annealing genetic swarm}; do
        exits 0 hone tune fill.lua --strategy $strategy --evals 6 --cold --json
        test "$(json out evaluations) $(json out statuses.ok)" = "6 6"
        says err "left out because they do not fit"
    done
    exits 0 hone tune fill.lua --set BIG=memory --evals 6 --cold --json
    test "$(json out evaluations)" = 1
    says err "do not fit: 10; the first needs 1099511627776 bytes of local memory"
'

finish
