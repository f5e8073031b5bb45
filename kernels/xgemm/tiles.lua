-- What the GPU forms share: a work-group for each tile of C, and the splitting of k where tiles are too few.
local tiles = {}

local SCRATCH_BYTES = 64 << 20
local LEAST_SHARE = 64 -- terms; fewer do not pay for adding up the slices
local REDUCE_GROUP = 256

---k is split until there are this many work-groups for each compute unit.
tiles.SPLITK = { 0, 1, 2, 3, 4, 8 }

---The problem of every form's main default. They tie, so the first in the spec that applies is chosen.
tiles.LARGE = { m = 2048, n = 2048, k = 2048 }

---@param p table
---@param s table
---@return Expression tiles in one matrix
function tiles.count(p, s)
  return ceil_div(s.m, p.MWG) * ceil_div(s.n, p.NWG)
end

---The extents of A and of B as they are stored.
---@param s table
---@return table<string, { rows: Expression, columns: Expression }>
function tiles.stored(s)
  return {
    A = s.transa == "N" and { rows = s.m, columns = s.k } or { rows = s.k, columns = s.m },
    B = s.transb == "N" and { rows = s.k, columns = s.n } or { rows = s.n, columns = s.k },
  }
end

---The kernels count tiles and steps in 32 bits.
---@param p table
---@param s table
---@return table need
function tiles.countable(p, s)
  return need(at_most(max(s.m, s.n, s.k, tiles.count(p, s) * s.batch), (1 << 31) - 1024), "sizes below 2^31")
end

---The need that scratch space is no larger than the operands, unless it is small.
---@param s table
---@param bytes Expression
---@return table need
function tiles.affordable(s, bytes)
  local operands = ((s.m + s.n) * s.k * precision.input.bytes + s.m * s.n * precision.output.bytes) * s.batch
  return need(at_most(bytes, max(operands, SCRATCH_BYTES)), "less scratch space than its operands take")
end

---Adds up the slices' sums. The more there are, the more work-items share an element.
---@param s table
---@param partial View
---@param slices Expression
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
---@return table steps
function tiles.launch(p, s, kernel)
  local count = tiles.count(p, s)
  local function multiply(share, slices, partial)
    return merge(kernel, {
      groups = { count, slices, s.batch },
      arguments = { "m", "n", "k", { share = share }, "alpha", "A", "B", "beta", "C", partial },
    })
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
