-- The form of xtrmm for CPUs, which walks the triangle and moves B as xtrsm's does.
local blocks = include "xtrsm/blocks.lua"
local cpu = include "common/cpu.lua"

local BYTES = precision.accumulator.bytes
local WORD_BYTES = BYTES // precision.parts
local SLAB = 6 -- rows of sums in registers
local LEAST_SHARE = 1 << 18 -- terms; fewer do not pay for waking a core
local SCRATCH_BYTES = 64 << 20

---Each product that adds to B rounds it again, so there can be several only if B is as wide as the sums.
local CAN_ADD = precision.output.word == precision.accumulator.word

---Local memory holds a packed block of A, in whole slabs.
---@param p table
---@return table
local function derived(p)
  local height = -(-p.BLOCK // SLAB) * SLAB
  return { SLAB = SLAB, STRIP = p.NV * p.VW, HEIGHT = height, LOCAL_BYTES = height * height * BYTES }
end

---What a strip takes of scratch space: the sums of a block, and a copy of its rows of B.
---@param p table
---@param order hone.Expression
---@return hone.Expression numbers
local function strip_numbers(p, order)
  return (p.HEIGHT + order + SLAB) * p.STRIP
end

---Whether one launch takes the whole triangle. Each core packs all of it, and so must have many strips to use it on.
---@param p table
---@param s table
---@return hone.Expression
local function is_whole(p, s)
  local order, count = blocks.order(s), blocks.count(s)
  local allowed = max(order * (order + count) * precision.output.bytes, SCRATCH_BYTES)
  local is_modest = at_most(ceil_div(count, p.STRIP) * strip_numbers(p, order) * BYTES, allowed)
  return any(at_most(order, p.BLOCK), all(at_most(p.BLOCK // 2 * s.device.units, count), is_modest))
end

---Otherwise the kernel takes the diagonal blocks, and GEMM the rest. With one block, a core's strips share a place.
---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local size, count = choose(is_whole(p, s), blocks.order(s), p.BLOCK), blocks.count(s)
  local strips = ceil_div(count, p.STRIP)
  local cores = min(s.device.units, strips, ceil_div(size * size * count, LEAST_SHARE))
  local each = strip_numbers(p, size)
  local copies = scratch(array("copies", choose(less(p.BLOCK, size), strips, cores) * each))
  return blocks.launch_product(s, size, {
    group = { 1 }, groups = { cores }, local_bytes = p.LOCAL_BYTES, arguments = { copies, { strip_numbers = each } },
  })
end

local DEFAULT = { VW = math.min(64 // BYTES, 16), BLOCK = 1024 // math.max(BYTES, 4) }

return {
  name = "vector",
  description = "for CPUs: a core multiplies strips of B, with one column in each lane of its vectors",
  suits = "cpu",
  parameters = {
    BLOCK = powers(16, 512, 32), -- the side of a block of A
    NV = powers(1, 4), -- vectors across a strip,
    VW = powers(16 // WORD_BYTES, math.min(64 // WORD_BYTES, 16)), -- each of this many numbers
  },
  derived = derived,
  constraints = {
    function(p) return p.NV * precision.parts <= 4 and p.LOCAL_BYTES <= 1 << 20 end,
  },
  template = "xtrsm/product.cl",
  launch = launch,
  needs = function(p, s)
    return {
      cpu.need_vectors(s, p.STRIP * BYTES > 64 and 64 or 16),
      not CAN_ADD and need(is_whole(p, s), "a B that is wide enough for one launch") or nil,
    }
  end,
  -- The compiler splits vectors that are wider than the registers.
  defaults = {
    { parameters = merge(DEFAULT, { VW = math.min(64 // WORD_BYTES, 16), NV = math.max(2 // precision.parts, 1) }) },
    { parameters = DEFAULT },
    BYTES <= 4 and { parameters = merge(DEFAULT, { BLOCK = 128 }) } or nil, -- for 256 KiB of local memory
  },
}
