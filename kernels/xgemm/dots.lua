local parts, bytes = precision.parts, precision.accumulator.bytes
local word_bytes = bytes // parts

local REGISTERS, AVX512_REGISTERS = 16, 32
local LEAST_SHARE = 1 << 17 -- elements of X; fewer do not pay for waking a core

---The large operand, X, is A, or with SWAP=1 it is B. The thin one is Y.
---@param p table
---@return boolean x
---@return boolean y
local function lie_along_k(p)
  local a, b = p.transa ~= "N", p.transb == "N"
  if p.SWAP == 1 then return b, a end
  return a, b
end

---@param p table
---@return string x
---@return string y
local function sides(p)
  if p.SWAP == 1 then return "n", "m" end
  return "m", "n"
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
  return s[select(2, sides(p))] * round_up(s.k, p.VW)
end

---@param p table
---@param s table
---@return table step
local function launch(p, s)
  local shares = min(4 * s.device.units, ceil_div(s[sides(p)] * s.k, LEAST_SHARE))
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
  local most, thin = p.NR == 1 and 1 or 3 * p.NR // parts, select(2, sides(p))
  local list = { need(at_most(s[thin], most), ("%s of at most %d"):format(thin, most)) }
  if registers(p) > REGISTERS then
    list[#list + 1] = need(at_most(64, s.device.vector_bytes), "vectors of 64 bytes")
  end
  if p.COPIES_Y then
    local fits = at_most(copied_numbers(p, s), s.device.local_bytes // (2 * bytes))
    list[#list + 1] = need(fits, "a thin operand that fits half of the local memory")
  end
  return list
end

---@param swap integer
---@param tile table
---@return table default
local function for_thin(swap, tile)
  return {
    sizes = swap == 1 and { m = 8, n = 1024, k = 1024 } or { m = 1024, n = 8, k = 1024 },
    where = function(p) return (lie_along_k(merge(p, { SWAP = swap }))) end,
    parameters = merge(tile, { SWAP = swap }),
  }
end

local AVX512, NARROWER = { VW = 64 // word_bytes, MR = 8 // parts, NR = 3 }, { MR = 4 // parts, NR = 2 }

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
  derived = function(p) return { COPIES_Y = not select(2, lie_along_k(p)) } end,
  constraints = {
    function(p) return (lie_along_k(p)) end,
    function(p) return p.MR * p.NR * parts >= 4 end,
    function(p) return registers(p) <= (p.VW * word_bytes == 64 and AVX512_REGISTERS or REGISTERS) end,
  },
  template = "xgemm/dots.cl",
  launch = launch,
  needs = needs,
  defaults = {
    -- For extensions, which cannot give a single column to xgemv as xgemm does.
    { sizes = { m = 2048, n = 1, k = 2048 }, where = function(p) return p.transa ~= "N" and p.transb == "N" end },
    for_thin(0, AVX512), for_thin(0, NARROWER), for_thin(1, AVX512), for_thin(1, NARROWER),
  },
}
