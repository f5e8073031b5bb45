local hopper = include "common/hopper.lua"
local k_major = include "xgemm/k_major.lua"
local tiles = include "xgemm/tiles.lua"
local wgmma_time = include "xgemm/wgmma-time.lua"

---PTX's types for the sums and the two factors, by the number format of those.
local TYPES = {
  half = "f32.f16.f16", bfloat16 = "f32.bf16.bf16", tf32 = "f32.tf32.tf32", e4m3 = "f32.e4m3.e4m3",
  e5m2 = "f32.e5m2.e5m2", char = "s32.s8.s8",
}

local shapes = instructions()
local format = shapes[1] and precision.parts == 1 and shapes[shapes[1]].factor.name
if not TYPES[format] or precision.output.bytes > 4 then return false end

local BYTES, DEPTH = precision.input.bytes, wgmma_time.DEPTH
local READS_ANY_LAYOUT = BYTES == 2 -- other factors must be k-major
local HAS_SHORT_SUMS = format == "e4m3" or format == "e5m2" -- and so a second set of accumulators
local LOCAL_BYTES = 224 << 10 -- for stages and buffers. 3 KiB more align those, and hold the lesser arrays.
local SCRATCH_BYTES = 64 << 20

---A quarter of a compute unit has 512 registers for each lane. At first its warps share them equally.
---@param p table
---@return integer
local function equal_share(p)
  return 512 // (p.TEAMS * p.NWG // 64 + 1) // 8 * 8
end

---@param p table
---@param least integer that a team's work-items need
---@return integer registers that those get
---@return integer? left to the TMA's warpgroup, if that gives up the rest of its share
local function registers(p, least)
  if least + 16 <= equal_share(p) then return equal_share(p) end
  local warpgroups = p.TEAMS * p.NWG // 64
  local left = warpgroups == 2 and 40 or 32
  return (equal_share(p) * (warpgroups + 1) - left) // warpgroups // 8 * 8, left
end

