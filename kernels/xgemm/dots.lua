local cpu = include "common/cpu.lua"
local tiles = include "xgemm/tiles.lua"

local parts, bytes = precision.parts, precision.accumulator.bytes
local word_bytes = bytes // parts

local REGISTERS, AVX512_REGISTERS = 16, 32
local LEAST_SHARE = 1 << 17 -- elements of X; fewer do not pay for waking a core

---The large operand, X, is A, or with SWAP=1 it is B. The thin one is Y.
local X_SIDE, Y_SIDE = { [0] = "m", "n" }, { [0] = "n", "m" }

---@param modes table
---@param side string m for A, and n for B
---@return boolean
local function lies_along_k(modes, side)
  return side == "m" and modes.transa ~= "N" or side == "n" and modes.transb == "N"
end

---@param p table
---@return integer
local function registers(p)
  return (p.MR * p.NR + math.min(p.MR, p.NR) + 1) * parts
end

---@param p table
---@param s table
---@return hone.Expression
local function copied_numbers(p, s)
  return s[Y_SIDE[p.SWAP]] * round_up(s.k, p.VW)
end

---@param p table
---@param s table
---@return table step
local function launch(p, s)
  local shares = min(4 * s.device.units, ceil_div(s[X_SIDE[p.SWAP]] * s.k, LEAST_SHARE))
  return {
    kernel = "xgemm_dots", group = { 1, 1 }, groups = { shares, s.batch },
    arguments = p.COPIES_Y and {
      "m", "n", "k", "batch", "alpha", { A = s.A }, { B = s.B }, "beta", "C",
      local_memory(array("copy", copied_numbers(p, s))),
    } or nil,
  }
end

---With a wider Y, the form `packed` can fill its vectors across it.
---@param p table
---@param s table
---@return hone.Expression[]
local function needs(p, s)
  local most, thin = p.NR == 1 and 1 or math.max(3, p.NR) * p.NR // parts, Y_SIDE[p.SWAP]
  local list = { need(at_most(s[thin], most), ("%s of at most %d"):format(thin, most)) }
  if registers(p) > REGISTERS then
    list[#list + 1] = cpu.need_vectors(s, 64)
  end
  if p.COPIES_Y then
    local fits = at_most(copied_numbers(p, s), s.device.local_bytes // (2 * bytes))
    list[#list + 1] = need(fits, "a thin operand that fits half of the local memory")
  end
  return list
end

local defaults = {
  -- For extensions, which cannot give a single column to xgemv as xgemm does.
  {
    sizes = { m = 2048, n = 1, k = 2048 },
    where = function(p) return lies_along_k(p, "m") and lies_along_k(p, "n") end,
  },
}

---@param swap integer
---@param sizes table
---@param tile table
local function add_default(swap, sizes, tile)
  local function where(p) return lies_along_k(p, X_SIDE[swap]) end
  table.insert(defaults, { sizes = sizes, where = where, parameters = merge(tile, { SWAP = swap }) })
end

local AVX512, NARROWER = { VW = 64 // word_bytes, MR = 8 // parts, NR = 3 }, { MR = 4 // parts, NR = 2 }

for swap = 0, 1 do
  for _, sizes in ipairs { tiles.thin_problem(Y_SIDE[swap], 8), tiles.DEEP } do
    add_default(swap, sizes, AVX512)
    add_default(swap, sizes, NARROWER)
  end
  -- A dozen columns do not fill a vector of 16 sums, so the form `packed` is slower there too.
  if bytes == 4 then add_default(swap, tiles.thin_problem(Y_SIDE[swap], 12), { VW = 16, MR = 4, NR = 4 }) end
end

return {
  name = "dots",
  description = "for CPUs, and a C of few rows or columns: dot products with a large operand that lies along k",
  suits = "cpu",
  parameters = {
    VW = powers(16 // word_bytes, math.min(64 // word_bytes, 16), math.min(32 // word_bytes, 16)), -- terms in a vector
    MR = { 1, 2, 3, 4, 8, default = 8 // parts }, -- a tile of dot products, in rows of X
    NR = { 1, 2, 3, 4 }, -- and in columns of Y
    SWAP = { 0, 1 }, -- X is B, and Y is A
  },
  derived = function(p) return { COPIES_Y = not lies_along_k(p, Y_SIDE[p.SWAP]) } end,
  constraints = {
    function(p) return lies_along_k(p, X_SIDE[p.SWAP]) end,
    function(p) return p.MR * p.NR * parts >= 4 end,
    function(p) return registers(p) <= (p.VW * word_bytes == 64 and AVX512_REGISTERS or REGISTERS) end,
  },
  template = "xgemm/dots.cl",
  launch = launch,
  needs = needs,
  defaults = defaults,
}
