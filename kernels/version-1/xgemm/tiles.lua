-- What the GPU forms share: tiles of C, aligned copies of operands, and the splitting of k where tiles are too few.
local tiles = {}

local SCRATCH_BYTES = 64 << 20
local LEAST_SHARE = 64 -- terms; fewer do not pay for adding up the slices
local ALIGN_GROUP, REDUCE_GROUP = 256, 256
local RUN = math.max(16 // precision.input.bytes, 1) -- elements in the widest load

---k is split until there are this many work-groups for each compute unit.
tiles.SPLITK = { 0, 1, 2, 3, 4, 8 }

---The problem of every form's main default. They tie, so the first in the spec that applies is chosen.
tiles.LARGE = { m = 2048, n = 2048, k = 2048 }

---@param p table
---@param s table
---@return hone.Expression tiles in one matrix
function tiles.count(p, s)
  return ceil_div(s.m, p.MWG) * ceil_div(s.n, p.NWG)
end

---A constraint. Copies pay only in large problems, and splitting only in small ones.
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
---@field spared hone.Expression whether the operand will do as it stands
---@field view hone.Buffer scratch space, which is empty if it will
---@field step table the launch that fills it

---@param s table
---@param name string
---@param row_factor integer what the kernel wants the stored rows to be a multiple of
---@return Copy
local function copy(s, name, row_factor)
  local stored = tiles.stored(s)[name]
  local spared = all(s[name]:aligned(RUN), multiple(stored.rows, row_factor))
  -- Long columns start on lines of the cache.
  local ld = round_up(stored.rows, choose(less(stored.rows, 64 * RUN), RUN, 8 * RUN))
  local shape = matrix(name .. "_copy", ld, choose(spared, 0, stored.columns))
  local view = scratch(typed(batched(shape, s.batch), "input"))
  local step = {
    kernel = "xgemm_align",
    group = { ALIGN_GROUP, 1 },
    groups = { ceil_div(ceil_div(stored.rows, RUN) * stored.columns, ALIGN_GROUP), s.batch },
    arguments = { { rows = stored.rows }, { columns = stored.columns }, { from = s[name] }, { to = view } },
  }
  return { spared = spared, view = view:read_only(), step = step }
end

---Runs `multiply` on A and B, or on a copy of whichever is not aligned.
---@param s table
---@param row_factor integer
---@param multiply fun(A: hone.Buffer, B: hone.Buffer): table
---@return table steps
function tiles.on_aligned(s, row_factor, multiply)
  local function with(name, steps)
    local made = copy(s, name, row_factor)
    return { when(made.spared, steps(s[name])), when(unless(made.spared), { made.step, steps(made.view) }) }
  end
  return with("A", function(A) return with("B", function(B) return multiply(A, B) end) end)
end

---What every GPU form needs: counts that fit 32 bits, and scratch space no larger than the operands unless it is small.
---@param p table
---@param s table
---@param row_factor integer? as for `on_aligned`, if the plan uses that
---@return table[]
function tiles.needs(p, s, row_factor)
  local needs = { need(at_most(max(s.m, s.n, s.k, tiles.count(p, s) * s.batch), (1 << 31) - 1024), "sizes below 2^31") }
  if not row_factor then return needs end
  local copied = copy(s, "A", row_factor).view.scratch_size + copy(s, "B", row_factor).view.scratch_size
  local copies = copied * precision.input.bytes
  local operands = ((s.m + s.n) * s.k * precision.input.bytes + s.m * s.n * precision.output.bytes) * s.batch
  needs[2] = need(at_most(copies, max(operands, SCRATCH_BYTES)), "less scratch space than its operands take")
  return needs
end

---Adds up the slices' sums. The more there are, the more work-items share an element.
---@param s table
---@param partial hone.Buffer
---@param slices hone.Expression
---@return table step
local function reduce(s, partial, slices)
  local sharers = choose(at_most(slices, 8), 1, choose(at_most(slices, 32), 4, 16))
  return {
    kernel = "xgemm_reduce",
    group = { REDUCE_GROUP // sharers, sharers, 1 },
    groups = { ceil_div(s.m * s.n, REDUCE_GROUP // sharers), 1, s.batch },
    arguments = { "m", "n", { slices = slices }, "alpha", partial:read_only(), "beta", "C" },
  }
end

---The plan of a form whose kernel has a work-group for each tile, slice of k and matrix of the batch.
---@param p table
---@param s table
---@param kernel { kernel: string, group: integer[], local_bytes: integer }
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
  if p.SPLITK == 0 then return multiply(s.k, 1) end

  local groups = min(p.SPLITK * s.device.units, SCRATCH_BYTES // (max(p.MWG, 4) * p.NWG * precision.accumulator.bytes))
  local wanted = max(groups // (count * s.batch), 1)
  local share = round_up(max(ceil_div(s.k, wanted), LEAST_SHARE), p.KWG)
  local slices = ceil_div(s.k, share)
  local split = less(share, s.k)
  local partial = scratch(batched(matrix("partial", round_up(s.m, 4), choose(split, s.n, 0)), slices * s.batch))
  return { multiply(share, slices, partial), when(split, reduce(s, partial, slices)) }
end

return tiles
