-- B = alpha * op(A)
local blas = include "common/blas.lua"
local stream = include "common/stream.lua"

local bytes = precision.accumulator.bytes

---@param p table with the mode
---@return boolean
local function is_copy(p) return p.trans == "N" end

---@param p table
---@return boolean
local function is_transposition(p) return not is_copy(p) end

---@param p table
---@return integer
local function local_bytes(p) return (is_copy(p) or p.FORM == "cpu") and 0 or (p.MWG + p.PAD) * p.NWG * bytes end

---@param p table
---@return boolean
local function divides_evenly(p) return p.MWG * p.NWG >= p.WGS * p.VW and p.MWG >= p.VW end

---A copy has no tile to pad, and a transposition writes runs across its tile.
---@param p table
---@return boolean
local function suits_mode(p)
  if is_copy(p) then return p.PAD == 0 end
  return p.NWG >= math.max(p.VW, 8) and p.MWG <= 512
end

---@param p table
---@return boolean
local function is_moderate(p) return p.MWG * p.NWG <= 16 * p.WGS * p.VW and local_bytes(p) <= 1 << 17 end

---Stores that go past the cache save reading B first, but only if they fill its lines.
---@param p table
---@param s table
---@return hone.Expression[]
local function whole_lines(p, s)
  local line = math.max(64 // precision.output.bytes, p.VW)
  return { p.UNCACHED == 1 and need(s.B:aligned(line), "columns of B that start on cache lines") or nil }
end

---@param trans string
---@param m integer
---@param n integer
---@param description string
---@return table
local function part(trans, m, n, description)
  return { description = description, modes = { trans = trans }, problems = { { m = m, n = n } } }
end

return {
  description = "a scaled copy or transpose of a matrix",
  sizes = { m = 4096, n = 4096 },
  modes = { trans = blas.transpositions },
  arguments = {
    "m", "n", scalar "alpha", unread(matrix("A", "m", "n"), function(s) return is_zero(s.alpha) end),
    output(matrix("B",
      function(s) return is_copy(s) and s.m or s.n end,
      function(s) return is_copy(s) and s.n or s.m end)),
  },
  index = "long",
  routines = {
    omatcopy = {
      description = "B = alpha * op(A), where A is m by n. The two must not overlap.",
      arguments = { blas.layout, blas.transposition "trans", "m", "n", "alpha", "A", "B" },
      call = function(choices)
        local trans = blas.mode(choices.trans)
        return choices.layout == "row" and { trans = trans, m = "n", n = "m" } or { trans = trans }
      end,
    },
  },
  empty = function(s) return any(equal(s.m, 0), equal(s.n, 0)) end,

  -- A work-group of WGS work-items moves MWG by NWG of A. In local memory each column is followed by PAD elements.
  forms = stream.forms({
    template = "xomatcopy/xomatcopy.cl",
    launch = function(p, s)
      return {
        group = { p.WGS }, groups = { ceil_div(s.m, p.MWG) * ceil_div(s.n, p.NWG) }, local_bytes = local_bytes(p),
        arguments = {
          "m", "n", "alpha", "A", "B", { in_runs = all(unless(is_zero(s.alpha)), stream.in_runs(p, s.A, s.B)) },
        },
      }
    end,
  }, {
    general = {
      parameters = { WGS = powers(32, 256, 64), MWG = { 16, 32 }, NWG = { 16, 32 }, VW = { 1 }, PAD = { 1, 0 } },
      constraints = { divides_evenly, suits_mode },
    },
    gpu = {
      parameters = {
        WGS = powers(64, 512, 256), MWG = powers(32, 1024, 64), NWG = powers(1, 128, 64),
        VW = stream.gpu_runs "output", PAD = { 1, 0 },
      },
      constraints = { divides_evenly, suits_mode, is_moderate },
      defaults = {
        { where = is_copy, parameters = { MWG = 256, NWG = 4 } },
        { where = is_transposition, parameters = bytes > 4 and { MWG = 32, NWG = 32 } or {} },
      },
    },
    cpu = {
      parameters = {
        WGS = { 1 }, MWG = powers(16, 4096, 128), NWG = powers(4, 512, 128), VW = stream.cpu_runs, PAD = { 0 },
        UNCACHED = { 0, 1 }, -- whether stores go past the cache
      },
      needs = whole_lines,
      constraints = { divides_evenly, suits_mode },
      defaults = { { where = is_copy, parameters = { MWG = 4096, NWG = 8 } }, { where = is_transposition } },
    },
  }),
  parts = {
    copy_fast = part("N", 4096, 4096, "a copy of whole, aligned tiles"),
    copy_pad = part("N", 2001, 1999, "a copy with ragged edges and unaligned columns"),
    transpose_fast = part("T", 4096, 4096, "a transposition of whole, aligned tiles"),
    transpose_pad = part("T", 2001, 1999, "a transposition with ragged edges and unaligned columns"),
  },

  reference = function(a, i, j)
    local element = is_copy(a) and a.A(i, j) or a.A(j, i)
    return a.alpha * (a.trans == "C" and conj(element) or element)
  end,
  elements = function(s) return s.m * s.n * (1 + stream.output_weight) end,
}
