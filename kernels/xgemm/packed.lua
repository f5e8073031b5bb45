local cpu = include "common/cpu.lua"
local tiles = include "xgemm/tiles.lua"

local bytes, parts = precision.accumulator.bytes, precision.parts
local word_bytes = bytes // parts

---Vector registers, by their size in bytes: NEON, AVX2 and AVX-512.
local REGISTERS = { [16] = 32, [32] = 16, [64] = 32 }
local LARGEST_CACHE, SKINNY = 1 << 20, 16
local SMALL_SIDE, LEAST_SLICE = 128, 1024 -- of a C for which k is split, and the terms that are worth a core
local CONVERTS = precision.input.word ~= precision.accumulator.word

---An operand lies along if its elements for one step of k are adjacent.
---@param p table
---@return boolean
local function x_lies_along(p)
  return p.SWAP == 0 and p.transa == "N" or p.SWAP == 1 and p.transb ~= "N"
end

---@param p table
---@return boolean
local function y_lies_along(p)
  return p.SWAP == 1 and p.transa == "N" or p.SWAP == 0 and p.transb ~= "N"
end

---What a core has in local memory: a packed block of X, a packed strip of Y, and the accumulators of a block of C.
---Where it keeps the strips for further blocks of X, they and the accumulators are in scratch space.
---@param p table
---@return table
local function derived(p)
  local VW, MV, NR, MC, KC = p.VW, p.MV, p.NR, p.MC, p.KC
  -- Where Y lies along, a strip holds whole vectors as well as whole tiles.
  local y_along, strip = y_lies_along(p), NR
  while y_along and strip % VW ~= 0 do strip = strip + NR end
  local pitch = y_along and KC * NR + VW or KC + VW
  local strip_numbers = p.PACKY == 0 and 0 or pitch * (y_along and strip // NR or strip)
  local keeps_y = p.PACKY == 2
  local room = MC // VW * (KC + 1 + (keeps_y and 0 or p.NC + NR))
  local local_numbers = room * VW + (keeps_y and 0 or MV * NR * VW + strip_numbers)
  return {
    PACKS_X = p.PACKX == 1,
    KEEPS_Y = keeps_y, ROOM = room, STRIP = strip, PITCH = pitch, STRIP_NUMBERS = strip_numbers,
    LOCAL_BYTES = local_numbers * bytes + 512, -- with room to align the arrays
  }
end

---@param p table
---@return boolean
local function fits_registers(p)
  local registers = REGISTERS[p.VW * word_bytes]
  return registers ~= nil and (p.MV * p.NR + p.MV + 1) * parts <= registers
end

local HEIGHTS = { 16, 32, 64, 96, 128, 192, 256, 512, 1024, 2048, default = 128 }
local WIDTHS, DEPTHS = powers(SKINNY, 1024, 256), powers(16, 1024, 128)

---The widest tile of six columns that leaves registers for its operands.
---@param vector_bytes integer
---@return table
local function tile(vector_bytes)
  return { VW = vector_bytes // word_bytes, MV = math.max(REGISTERS[vector_bytes] // 8 // parts, 1), NR = 6 }
end

---The block that moves the fewest numbers for each multiply-add, of those that leave a sixth of a core's cache to the
---operands on their way in. Y is packed once for every MC rows, and X for every NC columns. The accumulators move once
---for every KC terms, but they are in the cache already, and so count for less.
---@param vector_bytes integer
---@param cache_kib integer
---@return table default
local function blocked_for(vector_bytes, cache_kib)
  local p, best, least = merge(tile(vector_bytes), { SWAP = 0, PACKY = 1, transb = "T" }), nil, math.huge
  for _, MC in ipairs(HEIGHTS) do
    for _, NC in ipairs { table.unpack(WIDTHS, 2) } do
      for _, KC in ipairs(DEPTHS) do
        local moves = 1 / MC + 1 / NC + 0.6 / KC
        p.MC, p.NC, p.KC = MC, NC, KC
        if moves < least and MC % (p.MV * p.VW) == 0 and 6 * derived(p).LOCAL_BYTES <= 5 * 1024 * cache_kib then
          best, least = { MC = MC, NC = NC, KC = KC }, moves
        end
      end
    end
  end
  return { parameters = merge(tile(vector_bytes), best) }
end

---Where Y is kept, the cache holds a block of X and the next one on its way in. The kept strips stream past once for
---every MC rows, and the accumulators both ways for every KC terms.
---@param vector_bytes integer
---@param cache_kib integer
---@return table default
local function keeping_y(vector_bytes, cache_kib)
  local p, best, least = tile(vector_bytes), nil, math.huge
  for _, MC in ipairs(HEIGHTS) do
    for _, KC in ipairs(DEPTHS) do
      local moves = 1 / MC + 1.5 / KC
      if moves < least and MC % (p.MV * p.VW) == 0 and 8 * MC * KC * bytes <= 3 * 1024 * cache_kib then
        best, least = { MC = MC, KC = KC }, moves
      end
    end
  end
  return { parameters = merge(p, best, { NC = bytes > 8 and 512 or 1024, PACKY = 2 }) }
end

---For a skinny product whose large operand lies along m or n. That is X, and is read in place, in long runs.
---@param swap integer
---@param vector_bytes integer
---@return table default
local function in_long_runs(swap, vector_bytes)
  return {
    sizes = tiles.thin_problem(swap == 1 and "m" or "n", 8),
    where = function(p) return x_lies_along(merge(p, { SWAP = swap })) end,
    parameters = merge(tile(vector_bytes), {
      NR = 4, MC = 4096 // math.max(bytes, 4), NC = SKINNY, KC = 16,
      SWAP = swap, PACKX = 0, PREFETCH = 0,
    }),
  }
end

---For a few dozen rows, where B lies along n. Vectors down so short a column would be partly empty, and B's rows would
---be read in short pieces.
---@param vector_bytes integer
---@return table default
local function along_rows(vector_bytes)
  return {
    sizes = tiles.thin_problem("m", 12),
    where = function(p) return p.transb ~= "N" end,
    parameters = {
      VW = vector_bytes // word_bytes, MV = 2 // parts, NR = 6, MC = 2048 // math.max(bytes, 4), NC = SKINNY, KC = 128,
      SWAP = 1, PREFETCH = 1,
    },
  }
end

---For a thin product whose large operand lies along k. That is Y, and is read in place unless it must be converted.
---A block is tall, so that Y is seldom read twice. On Intel's cores a prefetch would hold up Y's loads.
---@param swap integer
---@param vector_bytes integer
---@param columns integer of the block
---@return table default
local function in_deep_strips(swap, vector_bytes, columns)
  local p, rows = tile(vector_bytes), 256 // math.min(math.max(bytes, 4), 8)
  if vector_bytes == 64 then p.MV, p.NR, rows = (3 - swap) // parts, 8, 96 end
  return {
    sizes = tiles.thin_problem(swap == 1 and "n" or "m", 12),
    where = function(modes) return not y_lies_along(merge(modes, { SWAP = swap })) and (swap == 1 or not CONVERTS) end,
    parameters = merge(p, {
      MC = swap == 1 and 2 * SKINNY or rows, NC = columns, KC = 2048 // math.max(bytes, 4),
      SWAP = swap, PACKY = CONVERTS and 1 or 0, PREFETCH = 0,
    }),
  }
end

---For a small C and many terms. An operand that lies along is X if it can be, and is then packed in short blocks.
---@param vector_bytes integer
---@return table[] defaults one for each way in which A and B can lie
local function in_slices(vector_bytes)
  local p = merge(tile(vector_bytes), { SPLITK = 1, MC = 96, NC = SMALL_SIDE, PREFETCH = 1 })
  p.PACKY = CONVERTS and 1 or 0
  if vector_bytes == 64 then p.MV, p.NR = 3 // parts, 8 end
  local function default(swap, x_along, y_along, parameters)
    local function where(modes)
      local swapped = merge(modes, { SWAP = swap })
      return x_lies_along(swapped) == x_along and y_lies_along(swapped) == y_along
    end
    return { sizes = tiles.DEEP, where = where, parameters = merge(p, parameters, { SWAP = swap }) }
  end
  return {
    default(0, true, false, { KC = 64 }), default(1, true, false, { KC = 64 }),
    default(0, true, true, { KC = 128, PACKY = 1, PREFETCH = 2 }), default(0, false, false, { KC = 256 }),
  }
end

---A matrix is shared among the cores, unless the batch alone keeps them busy.
---@param s table
---@return hone.Expression
local function most_shares(s)
  return ceil_div(4 * s.device.units, max(s.batch, 4))
end

---Where Y is kept, each work-group has scratch space for a finished tile, the accumulators of a band of C, and the
---strips of a block of Y. The kernel fits its bands to the accumulators. A few teams of groups go through a long batch.
---@param p table
---@param s table
---@return { teams: hone.Expression, accumulators: hone.Expression, vectors: hone.Expression, numbers: hone.Expression }
local function workspaces(p, s)
  local shares, columns = most_shares(s), round_up(min(s.n, p.NC), p.STRIP)
  local teams, line = min(s.batch, ceil_div(4 * s.device.units, shares)), math.max(64 // (p.VW * bytes), 1)
  local accumulators = round_up(min(5 * s.m * s.n // (4 * shares), p.NC * p.NC) // p.VW + p.MV * columns, line)
  local vectors = round_up(p.MV * p.NR + accumulators + columns // p.STRIP * (p.STRIP_NUMBERS // p.VW), line)
  local groups = min(s.batch, 5) * s.device.units -- at least shares * teams, and quicker for each call to compute
  return { teams = teams, accumulators = accumulators, vectors = vectors, numbers = groups * vectors * p.VW }
end

---Each core sums a slice of k for the whole of C.
---@param p table
---@param s table
---@return table steps
local function launch_in_slices(p, s)
  local share = round_up(max(ceil_div(s.k, ceil_div(s.device.units, s.batch)), LEAST_SLICE), 64)
  local slices = ceil_div(s.k, share)
  local partial = scratch(batched(matrix("partial", s.m, s.n), slices * s.batch))
  local multiply = {
    kernel = "xgemm_packed", group = { 1, 1 }, groups = { slices, s.batch }, local_bytes = p.LOCAL_BYTES,
    arguments = { "m", "n", "k", { share = share }, "batch", "alpha", { A = s.A }, { B = s.B }, "beta", "C", partial },
  }
  return { multiply, tiles.reduce(s, partial, slices, 64) }
end

---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  if p.SPLITK == 1 then return launch_in_slices(p, s) end
  local shares = min(most_shares(s), ceil_div(s.m * s.n * s.k, 1 << 18))
  local step = { kernel = "xgemm_packed", group = { 1, 1 }, groups = { shares, s.batch }, local_bytes = p.LOCAL_BYTES }
  if not p.KEEPS_Y then return step end
  local space = workspaces(p, s)
  step.groups[2], step.arguments = space.teams, {
    "m", "n", "k", "batch", "alpha", { A = s.A }, { B = s.B }, "beta", "C", scratch(array("workspaces", space.numbers)),
    { workspace_vectors = space.vectors }, { accumulator_vectors = space.accumulators },
  }
  return step
end

---Keeping Y pays only where several blocks of X use it.
---@param p table
---@param s table
---@return hone.Expression[]
local function needs_of_keeping(p, s)
  local columns = p.NC // 16
  return {
    need(less(p.MC, s.m), ("m of more than %d"):format(p.MC)),
    need(less(columns, s.n), ("n of more than %d"):format(columns)),
    tiles.modest_scratch(s, workspaces(p, s).numbers * (bytes // precision.input.bytes)),
  }
end

---@param p table
---@param s table
---@return hone.Expression[]
local function needs(p, s)
  local function thin(size, most) return need(at_most(s[size], most), ("%s of at most %d"):format(size, most)) end
  local vectors = cpu.need_vectors(s, p.VW * word_bytes)
  if p.SPLITK == 1 then
    local enough_terms = need(less(LEAST_SLICE, s.k), ("k of more than %d"):format(LEAST_SLICE))
    return { vectors, thin("m", SMALL_SIDE), thin("n", SMALL_SIDE), enough_terms }
  end
  if p.KEEPS_Y then return { vectors, table.unpack(needs_of_keeping(p, s)) } end
  if p.NC == SKINNY and p.SWAP == 1 and p.PACKS_X then
    -- Each element of C is stored alone, which only enough terms make up for.
    local is_deep = all(at_most(s.m, 9 * p.NR), at_most(16 * s.m, s.k))
    local rows = ("m of at most %d, or of %d with k 16 times as large"):format(4 * p.NR, 9 * p.NR)
    return { vectors, need(any(at_most(s.m, 4 * p.NR), is_deep), rows) }
  end
  return {
    vectors,
    p.NC == SKINNY and thin(p.SWAP == 1 and "m" or "n", (p.PACKX + p.SWAP == 0 and 2 or 4) * p.NR)
      or p.SWAP == 1 and thin("n", 2 * SKINNY) or nil,
  }
end

-- Of those for one problem, selection takes the first whose needs are met. Two threads often share a core, so a
-- cache of more than 1 MiB gets no larger blocks.
local defaults = {
  keeping_y(64, 1024), blocked_for(64, 1024), blocked_for(64, 256),
  keeping_y(32, 512), blocked_for(32, 512), blocked_for(32, 256),
  keeping_y(16, 512), blocked_for(16, 256), blocked_for(32, 32),
  in_long_runs(0, 64), in_long_runs(0, 32), in_long_runs(1, 32), along_rows(64), along_rows(32),
  in_deep_strips(0, 64, 256), in_deep_strips(0, 64, bytes > 8 and 32 or 64), in_deep_strips(0, 32, 256),
  in_deep_strips(1, 64, 256), in_deep_strips(1, 32, 256),
}
for _, vector_bytes in ipairs { 64, 32 } do
  for _, default in ipairs(in_slices(vector_bytes)) do table.insert(defaults, default) end
end

return {
  name = "packed",
  description = "for CPUs: each core packs blocks into its cache, and runs a vector micro-kernel over them",
  suits = "cpu",
  parameters = {
    VW = powers(2, 16, 64 // word_bytes), -- numbers in a vector
    MV = { 1, 2, 3, 4, default = 4 // parts }, -- the micro-kernel's tile, in vectors down
    NR = { 1, 4, 6, 8, 12, default = 6 }, -- and in columns across
    MC = HEIGHTS, NC = WIDTHS, KC = DEPTHS, -- the cache block
    KWI = { 1, 2, 4, default = 4 // parts }, -- terms unrolled
    SWAP = { 0, 1 }, -- work on the transpose of C, so that vectors run along n
    PACKX = { 1, 0 }, -- pack the vector operand, or read it in place
    PACKY = { 1, 0, 2 }, -- likewise the broadcast operand; 2 keeps it, packed, in scratch space
    PREFETCH = { 2, 1, 0 }, -- how many operands the micro-kernel fetches ahead, the vector operand first
    SPLITK = { 0, 1 }, -- the cores divide k, and not C
  },
  derived = derived,
  constraints = {
    fits_registers,
    -- Fewer independent accumulators leave the arithmetic units idle, which only a single column can afford.
    function(p) return p.MV * p.NR * parts >= (p.NR == 1 and 4 or 8) end,
    function(p) return p.NR > 1 or p.NC == SKINNY end,
    -- The transpose of C is stored an element at a time, so it must be thin.
    function(p) return p.SWAP == 0 or p.NC == SKINNY or p.MC <= 2 * SKINNY or p.SPLITK == 1 end,
    -- Elements that need converting are converted by the vector.
    function(p) return p.PACKY > 0 or not CONVERTS end,
    -- Strips of Y are kept for a band of some NC rows, which should have several blocks.
    function(p) return p.PACKY < 2 or p.SWAP == 0 and p.NC >= 2 * p.MC end,
    -- A small C needs no larger block.
    function(p) return p.SPLITK == 0 or p.PACKY < 2 and p.MC <= SMALL_SIDE and p.NC == SMALL_SIDE end,
    -- Read in place, each step of k is a stream of its own, and a core follows only so many.
    function(p) return p.PACKX == 1 or x_lies_along(p) and p.NC == SKINNY and p.KC <= 32 end,
    function(p) return p.MC % (p.MV * p.VW) == 0 end,
    function(p) return p.MC * p.KC * bytes >= 4096 and p.LOCAL_BYTES <= LARGEST_CACHE end,
  },
  template = "xgemm/packed.cl",

  launch = launch,
  needs = needs,
  defaults = defaults,
}
