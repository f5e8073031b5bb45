local blocks = include "xtrsm/blocks.lua"
local cpu = include "common/cpu.lua"

local BYTES = precision.accumulator.bytes
local WORD_BYTES = BYTES // precision.parts
local LEAST_SHARE = 1 << 18 -- terms; fewer do not pay for waking a core

---Local memory holds the packed triangle, and the unknowns of a strip of right-hand sides.
---@param p table
---@return table
local function derived(p)
  local strip, packed = p.NV * p.VW, p.BLOCK * (p.BLOCK + p.SLAB) // 2
  return { STRIP = strip, PACKED_NUMBERS = packed, LOCAL_BYTES = (packed + p.BLOCK * strip) * BYTES }
end

---First strips that keep both of AVX-512's units busy, and then ones whose sums fit the registers of AVX2. The compiler
---splits vectors that are wider than those.
---@return table[]
local function defaults()
  local narrow = { parameters = { VW = math.min(64 // BYTES, 16), BLOCK = 1024 // math.max(BYTES, 4) } }
  if WORD_BYTES ~= 4 and WORD_BYTES ~= 8 then return { narrow } end
  local VW = 64 // WORD_BYTES
  local wide = precision.parts == 1 and { VW = VW, NV = 32 // VW, BLOCK = 256 } or { VW = VW, BLOCK = 128 }
  return { { parameters = wide }, narrow }
end

return {
  name = "vector",
  description = "for CPUs, and the fallback: a core substitutes in vectors of right-hand sides",
  suits = "cpu",
  parameters = {
    BLOCK = powers(16, 512, 32), -- the order of a diagonal block
    SLAB = powers(2, 8, 4), -- unknowns in registers,
    NV = powers(1, 4), -- each for this many vectors
    VW = powers(2, 16, 16 // WORD_BYTES), -- of this many right-hand sides
  },
  derived = derived,
  constraints = {
    function(p) return p.VW * WORD_BYTES >= 16 and p.VW * WORD_BYTES <= 64 end,
    function(p) return p.SLAB * p.NV >= 4 and p.SLAB * p.NV * precision.parts <= 16 end,
    function(p) return p.LOCAL_BYTES <= 1 << 20 end,
  },
  template = "xtrsm/vector.cl",
  launch = function(p, s)
    local order = min(blocks.order(s), p.BLOCK)
    local worthwhile = ceil_div(order * order * blocks.count(s), LEAST_SHARE)
    local cores = min(s.device.units, ceil_div(blocks.count(s), p.STRIP), worthwhile)
    return blocks.launch(s, p.BLOCK, { group = { 1 }, groups = { cores }, local_bytes = p.LOCAL_BYTES })
  end,
  needs = function(p, s)
    local spills_on_avx2 = p.VW * WORD_BYTES == 64 and p.SLAB * p.STRIP * BYTES >= 512
    return { spills_on_avx2 and cpu.need_vectors(s, 64) or nil }
  end,
  defaults = defaults(),
}