---@param p table
---@return table
local function derived(p)
  local column_bytes, a_k_major = p.MWG * precision.output.bytes, not READS_ANY_LAYOUT or p.transa ~= "N"
  local chunk_bytes = column_bytes % 128 == 0 and 128 or 64
  local stage, buffer = (p.MWG + p.NWG) * 128, p.TEAMS * p.NWG * chunk_bytes -- the latter has one for each warp
  local stages = math.min(p.STAGES, (LOCAL_BYTES - buffer) // stage)
  local buffers = math.min((LOCAL_BYTES - stages * stage) // buffer, column_bytes // chunk_bytes)
  local parts = HAS_SHORT_SUMS and p.MWG > 128 and 2 or 1 -- of a warpgroup's tile, each with instructions of its own
  local least = p.MWG // 2 + (HAS_SHORT_SUMS and p.MWG // 2 // parts or 0) + 32
  local given, left = registers(p, least)
  return {
    TYPES = TYPES[format], PARTS = parts, A_K_MAJOR = a_k_major, B_K_MAJOR = not READS_ANY_LAYOUT or p.transb == "N",
    A_COLUMN_BYTES = (a_k_major or p.MWG % 64 == 0) and 128 or 64, CHUNK_BYTES = chunk_bytes,
    RING_STAGES = stages, BUFFERS = buffers, LOCAL_BYTES = stages * stage + buffers * buffer + 3072,
    ITEMS = 2 * p.TEAMS * p.NWG + (left and 128 or 64), -- the teams, a warp that drives the TMA, and a spare one
    SPARE_REGISTERS = given - least,
    TEAM_REGISTERS = left and given or false, TMA_REGISTERS = left or false,
  }
end

---@param s table
---@return table problem `s`, with transposed copies in place of any operands that the instruction cannot read
---@return table steps that make those
---@return hone.Expression elements in them
local function readable(s)
  if READS_ANY_LAYOUT then return s, {}, 0 end
  return k_major.copies(s)
end

---@param p table
---@param s table
---@return table<string, hone.Expression> lds of the aligned copies of A and B, or 0 for an operand that gets none
---@return hone.Expression elements in those
local function aligned_copies(p, s)
  local lds, elements = {}, 0
  for name, stored in sorted(tiles.stored(s)) do
    lds[name] = choose(wgmma_time.is_copied(p, s, name), round_up(stored.rows, DEPTH), 0)
    elements = elements + lds[name] * stored.columns
  end
  return lds, elements * s.batch
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local problem, transpositions = readable(s)
  local units, lds, copied = s.device.units, aligned_copies(p, problem)
  local partial_bytes = p.SPLITK * p.MWG * p.NWG * precision.accumulator.bytes
  local space = scratch(typed(array("space", (5 * hopper.MAP_BYTES + partial_bytes) * units + copied * BYTES), "uchar"))
  local product = {
    kernel = "xgemm_wgmma",
    group = { p.ITEMS, 1 },
    groups = { wgmma_time.slices(p, s), min(tiles.count(p, s) * s.batch, units) },
    local_bytes = p.LOCAL_BYTES,
    arguments = {
      "m", "n", "k", "batch", "alpha", { A = problem.A }, { A_copy_ld = lds.A }, { B = problem.B },
      { B_copy_ld = lds.B }, "beta", "C", space, counters("counters", 64 + 8 * units),
    },
  }
  return { transpositions, product }
end

---@param p table
---@param s table
---@return table[]
local function needs(p, s)
  local list = READS_ANY_LAYOUT and tiles.needs(p, s) or k_major.needs(p, s)
  local _, copied = aligned_copies(p, (readable(s)))
  local is_small = less((s.m + s.n + 2 * DEPTH) * (s.k + DEPTH) * s.batch, SCRATCH_BYTES // BYTES) -- quicker to test
  local most = min(max(2 * (s.m + s.n) * s.k * s.batch, SCRATCH_BYTES // BYTES), (1 << 35) // BYTES)
  table.insert(list, 1, hopper.need(s))
  table.insert(list, need(choose(is_small, 1, at_most(copied, most)),
    "aligned copies of at most twice the size of its operands, and 2^35 bytes"))
  table.insert(list, need(less(max(s.A.ld, s.B.ld, s.A.stride, s.B.stride), (1 << 40) // BYTES),
    "strides below 2^40 bytes"))
  return list
end

---The usual configuration, and then those from which searches and covers start: MWG, NWG, STAGES and TEAMS.
---@return table[]
local function defaults()
  local list, starts = { { sizes = tiles.LARGE, parameters = { SPLITK = 1 } } }, { { 64, 64, 12 }, { 128, 128, 6 } }
  for _, each in ipairs(READS_ANY_LAYOUT and {
    { 32, 64, 12 }, { 96, 64, 8 }, { 128, 64, 8 }, { 64, 128, 8 }, { 96, 128, 6 }, { 160, 128, 5 }, { 192, 128, 4 },
    { 64, 192, 6 }, { 96, 192, 5 }, { 128, 192, 4 },
    { 128, 128, 4, 2 }, { 192, 64, 5, 2 }, { 256, 64, 3, 2 }, { 128, 64, 6, 3 }, { 128, 64, 4, 4 },
  } or not HAS_SHORT_SUMS and { { 128, 256, 4 } } or {}) do
    starts[#starts + 1] = each
  end
  for _, each in ipairs(starts) do
    local parameters = { MWG = each[1], NWG = each[2], STAGES = each[3], TEAMS = each[4], SPLITK = each[4] and 0 or 1 }
    list[#list + 1] = { sizes = tiles.LARGE, parameters = parameters, untried = true }
  end
  return list
end

return {
  name = "wgmma",
  description = "NVIDIA Hopper's tensor cores, fed by its tensor memory accelerator (TMA)",
  suits = "gpu",
  parameters = {
    MWG = { 32, 64, 96, 128, 160, 192, 224, 256, default = 256 }, -- a team's tile of C
    NWG = { 64, 128, 192, 256, default = 128 },
    STAGES = { 3, 4, 5, 6, 8, 12, default = 4 },
    TEAMS = { 1, 2, 3, 4 }, -- that take turns with the tensor cores
    SPLITK = { 0, 1 },
  },
  derived = derived,
  constraints = {
    function(p) return p.TEAMS * p.NWG <= 256 and (p.TEAMS == 1 or p.SPLITK == 0) end,
    function(p) return p.MWG * precision.output.bytes % 64 == 0 end,
    function(p) return p.STAGES * (p.MWG + p.NWG) * 128 <= LOCAL_BYTES end,
    function(p) return p.SPARE_REGISTERS >= 0 end,
    function(p) return p.MWG // 2 // p.PARTS + 26 <= equal_share(p) end, -- the assembler's rule for one instruction
  },
  template = "xgemm/wgmma.cl",
  edits = hopper.EDITS,
  needs = needs,
  launch = launch,
  cost = function(p, s)
    local problem, _, transposed = readable(s)
    return wgmma_time.cost(p, problem, transposed)
  end,
  defaults = defaults(),
}
