-- Where the time of the form wgmma goes: when it splits k, which operands it copies, and its cost. The figures were
-- fitted to an H100's times. They are for one compute unit, and in nanoseconds where no other unit is named.
local tiles = include "xgemm/tiles.lua"

local wgmma_time = {}

local BYTES = precision.input.bytes
local DEPTH = math.max(128 // BYTES, 1) -- terms in a step, which fill a line of the cache
local MOST_SLICES = 8 -- of k. Their work-groups wait for each other, so a device must run that many at once.
local LAUNCH, ENQUEUE, COPY_START, SPLIT_START, TILE_START = 3140, 8000, 1840, 650, 560
local COPY_RATE, CACHE_RATE, MEMORY_RATE = 26, 55, 24 -- bytes in a nanosecond
local CACHED_BYTES = 180 << 10 -- operands of this size stay in the cache between calls, and of twice that do not

wgmma_time.DEPTH = DEPTH

---Splits k if there are compute units to spare, and that saves more time than adding up their sums takes.
---@param p table
---@param s table
---@return hone.Expression slices
function wgmma_time.slices(p, s)
  if p.SPLITK == 0 then return 1 end
  local steps, count = ceil_div(s.k, DEPTH), tiles.count(p, s) * s.batch
  local step, adding = math.max(p.MWG * p.NWG // 52, (p.MWG + p.NWG) * 5 // 4), 1000 + p.MWG * p.NWG // 16
  local wanted = max(min(s.device.units // count, MOST_SLICES, steps // 2), 1)
  local pays = less(adding // step, steps - ceil_div(steps, wanted))
  return choose(all(at_most(4, steps), at_most(2 * count, s.device.units), pays), wanted, 1)
end

---The TMA reads an operand in place if its columns start on multiples of 16 bytes. It is twice as fast if they start on
---multiples of 32, so an operand that is read often enough is copied too. So is a deep one with columns of just 16
---bytes, for whose few lines all compute units would queue.
---@param p table
---@param s table
---@param name string A or B
---@return hone.Expression
function wgmma_time.is_copied(p, s, name)
  local outer, readers = s.m, ceil_div(s.n, p.NWG)
  if name == "B" then outer, readers = s.n, ceil_div(s.m, p.MWG) end
  local lines = outer * s.k * s.batch // (DEPTH * s.device.units)
  local pays = any(less(COPY_START, lines * (readers - 8)), all(equal(s[name].ld, 16 // BYTES), less(8 * DEPTH, s.k)))
  return choose(s[name]:aligned(32 // BYTES), 0, choose(s[name]:aligned(16 // BYTES), pays, 1))
end

---The time of two things that mostly overlap.
---@param a hone.Expression
---@param b hone.Expression
---@param percent integer of the shorter that shows, if they are equally long
---@return hone.Expression
local function overlapped(a, b, percent)
  return max(a, b) + min(a, b) * (percent * min(a, b) // max(a, b, 1)) // 100
end

---The TMA's time goes by the columns of its boxes, and grows if those straddle lines of the cache.
---@param p table
---@param s table
---@param name string A or B
---@param busy hone.Expression the percentage of the compute units that load at once
---@return hone.Expression loading of the operand's part of a stage
---@return hone.Expression columns
local function loading(p, s, name, busy)
  local outer, side, is_k_major, column_bytes = s.m, p.MWG, p.A_K_MAJOR, p.A_COLUMN_BYTES
  if name == "B" then outer, side, is_k_major, column_bytes = s.n, p.NWG, p.B_K_MAJOR, 128 end
  local columns = is_k_major and min(outer, side) or side * 128 // column_bytes
  local is_whole = any(s[name]:aligned(DEPTH), wgmma_time.is_copied(p, s, name))
  local straddling = choose(is_whole, 0, choose(s[name]:aligned(32 // BYTES), 36, 112)) * column_bytes // 128
  return columns * (6200 + (42 + straddling) * busy) // 10000, columns
end

---@param p table
---@param s table
---@return hone.Expression to take a tile through the output function
local function writing(p, s)
  local bytes, reads = precision.output.bytes, 1 - is_zero(s.beta)
  local per_byte = choose(s.C:aligned(32 // bytes), 21 + 15 * reads,
    choose(s.C:aligned(16 // bytes), 31 + 15 * reads, 44 + 39 * reads))
  local picoseconds = per_byte * bytes + (s.overrides_hook "finish" and 150 or 0)
  return TILE_START + p.MWG * min(round_up(s.n, 16), p.NWG) * picoseconds // 1000
end

---The busiest compute unit works through its tiles. Its teams overlap, and so does the traffic to memory.
---@param p table
---@param s table with any transposed copies in place of its operands
---@param transposed hone.Expression elements in those
---@return table<string, hone.Expression> terms
function wgmma_time.cost(p, s, transposed)
  local units, count, slices = s.device.units, tiles.count(p, s) * s.batch, wgmma_time.slices(p, s)
  local groups, waves, steps = min(count * slices, units), ceil_div(count, units), ceil_div(s.k, DEPTH * slices)
  local busy = 100 * groups // units
  local load_a, a_columns = loading(p, s, "A", busy)
  local load_b, b_columns = loading(p, s, "B", busy)
  -- The clock slows as more tensor cores work. A short tile's instructions wait for local memory.
  local multiplying = max(p.MWG * p.NWG * (600 + busy) // 41000, (p.MWG + 64) * p.NWG // 127)
  local sums, write = steps * overlapped(load_a + load_b, multiplying, 23), writing(p, s)
  local each_later = p.TEAMS == 1 and sums + write or max(sums + write * 57 // 100, (sums + write) // p.TEAMS)
  local work = sums + write + (waves - 1) * each_later

  local line_bytes, c_bytes = s.k * s.batch * BYTES, s.m * s.n * s.batch * precision.output.bytes // units
  local footprint = (s.m + s.n) * line_bytes // units + c_bytes
  local traffic = footprint + (1 - is_zero(s.beta)) * c_bytes
  local missed = min(max(100 * footprint // CACHED_BYTES - 100, 0), 100) -- percent
  local missing = traffic // MEMORY_RATE + (a_columns + b_columns) * (steps * count * slices // units) * 38 // 100
  local memory = (traffic // CACHE_RATE * (100 - missed) + missing * missed) // 100

  local copied = (wgmma_time.is_copied(p, s, "A") * s.m + wgmma_time.is_copied(p, s, "B") * s.n) * line_bytes
  local start = LAUNCH + p.TEAMS * p.NWG * 3 // 2
    + less(1, slices) * (SPLIT_START + p.MWG * (min(round_up(s.n, 16), p.NWG) * 115 + slices * 2570) // 1000)
    + less(0, copied) * COPY_START + copied // (COPY_RATE * groups)
    + less(0, transposed) * LAUNCH + transposed * BYTES // (COPY_RATE // 3 * units)
  local all_work = overlapped(work, memory, 44)
  -- Calls in a row wait for the host to enqueue them. The shorter kernel is still the better one.
  return { start = start, work = work, memory = all_work - work, host = max(ENQUEUE - start - all_work, 0) * 2 // 3 }
end

return wgmma_time
