local cost = include "xgemm/cost.lua"
local tiles = include "xgemm/tiles.lua"
local transposition = include "common/transposition.lua"

local LAUNCH = 4000 -- nanoseconds
local CACHE_RATE, MEMORY_RATE = 45, 23 -- bytes in a nanosecond, for each compute unit
local CACHED_BYTES, UNCACHED_BYTES = 220 << 10, 310 << 10 -- for each too: what stays in the cache, and what does not
local COLUMN, ROW = { m = 2048, n = 1, k = 2048 }, { m = 1, n = 2048, k = 2048 }

---The modes of the operand that is a matrix, and of the one that is a vector.
---@param p table
---@return string
---@return string
local function modes(p)
  if p.SWAP == 1 then return p.transb, p.transa end
  return p.transa, p.transb
end

---@param matrix hone.Buffer
---@param is_row boolean
---@return hone.Buffer its only row, or its only column
local function line(matrix, is_row)
  return matrix:with { kind = "vector", ld = is_row and matrix.ld or 1 }
end

---@param p table
---@param s table
---@return table arguments of xgemv_batched, all but the batch
local function product(p, s)
  local is_row, mode, vector_mode = p.SWAP == 1, modes(p)
  local A, x, length = s.A, s.B, s.m
  if is_row then A, x, length = s.B, s.A, s.n end
  -- A row of C is a column of its transpose, which is the product of the transposes.
  local trans = is_row and transposition.of_transpose[mode] or mode
  local upright = not transposition.transposes(trans)
  return {
    trans = trans, m = upright and length or s.k, n = upright and s.k or length, alpha = s.alpha, beta = s.beta,
    A = A, x = line(x, is_row == (vector_mode == "N")), y = line(s.C, is_row),
  }
end

---@param arguments table
---@return table step for the first product of the batch
local function call_once(arguments)
  local alone = { stride = 0, batched = false }
  return call("xgemv",
    merge(arguments, { A = arguments.A:with(alone), x = arguments.x:with(alone), y = arguments.y:with(alone) }))
end

---On a GPU, in the unit of the other forms' costs.
---@param p table
---@param s table
---@return table<string, hone.Expression> terms
local function cost_terms(p, s)
  local arguments, bytes = product(p, s), s.m * s.n * s.k * s.batch * precision.input.bytes // s.device.units
  local missed_percent = cost.missed_percent(bytes, CACHED_BYTES, UNCACHED_BYTES)
  local is_upright = not transposition.transposes(arguments.trans)
  local is_slow = unless(all(arguments.A:aligned(tiles.RUN), is_upright or equal(arguments.x.ld, 1)))
  return {
    launch = LAUNCH,
    slices = less(s.m * s.n * s.batch * (is_upright and 1 or 32), 128 * s.device.units) * LAUNCH,
    cache = bytes * (100 - missed_percent) // (100 * CACHE_RATE),
    memory = bytes * missed_percent // (100 * MEMORY_RATE),
    unaligned = is_slow * bytes // CACHE_RATE,
  }
end

---@param options { takes_batches: boolean }
---@return table form
return function(options)
  return {
    name = "vector",
    description = "for a C of one column or one row: a call of xgemv, which packs nothing",
    extensible = false, -- xgemv does not go through the output function
    parameters = { SWAP = { 0, 1 } }, -- C is a row
    constraints = {
      function(p) return select(2, modes(p)) ~= "C" end, -- xgemv cannot conjugate its vector
    },
    template = "xgemm/vector.cl",

    launch = function(p, s)
      local arguments = product(p, s)
      return {
        when(equal(s.batch, 1), call_once(arguments)),
        options.takes_batches and when(less(1, s.batch), call("xgemv_batched", merge(arguments, { batch = s.batch }))),
      }
    end,
    needs = function(p, s)
      local size = p.SWAP == 1 and "m" or "n"
      return {
        need(equal(s[size], 1), size .. " of 1"), need(options.takes_batches or equal(s.batch, 1), "a batch of 1"),
        less(0, s.k),
      }
    end,

    cost = cost_terms,
    defaults = {
      { suits = "cpu", sizes = COLUMN, parameters = { SWAP = 0 } },
      { suits = "gpu", sizes = COLUMN, parameters = { SWAP = 0 } },
      { suits = "cpu", sizes = ROW, parameters = { SWAP = 1 } },
      { suits = "gpu", sizes = ROW, parameters = { SWAP = 1 } },
      { suits = "cpu", sizes = tiles.DEEP, parameters = { SWAP = 0 } },
      { suits = "cpu", sizes = tiles.DEEP, parameters = { SWAP = 1 } },
    },
  }
end
