-- Where the time of the form wgmma goes: when it splits k, which operands it copies, and its cost. The figures were
-- fitted to the times of an H200, with the cache and memory of an H100. They are for one compute unit, and in
-- nanoseconds where no other unit is named.
local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"

local wgmma_time = {}

local BYTES = precision.input.bytes
local DEPTH = math.max(128 // BYTES, 1) -- terms in a step, which fill a line of the cache
local MOST_SLICES = 8 -- of k. Their work-groups wait for each other, so a device must run that many at once.
local LAUNCH, COPY_START, SPLIT_START = 3400, 1530, 1030
local TILE_START, STEP_START, REFILL = 890, 34, 650 -- the last for each time that the buffers must wait for more of C
local COPY_RATE, CACHE_RATE, MEMORY_RATE = 25, 71, 25 -- bytes in a nanosecond
local CACHED_BYTES, UNCACHED_BYTES = 210 << 10, 310 << 10 -- operands that stay in the cache between calls, and do not

wgmma_time.DEPTH = DEPTH

---Splits k if there are compute units to spare, and that saves more time than adding up their sums takes.
---@param p table
---@param s table
---@return hone.Expression slices
function wgmma_time.slices(p, s)
  if p.SPLITK == 0 then return 1 end
  local steps, count = ceil_div(s.k, DEPTH), tiles.count(p, s) * s.batch
  local step = STEP_START + math.max(p.MWG * p.NWG // 64, (p.MWG + p.NWG) * 7 // 10)
  local adding = SPLIT_START + p.MWG * p.NWG // 16
  local wanted = max(min(s.device.units // count, MOST_SLICES, steps // 4), 1)
  local pays = less(adding // step, steps - ceil_div(steps, wanted))
  return choose(all(at_most(8, steps), at_most(2 * count, s.device.units), pays), wanted, 1)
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
  local pays = any(less(COPY_START, lines * (readers - 5)), all(equal(s[name].ld, 16 // BYTES), less(8 * DEPTH, s.k)))
  return choose(s[name]:aligned(32 // BYTES), 0, choose(s[name]:aligned(16 // BYTES), pays, 1))
end

---The time of two things that mostly overlap.
---@param a hone.Expression
---@param b hone.Expression
---@return hone.Expression
local function overlapped(a, b)
  return max(a, b) + min(a, b) * (37 * min(a, b) // max(a, b, 1)) // 100
end

---The time to load an operand's part of a stage goes by its columns. It grows if those straddle lines of the cache, and
---more so if they straddle its sectors of 32 bytes.
---@param p table
---@param s table
---@param name string A or B
---@return hone.Expression own the TMA's time, for a whole tile
---@return hone.Expression shared the cache's, for an average tile and with all compute units at work
local function loading(p, s, name)
  local outer, side, is_k_major, column_bytes = s.m, p.MWG, p.A_K_MAJOR, p.A_COLUMN_BYTES
  if name == "B" then outer, side, is_k_major, column_bytes = s.n, p.NWG, p.B_K_MAJOR, 128 end
  local columns = min(is_k_major and outer or round_up(outer, column_bytes // BYTES), side)
  local percent = column_bytes == 128 and 100 or 165
  local is_whole = any(s[name]:aligned(DEPTH), wgmma_time.is_copied(p, s, name))
  local in_sectors = any(is_whole, s[name]:aligned(32 // BYTES))
  local own, shared = choose(in_sectors, 67, 125), choose(is_whole, 56, choose(in_sectors, 98, 165))
  return columns * percent * own // 10000, outer // ceil_div(outer, side) * percent * shared // 10000
end

---@param s table
---@param figures integer[] for a C whose columns start on multiples of 32 bytes, of 16, and of less
---@return hone.Expression
local function by_alignment(s, figures)
  local bytes = precision.output.bytes
  return choose(s.C:aligned(32 // bytes), figures[1], choose(s.C:aligned(16 // bytes), figures[2], figures[3]))
end

---@param p table
---@param s table
---@return hone.Expression to take a tile through the output function
local function writing(p, s)
  local bytes, reads = precision.output.bytes, 1 - is_zero(s.beta)
  local per_byte = by_alignment(s, { 27, 34, 41 }) + reads * by_alignment(s, { 3, 3, 24 })
  local picoseconds = per_byte * bytes + (s.overrides_hook "finish" and 150 or 0)
  local refills = (p.MWG * bytes - 1) // (p.BUFFERS * p.CHUNK_BYTES)
  return TILE_START + reads * refills * REFILL + p.MWG * min(round_up(s.n, 16), p.NWG) * picoseconds // 1000
end

---The traffic of the operands themselves, which goes to memory once they outgrow the cache.
---@param s table
---@param copied hone.Expression bytes
---@return hone.Expression
local function traffic(s, copied)
  local units, reads = s.device.units, 1 - is_zero(s.beta)
  local inputs = (s.m + s.n) * s.k * s.batch * BYTES // units
  local outputs = s.m * s.n * s.batch * precision.output.bytes // units
  local pass_over_c = outputs * by_alignment(s, { 10, 13, 20 }) // 10
  local missed = cost.missed_percent(inputs + outputs + 2 * copied // units, CACHED_BYTES, UNCACHED_BYTES)
  return ((inputs + (2 + reads) * pass_over_c) // CACHE_RATE * (100 - missed)
    + (inputs + (1 + reads) * pass_over_c) // MEMORY_RATE * missed) // 100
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
  local own_a, shared_a = loading(p, s, "A")
  local own_b, shared_b = loading(p, s, "B")
  -- The clock slows as more tensor cores work. A short tile's instructions wait for local memory.
  local multiplying = max(p.MWG * p.NWG * (422 + busy) // 33800, (p.MWG + 64) * p.NWG // 122)
  local step = STEP_START + max(own_a + own_b, (shared_a + shared_b) * busy // 100, multiplying)
  local sums, write = steps * step, writing(p, s)
  local each_later = p.TEAMS == 1 and sums + write * 71 // 100
    or max(sums + write * 18 // 100, (sums + write) // p.TEAMS)
  local work = sums + write + (waves - 1) * each_later

  local copied = (wgmma_time.is_copied(p, s, "A") * s.m + wgmma_time.is_copied(p, s, "B") * s.n) * s.k * s.batch * BYTES
  local rereading = (shared_a + shared_b) * (steps * count * slices * 71 // units) // 100
  local all_work = overlapped(work, traffic(s, copied) + rereading)
  local sent = p.MWG * min(round_up(s.n, 16), p.NWG) * (slices - 1) // slices
  return {
    launch = LAUNCH,
    slices = less(1, slices) * (SPLIT_START + sent * busy // 630 + p.MWG * slices),
    copies = less(0, copied) * COPY_START + copied // (COPY_RATE * groups)
      + less(0, transposed) * LAUNCH + transposed * BYTES // (COPY_RATE // 3 * units),
    sums = waves * sums,
    writes = work - waves * sums,
    memory = all_work - work,
  }
end

return wgmma_time
