-- Where the time of the form dmma goes: how it splits k, and its cost. The figures are for one compute unit of an H100.
local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"

local dmma_time = {}

local BYTES = precision.input.bytes
local MULTIPLY_RATE = 250 -- multiply-adds in a nanosecond
local LOAD_RATE, SLICE_RATE, CACHE_RATE, MEMORY_RATE = 40, 60, 107, 26 -- bytes in a nanosecond
local LAUNCH, START, ARRIVAL, LEAST_SPLIT = 4300, 680, 1110, 4000 -- nanoseconds
local CACHED_BYTES, UNCACHED_BYTES = 220 << 10, 290 << 10 -- operands that stay in the cache between calls, and do not
local LOCAL_BYTES, REGISTERS = 227 << 10, 64 << 10

---The tiles that do not make a whole wave over the compute units are cut into slices of k: into one more wave, or if
---they are the only tiles into SPLITK waves. The work-group that ends last adds up a tile's slices one after another,
---so their best number goes with the square root of k.
---@param p table
---@param s table
---@return hone.Expression whole tiles
---@return hone.Expression cut tiles
---@return hone.Expression slices of each
function dmma_time.split(p, s)
  local count, units = tiles.count(p, s) * s.batch, s.device.units
  if p.SPLITK == 0 then return count, 0, 1 end
  local term = math.max(cost.multiply_adds(p, 1) / MULTIPLY_RATE, (p.MWG + p.NWG) * BYTES / LOAD_RATE)
  local best = floor_sqrt(s.k // math.ceil(p.MWG * p.NWG * BYTES / SLICE_RATE / term))
  local most = choose(less(s.k, math.ceil(LEAST_SPLIT / term)), 1, min(best, s.k // p.KWG))
  local wanted = p.SPLITK == 1 and units or choose(less(count, units), p.SPLITK * units, units)
  return count // units * units, count % units, max(min(wanted // (count % units), most), 1)
end

---@param p table
---@return integer work-groups that a compute unit has room for
local function residents(p)
  local registers = p.ACCUMULATORS <= 16 and 128 or p.ACCUMULATORS <= 32 and 168 or 256
  return math.max(math.min(LOCAL_BYTES // (p.LOCAL_NUMBERS * BYTES + 1024), REGISTERS // (registers * p.ITEMS)), 1)
end

---@param buffer hone.Buffer
---@param lines hone.Expression
---@return hone.Expression lines if they are copied an element at a time, and else 0
local function if_unaligned(buffer, lines)
  return unless(buffer:aligned(32 // BYTES)) * lines
end

---The busiest compute unit takes its work-groups in rounds of as many as it has room for. The others of a round hide
---part of what one waits for. Traffic through the cache matters more as it nears the time of all else.
---@param p table
---@param s table
---@return table<string, hone.Expression> terms
function dmma_time.cost(p, s)
  local whole, cut, slices = dmma_time.split(p, s)
  local units, stages, tile_bytes = s.device.units, ceil_div(s.k, p.KWG), p.MWG * p.NWG * BYTES
  local whole_waves, cut_waves = ceil_div(whole, units), ceil_div(cut * slices, units)
  local slice_stages = ceil_div(stages, slices)
  local steps, step = whole_waves * stages + cut_waves * slice_stages, cost.multiply_adds(p, p.KWG) // MULTIPLY_RATE
  local rounds = ceil_div(whole_waves + cut_waves, residents(p))
  local whole_rounds = ceil_div(whole_waves, residents(p))
  local serial_steps = whole_rounds * stages + (rounds - whole_rounds) * slice_stages
  -- With room for two, a compute unit now and then gets two of a single wave of tiles, and another only slices. That
  -- is too rare for a fit to show, so the risk has no term of its own.
  local may_crowd = residents(p) > 1 and all(equal(whole, units), less(0, cut)) or 0
  local terms = {
    launch = LAUNCH,
    arithmetic = steps * step + may_crowd * (stages - slice_stages) * step * 3 // 10,
    unaligned = steps * (if_unaligned(s.A, p.MWG) + if_unaligned(s.B, p.NWG)) * (p.KWG * BYTES) // 300,
    stalls = serial_steps * (85 + step // 60),
    tiles = (whole_waves + cut_waves) * (390 + tile_bytes * p.KWARPS // 350),
    slices = less(1, slices) * (ARRIVAL + slices * (tile_bytes // 85)),
  }
  local passes_over_c, outputs = 2 - is_zero(s.beta), s.m * s.n
  local function for_each_unit(elements) return elements * s.batch * BYTES // units end
  local busy = terms.arithmetic + terms.unaligned + terms.stalls + terms.tiles
  local loaded = cost.loads(p, s) * s.k
  local cache = for_each_unit(loaded + 3 * outputs * passes_over_c) // CACHE_RATE
  local footprint = for_each_unit((s.m + s.n) * s.k + outputs)
  local missed_percent = cost.missed_percent(footprint, CACHED_BYTES, UNCACHED_BYTES)
  local memory = for_each_unit((s.m + s.n) * s.k + outputs * passes_over_c) * missed_percent // (100 * MEMORY_RATE)
  terms.rounds = rounds * (START + passes_over_c * (tile_bytes // 150))
  terms.cache = cache * cache // (cache + busy)
  terms.memory = max(memory - (busy + terms.cache) * 5 // 9, 0)
  return terms
end

return dmma_time
