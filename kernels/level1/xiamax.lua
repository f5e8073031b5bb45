-- result = the index, from 0, of the first largest or smallest element of x. A NaN beats every number.
local reduction = include "common/reduction.lua"
local real = include "common/real.lua"

local is_complex, word = precision.parts > 1, precision.accumulator.word
local LARGEST = precision.can.divide and "INFINITY" or word:upper() .. "_MAX"
local SMALLEST = precision.can.divide and "-INFINITY" or word:upper() .. "_MIN"

---Complex numbers have no order, and are always compared by |re| + |im|.
---@param wanted string
---@param compared string
---@return table
local function routine(wanted, compared)
  local what = compared == "values" and "x[i]" or "|x[i]|"
  return {
    description = ("result = the first i, from 0, at which %s is %s, or is NaN."):format(what, wanted),
    arguments = { "n", "result", "x" },
    call = function() return { wanted = wanted, compared = is_complex and "magnitudes" or compared } end,
  }
end

---@param text string
---@return fun(p: table): string
local function in_mode(text)
  return function(p)
    return (text:gsub("%u%u+", {
      KEY = p.compared == "values" and "x" or "magnitude${W}(x)",
      WORST = p.wanted == "largest" and SMALLEST or LARGEST,
      BEHIND = p.wanted == "largest" and "<=" or ">=",
    }))
  end
end

return reduction {
  description = "the index of a vector's largest or smallest element",
  requires = { "abs" },
  sizes = { n = 1 << 22 },
  modes = { wanted = { "largest", "smallest" }, compared = { "magnitudes", not is_complex and "values" or nil } },
  arguments = { "n", typed(output(vector("result", 1)), "uint"), vector("x", "n") },
  legal = function(s) return at_most(s.n, 1 << 32) end,
  routines = {
    iamax = routine("largest", "magnitudes"), iamin = routine("smallest", "magnitudes"),
    imax = routine("largest", "values"), imin = routine("smallest", "values"),
  },

  -- If no element beats the starting key then all equal it, and index 0 is right.
  state = { key = "real", at = "index" },
  start = in_mode "total.key = WORST;",
  accumulate = in_mode [[
const real${W} key = KEY;
total.at = key BEHIND total.key || total.key != total.key ? total.at : i;
total.key = key BEHIND total.key || total.key != total.key ? total.key : key;]],
  combine = in_mode [[
// Each is 1 where that side is at least as good as the other.
const index${W} old = term.key BEHIND total.key || total.key != total.key ? (index${W})1 : 0;
const index${W} fresh = total.key BEHIND term.key || term.key != term.key ? (index${W})1 : 0;
total.key = fresh > old ? term.key : total.key;
total.at = fresh > old ? term.at : fresh == old ? min(total.at, term.at) : total.at;]],
  finish = "*result = total.at;",

  reference = function(a)
    local best, at
    for i = 0, a.n - 1 do
      local re, im = real.parts(a.x(i))
      local key = a.compared == "values" and re or real.rounded(math.abs(re) + math.abs(im))
      if a.wanted == "smallest" then key = -key end
      if not best or key > best then best, at = key, i end
    end
    return at
  end,
  tolerance = 0,
}
