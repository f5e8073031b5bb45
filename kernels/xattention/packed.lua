local cpu = include "common/cpu.lua"
local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

---Vector registers, by their size in bytes: NEON, AVX2 and AVX-512.
local REGISTERS = { [16] = 32, [32] = 16, [64] = 32 }

---@param p table
---@return table
local function derived(p)
  local panel, pitch = p.MV * p.VW, p.D + 16 -- the padding spreads the keys over the sets of the cache
  local numbers = p.PANELS * panel * (2 * p.D + 3) + p.KB * (2 * pitch + panel)
  return merge(layers.derived(), { PITCH = pitch, BLOCK_ROWS = p.PANELS * panel, LOCAL_BYTES = numbers * 4 + 1024 })
end

---Selection takes the first whose needs are met, so the widest vectors and the largest cache come first.
local defaults = {}
for _, each in ipairs {
  { 64, 4, 3, 64, 256 }, { 64, 4, 1, 32, 256 }, { 32, 3, 6, 64, 256 }, { 32, 3, 2, 32, 256 }, { 16, 4, 4, 32, 256 },
  { 32, 2, 1, 8, 128 },
} do
  local vector_bytes, MV, PANELS, KB, D = table.unpack(each)
  defaults[#defaults + 1] = {
    sizes = grid.sizes(512, 64),
    parameters = { VW = vector_bytes // 4, MV = MV, PANELS = PANELS, KB = KB, D = D },
  }
end

return {
  name = "packed",
  description = "for CPUs: vectors run along the queries, and one micro-kernel does both products",
  suits = "cpu",
  parameters = {
    VW = powers(4, 16, 8), -- numbers in a vector
    MV = { 2, 3, 4, default = 3 }, -- the micro-kernel's tile, in vectors of rows
    NR = { 4, 8 }, -- and in keys, or in columns of V
    PANELS = { 1, 2, 3, 4, 6, 8, default = 6 }, -- tiles of rows in a block
    KB = powers(8, 128, 64), -- keys in a block
    D = { 64, 128, 256, default = 256 },
  },
  derived = derived,
  constraints = { function(p) return p.MV * p.NR + p.MV + 1 <= (REGISTERS[p.VW * 4] or 0) end },
  template = "xattention/packed.cl",
  launch = function(p, s)
    return { group = { 1 }, groups = { grid.blocks(s, p.BLOCK_ROWS) }, local_bytes = p.LOCAL_BYTES }
  end,
  needs = function(p, s)
    return grid.needs(p, s, cpu.need_vectors(s, p.VW * 4))
  end,
  defaults = defaults,
}
