-- The cost of a GPU form, in nanoseconds on a nominal device. The figures here and in the forms were fitted to the
-- H100's rows. They are for one compute unit, so only their ratios need hold elsewhere.
local tiles = include "xgemm/tiles.lua"

local cost = {}

local LAUNCH, COPY_LAUNCH, REDUCE_LAUNCH = 3000, 3800, 6300
local MEMORY_RATE, CACHED_RATE, LOAD_RATE, COPY_RATE, PARTIAL_RATE = 21, 36, 95, 12, 75 -- bytes in a nanosecond
local SHARED_LOAD_RATE = 52 -- while all compute units load from the cache
local CACHE_BYTES = 300 << 10
local RUN = tiles.RUN

---The real multiply-adds in one step of a tile.
---@param p table
---@param depth integer terms in a step
---@return integer
function cost.multiply_adds(p, depth)
  return p.MWG * p.NWG * depth * precision.parts * precision.parts
end

---The elements of A and B that all the tiles of one matrix load, for each term.
---@param p table
---@param s table
---@return hone.Expression
function cost.loads(p, s)
  return s.m * ceil_div(s.n, p.NWG) + s.n * ceil_div(s.m, p.MWG)
end

---How much of a call's data has left the cache by the next call.
---@param bytes hone.Expression for each compute unit
---@param cached integer up to which all of it stays
---@param uncached integer from which none does
---@return hone.Expression percent
function cost.missed_percent(bytes, cached, uncached)
  return min(max(bytes - cached, 0) * 100 // (uncached - cached), 100)
end

---The multiply-adds of plain OpenCL that a compute unit does in a nanosecond.
cost.PLAIN_RATE = (precision.accumulator.word == "double" or precision.accumulator.word == "int") and 120 or 225

---@class TileTimes what a work-group takes of its compute unit, in nanoseconds
---@field depth integer terms in a step
---@field step number unless loading its operands takes longer
---@field unaligned_load number? more, for each element of an operand that is neither aligned nor copied
---@field unaligned_stall number? the latency of loading such an element, if the work-group must wait for it
---@field stall number the part of a step's latency that other work-groups do not hide
---@field tile number to start a tile and to store it
---@field unaligned_store number more, for each byte of a C that is not aligned
---@field copies boolean whether an operand that is not aligned is copied first
---@field packs { a: boolean, b: boolean }? which operands are always copied

---@param nanoseconds number
---@return integer
local function whole(nanoseconds)
  return math.floor(nanoseconds + 0.5)
end

---The busiest compute unit works through its share of the work-groups, unless memory or the cache takes longer.
---@param p table
---@param s table
---@param times TileTimes
---@return table<string, hone.Expression> terms
function cost.of_tiles(p, s, times)
  local units, count = s.device.units, tiles.count(p, s)
  local share, slices = tiles.split(p, s, count)
  local waves, steps = ceil_div(count * slices * s.batch, units), ceil_div(min(share, s.k), times.depth)
  local odd_a, odd_b = unless(s.A:aligned(RUN)), unless(s.B:aligned(RUN))
  local packs = times.packs or {}
  local copies_a, copies_b = packs.a and 1 or times.copies and odd_a or 0, packs.b and 1 or times.copies and odd_b or 0
  local function if_unaligned(per_element) -- in one step
    local per_line = not times.copies and RUN > 1 and (per_element or 0) * times.depth or 0
    return odd_a * whole(per_line * p.MWG) + odd_b * whole(per_line * p.NWG)
  end
  local loading = (p.MWG + p.NWG) * times.depth * precision.input.bytes / LOAD_RATE
  local step = whole(math.max(times.step, loading)) + if_unaligned(times.unaligned_load)

  local line_bytes, outputs = s.k * s.batch * precision.input.bytes, s.m * s.n * s.batch
  local output_bytes, split = outputs * precision.output.bytes, less(1, slices)
  local odd_c = unless(s.C:aligned(math.max(16 // precision.output.bytes, 1)))
  local arithmetic, stalls = waves * steps * step, steps * whole(times.stall)
  local stores = waves * whole(times.tile) + odd_c * output_bytes * whole(100 * times.unaligned_store) // (100 * units)
  local traffic = ((s.m + s.n) * line_bytes + output_bytes) // units
  local loaded = cost.loads(p, s) * line_bytes // units
  local rate = choose(less(traffic, CACHE_BYTES), CACHED_RATE, MEMORY_RATE)
  local memory = max(traffic // rate, loaded // SHARED_LOAD_RATE)
  return {
    launches = LAUNCH + (copies_a + copies_b) * COPY_LAUNCH + split * REDUCE_LAUNCH,
    arithmetic = arithmetic,
    stalls = stalls,
    unaligned = times.unaligned_stall and not times.copies and steps * if_unaligned(times.unaligned_stall) or nil,
    stores = stores,
    memory = max(memory - (arithmetic + stalls + stores), 0),
    scratch = (copies_a * s.m + copies_b * s.n) * line_bytes // (COPY_RATE * units)
      + split * slices * outputs * precision.accumulator.bytes // (PARTIAL_RATE * units),
  }
end

return cost
