-- What the GPU forms share: tiles of C, aligned copies of operands, and the splitting of k where tiles are too few.
local tiles = {}

local SCRATCH_BYTES = 64 << 20
local LEAST_SHARE = 64 -- the terms of one work-group; with fewer, the second launch costs more than it saves
local ALIGN_GROUP = 256
local RUN = math.max(16 // precision.input.bytes, 1) -- elements in the widest load

tiles.RUN = RUN

---k is split until there are this many work-groups for each compute unit.
tiles.SPLITK = { 0, 1, 2, 3, 4, 8 }

---The problem of every form's main default. These are all equally near to a call, so the first that applies is chosen.
tiles.LARGE = { m = 2048, n = 2048, k = 2048 }

---Those of the other defaults.
tiles.SMALL = { m = 256, n = 256, k = 256 }
tiles.FEW_ROWS, tiles.FEW_COLUMNS = { m = 16, n = 2048, k = 2048 }, { m = 2048, n = 16, k = 2048 }
tiles.DEEP = { m = 32, n = 32, k = 32768 }

---The problem of a CPU's default for a thin product.
---@param side string
---@param size integer
---@return table sizes
function tiles.thin_problem(side, size)
  return merge({ m = 1024, n = 1024, k = 1024 }, { [side] = size })
end

---@param p table
---@param s table
---@return hone.Expression tiles in one matrix
function tiles.count(p, s)
  return ceil_div(s.m, p.MWG) * ceil_div(s.n, p.NWG)
end

---A constraint. Aligned copies pay only in large problems and splitting k only in small ones, so no variant does both.
---@param p table
---@return boolean
function tiles.one_use_of_scratch(p)
  return not p.ALIGN or p.SPLITK == 0
end

---The extents of A and of B as they are stored.
---@param s table
---@return table<string, { rows: hone.Expression, columns: hone.Expression }>
function tiles.stored(s)
  return {
    A = s.transa == "N" and { rows = s.m, columns = s.k } or { rows = s.k, columns = s.m },
    B = s.transb == "N" and { rows = s.k, columns = s.n } or { rows = s.n, columns = s.k },
  }
end

---@class Copy of an operand, with its columns aligned and padded with zeros
---@field in_place hone.Expression whether the operand is aligned already, and so needs no copy
---@field view hone.Buffer scratch space, which is empty in that case
---@field step table the launch that fills it

---@param s table
---@param name string
---@param row_factor integer what the kernel wants the stored rows to be a multiple of
---@return Copy
local function copy(s, name, row_factor)
  local stored = tiles.stored(s)[name]
  local in_place = all(s[name]:aligned(RUN), multiple(stored.rows, row_factor))
  -- Long columns start on lines of the cache.
  local ld = round_up(stored.rows, choose(less(stored.rows, 64 * RUN), RUN, 8 * RUN))
  local shape = matrix(name .. "_copy", ld, choose(in_place, 0, stored.columns))
  local view = scratch(typed(batched(shape, s.batch), "input"))
  local step = {
    kernel = "xgemm_align",
    group = { ALIGN_GROUP, 1 },
    groups = { ceil_div(ceil_div(stored.rows, RUN) * stored.columns, ALIGN_GROUP), s.batch },
    arguments = { { rows = stored.rows }, { columns = stored.columns }, { from = s[name] }, { to = view } },
  }
  return { in_place = in_place, view = view:read_only(), step = step }
end

---Runs `multiply` on A and B, or on a copy of whichever is not aligned.
---@param s table
---@param row_factor integer
---@param multiply fun(A: hone.Buffer, B: hone.Buffer): table
---@return table steps
function tiles.on_aligned(s, row_factor, multiply)
  local function with(name, steps)
    local made = copy(s, name, row_factor)
    return { when(made.in_place, steps(s[name])), when(unless(made.in_place), { made.step, steps(made.view) }) }
  end
  return with("A", function(A) return with("B", function(B) return multiply(A, B) end) end)
end

---Copies of the operands take no more space than the call's own matrices, unless they are small.
---@param s table
---@param copied hone.Expression elements
---@return table need
function tiles.modest_scratch(s, copied)
  local operands = ((s.m + s.n) * s.k * precision.input.bytes + s.m * s.n * precision.output.bytes) * s.batch
  return need(at_most(copied * precision.input.bytes, max(operands, SCRATCH_BYTES)),
    "less scratch space than its operands take")
end

---What every GPU form needs: counts that fit 32 bits, and modest scratch space.
---@param p table
---@param s table
---@param row_factor integer? as for `on_aligned`, if the plan uses that
---@return table[]
function tiles.needs(p, s, row_factor)
  local needs = { need(at_most(max(s.m, s.n, s.k, tiles.count(p, s) * s.batch), (1 << 31) - 1024), "sizes below 2^31") }
  if not row_factor then return needs end
  local copied = copy(s, "A", row_factor).view.scratch_size + copy(s, "B", row_factor).view.scratch_size
  needs[2] = tiles.modest_scratch(s, copied)
  return needs
end

---Adds up the partial sums of a split k. The more there are, the more work-items share an element.
---@param s table
---@param partial hone.Buffer
---@param slices hone.Expression
---@param items integer in a work-group
---@return table step
function tiles.reduce(s, partial, slices, items)
  local sharers = choose(at_most(slices, 8), 1, choose(at_most(slices, 32), 4, 16))
  return {
    kernel = "xgemm_reduce",
    group = { items // sharers, sharers, 1 },
    groups = { ceil_div(s.m * s.n, items // sharers), 1, s.batch },
    arguments = { "m", "n", { slices = slices }, "alpha", partial:read_only(), "beta", "C" },
  }
end

---How k is shared among work-groups.
---@param p table
---@param s table
---@param count hone.Expression tiles in one matrix
---@return hone.Expression share the terms of each
---@return hone.Expression slices
function tiles.split(p, s, count)
  if (merge(p).SPLITK or 0) == 0 then return s.k, 1 end
  local groups = min(p.SPLITK * s.device.units, SCRATCH_BYTES // (max(p.MWG, 4) * p.NWG * precision.accumulator.bytes))
  local wanted = max(groups // (count * s.batch), 1)
  local share = round_up(max(ceil_div(s.k, wanted), LEAST_SHARE), p.KWG)
  return share, ceil_div(s.k, share)
end

---The plan of a form whose kernel has a work-group for each tile, slice of k and matrix of the batch.
---@param p table
---@param s table
---@param kernel { kernel: string, group: integer[], local_bytes: integer? }
---@param row_factor integer? as for `on_aligned`, to use that
---@return table steps
function tiles.launch(p, s, kernel, row_factor)
  local count = tiles.count(p, s)
  local function multiply(share, slices, partial)
    local function step(A, B)
      return merge(kernel, {
        groups = { count, slices, s.batch },
        arguments = { "m", "n", "k", { share = share }, "alpha", { A = A }, { B = B }, "beta", "C", partial },
      })
    end
    return row_factor and tiles.on_aligned(s, row_factor, step) or step(s.A, s.B)
  end
  local share, slices = tiles.split(p, s, count)
  if p.SPLITK == 0 then return multiply(share, slices) end

  local split = less(share, s.k)
  local partial = scratch(batched(matrix("partial", round_up(s.m, 4), choose(split, s.n, 0)), slices * s.batch))
  -- A device that gets a small group may allow no larger one.
  local items = kernel.group[1] < 128 and round_up(kernel.group[1], 16) or 256
  return { multiply(share, slices, partial), when(split, tiles.reduce(s, partial, slices, items)) }
end

return tiles
