local parts = precision.parts
local word_bytes = precision.accumulator.bytes // parts

local REGISTERS = 16
local LEAST_SHARE = 1 << 17 -- elements of A; fewer do not pay for waking a core

---@param p table
---@return boolean
local function lies_along_k(p)
  return p.transa ~= "N" and p.transb == "N"
end

return {
  name = "dots",
  description = "for CPUs, and a C of few columns: dot products of operands that lie along k, with nothing packed",
  suits = "cpu",
  parameters = {
    VW = powers(16 // word_bytes, math.min(64 // word_bytes, 16), math.min(32 // word_bytes, 16)), -- terms in a vector
    MR = { 1, 2, 3, 4, 8, default = 8 // parts }, -- a tile of C, each of whose elements has a vector of sums
    NR = { 1, 2, 3, 4 },
  },
  constraints = {
    lies_along_k,
    function(p) return p.MR * p.NR * parts >= 4 end,
    function(p) return (p.MR * p.NR + math.min(p.MR, p.NR) + 1) * parts <= REGISTERS end,
  },
  template = "xgemm/dots.cl",
  launch = function(_, s)
    local shares = min(4 * s.device.units, ceil_div(s.m * s.k, LEAST_SHARE))
    return { kernel = "xgemm_dots", group = { 1, 1 }, groups = { shares, s.batch } }
  end,
  -- With more columns, the form `packed` can fill its vectors along n.
  needs = function(p, s)
    local most = p.NR == 1 and 1 or 3 * p.NR
    return { need(at_most(s.n, most), ("n of at most %d"):format(most)) }
  end,
  defaults = {
    -- For extensions, which cannot give a single column to xgemv as xgemm does.
    { sizes = { m = 2048, n = 1, k = 2048 }, where = lies_along_k },
    { sizes = { m = 1024, n = 6, k = 1024 }, where = lies_along_k, parameters = { MR = 4 // parts, NR = 2 } },
  },
}
