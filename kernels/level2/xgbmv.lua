-- y = alpha * op(A) * x + beta * y, where only a band or a triangle of A is stored. Work-groups take tiles of the band,
-- and a second launch adds up their sums in order. A symmetric product uses each element twice, and reads it once.
local band = include "common/band.lua"
local blas = include "common/blas.lua"
local cpu = include "common/cpu.lua"
local stream = include "common/stream.lua"
local triangle = include "common/triangle.lua"

local BYTES = precision.accumulator.bytes

---A symmetric, packed or strict matrix is a triangle of order n: the upper one if ku is not 0, and then kl is ignored.
---@param s table
---@return Band
local function stored(s)
  local is_triangle = s.op == "S" and 1 or any(equal(s.storage, band.PACKED), s.strict)
  return {
    storage = s.storage, rows = choose(is_triangle, s.n, s.m), columns = s.n,
    kl = choose(all(is_triangle, s.ku), 0, s.kl), ku = s.ku, strict = s.op ~= "S" and s.strict or 0,
  }
end

---@param s table
---@return hone.Expression
local function x_length(s) return s.op == "T" and stored(s).rows or s.n end

---@param s table
---@return hone.Expression
local function y_length(s) return s.op == "N" and stored(s).rows or s.n end

---@param s table
---@return hone.Expression
local function diagonals(s)
  local b = stored(s)
  return min(b.kl, b.rows - 1) + min(b.ku, b.columns - 1) + 1
end

---@param s table
---@return hone.Expression
local function no_product(s) return is_zero(s.alpha) end

---The kernels take a symmetric matrix's main diagonal apart from the rest.
---@param s table
---@return Band
local function swept(s) return merge(stored(s), { strict = s.op == "S" and 1 or nil }) end

---@param p table
---@param s table
---@return table steps
local function launch_direct(p, s)
  local length = y_length(s)
  local sums, groups = scratch(array("sums", choose(s.in_place, length, 0))), { ceil_div(length, p.WGS) }
  return {
    {
      group = { p.WGS }, groups = groups,
      arguments = band.arguments(s.A, swept(s), { "conjugated", "in_place", "alpha", "x", "beta", "y", sums }),
    },
    when(s.in_place, {
      kernel = "xgbmv_epilogue", group = { p.WGS }, groups = groups,
      arguments = { { length = length }, "alpha", sums:read_only(), "beta", "y" },
    }),
  }
end

---@param p table
---@param s table
---@return table steps
local function launch_tiles(p, s)
  local b, length, on_cpu = swept(s), y_length(s), p.FORM == "cpu"
  local panels = ceil_div(s.n, p.COLUMNS)
  local height = round_up(min(b.rows, p.COLUMNS + diagonals(s) + 2 * p.VW), p.VW) -- of the tallest panel
  local strips = ceil_div(height, p.ROWS)
  local row_sums = scratch(matrix("row_sums", height, s.op == "T" and 0 or panels))
  local column_sums = scratch(matrix("column_sums", panels * p.COLUMNS, s.op == "N" and 0 or strips))
  local terms = s.op == "T" and strips or diagonals(s) // p.COLUMNS
  local lanes = on_cpu and p.COLUMNS or choose(less(terms, 16), p.WGS, p.WGS // 8)
  local below, above = band.reach(b)
  return {
    {
      group = { p.WGS }, groups = { panels * strips }, local_bytes = p.LOCAL_NUMBERS * BYTES,
      arguments = band.arguments(s.A, b, {
        "conjugated", "x", row_sums, column_sums, { strips = strips },
        not on_cpu and { in_runs = all(equal(s.storage, band.FULL), s.A:aligned(p.VW)) } or nil,
      }),
    },
    {
      kernel = "xgbmv_epilogue", group = { p.WGS }, groups = { ceil_div(length, lanes) },
      arguments = {
        { m = b.rows }, "n", { below = below }, { above = above }, { lanes = lanes }, "alpha",
        row_sums:read_only(), column_sums:read_only(), "beta", "y",
      },
    },
  }
end

---Tiles would be mostly empty in a narrow band, which is left to the general form.
---@param least integer
---@return function needs
local function at_least(least)
  return function(_, s) return { need(at_most(least, diagonals(s)), least .. " diagonals or more") } end
end

---A row-major matrix is the column-major one of its transpose.
---@param layout string
---@param trans string
---@return table
local function transposition(layout, trans)
  local transposed = (trans ~= "N") == (layout == "column")
  return { op = transposed and "T" or "N", conjugated = trans == "C" and 1 or 0 }
end

local GENERAL = { storage = band.BANDED, strict = 0, in_place = 0 }

local routines = {
  gbmv = {
    description = "gemv, where A has kl diagonals below the main one and ku above it, in band storage.",
    arguments = { blas.layout, blas.transposition "trans", "m", "n", "kl", "ku", "alpha", "A", "x", "beta", "y" },
    call = function(choices)
      local exchanged = choices.layout == "row" and { m = "n", n = "m", kl = "ku", ku = "kl" } or nil
      return merge(GENERAL, transposition(choices.layout, choices.trans), exchanged)
    end,
  },
}

local symmetry = precision.can.conjugate and "Hermitian" or "symmetric"
for _, kind in ipairs(band.KINDS) do
  ---@param choices table
  ---@return table
  local function shape(choices) return merge(GENERAL, band.triangle_of(kind, choices), { m = "n" }) end

  routines[kind.symmetric .. "mv"] = {
    description = ("y = alpha * A * x + beta * y, where A is %s, %s."):format(symmetry, kind.description),
    arguments = band.listed(kind, { blas.layout, triangle.choice, "n", "k", "alpha", "A", "x", "beta", "y" }, "kl"),
    call = function(choices)
      return merge(shape(choices), { op = "S", conjugated = choices.layout == "row" and 1 or 0 })
    end,
  }
  -- With a unit diagonal the product is x plus that of the strict triangle.
  routines[kind.triangular .. "mv"] = precision.input.word == precision.output.word and {
    description = ("x = op(A) * x, where A is triangular, %s."):format(kind.description),
    arguments = band.listed(kind, {
      blas.layout, triangle.choice, blas.transposition "transa", triangle.diagonal_choice, "n", "k", "A",
      { name = "x", passed_as = "y" },
    }, "kl"),
    call = function(choices)
      local unit = choices.diagonal == "unit" and 1 or 0
      return merge(shape(choices), transposition(choices.layout, choices.transa), {
        alpha = 1, beta = unit, strict = unit, in_place = 1,
      })
    end,
  } or nil
end

---@param count integer of diagonals
---@return table a problem of 2^24 elements
local function banded(count)
  local order = (1 << 24) // (count - 1)
  return { m = order, n = order, kl = count - 1, storage = band.BANDED }
end

---@param modes table
---@return boolean
local function is_symmetric(modes) return modes.op == "S" end

---@param modes table
---@return boolean
local function is_unsymmetric(modes) return modes.op ~= "S" end

local WIDE, NARROW = { m = 8192, n = 8192, kl = 8191 }, banded(65)
local PAIR = BYTES <= 8 and 2 or 1
local RUN_OF_32 = 32 * precision.parts // BYTES -- the elements whose parts fill vectors of 32 bytes
local FEW_REGISTERS = { WGS = 64, LANES = 16, VW = PAIR, STEPS = 4, WPT = 4 }
local SHORT_COLUMNS = { VW = RUN_OF_32, AHEAD = 2048, ROWS = 2048, COLUMNS = 512 }

return {
  description = "the product of a vector and a banded, symmetric or triangular matrix",
  sizes = { m = 4096, n = 4096 },
  integers = {
    kl = { 0, 1, 7, 40, 1000, default = 4095 }, ku = { 0, 0, 33, 1000 }, storage = band.STORAGES,
    strict = { 0, 0, 1, 0, 1, 1, 0 }, conjugated = { 0, 1 },
    in_place = { 0, 1, 1, 0, 0 }, -- y may be x
  },
  -- Only in full storage can a GPU read aligned runs.
  selects_by = function(s) return { s.n * diagonals(s), diagonals(s), choose(equal(s.storage, band.FULL), 1, 8) } end,
  -- S is symmetric, or Hermitian in a precision that can conjugate.
  modes = { op = { "N", "T", "S" } },
  arguments = {
    "m", "n", "kl", "ku", "storage", "strict", "conjugated", "in_place", scalar "alpha",
    unread(band.matrix("A", stored), no_product), unread(vector("x", x_length), no_product),
    scalar "beta", unread(inout(vector("y", y_length)), function(s) return is_zero(s.beta) end),
  },
  index = "long",
  routines = routines,
  legal = function(s)
    return any(less(s.storage, band.PACKED), all(equal(s.storage, band.PACKED), band.fits(s.n)))
  end,
  empty = function(s) return any(equal(stored(s).rows, 0), equal(s.n, 0), all(no_product(s), is_one(s.beta))) end,
  degenerate = no_product,

  -- A tile is ROWS by COLUMNS, and a work-item reads WPT columns at a time.
  forms = stream.forms({ template = "xgbmv/tiles.cl", launch = launch_tiles }, {
    general = {
      parameters = { WGS = powers(64, 256, 64) }, template = "xgbmv/direct.cl", launch = launch_direct,
      narrower = { { WGS = 8 }, { WGS = 1 } },
    },
    gpu = {
      parameters = {
        WGS = powers(64, 512, 256), LANES = powers(8, 64, 32), WPT = powers(2, 16, BYTES <= 8 and 8 or 4),
        VW = powers(1, stream.run_of(16, "input"), stream.run_of(16, "input")), STEPS = powers(1, 16, 2),
      },
      derived = function(p)
        local rows, columns = p.STEPS * p.LANES * p.VW, p.WGS // p.LANES * p.WPT
        local for_rows, for_columns = p.WGS // p.LANES * rows, columns * (p.LANES + 1)
        return {
          ROWS = rows, COLUMNS = columns,
          LOCAL_NUMBERS = (p.op ~= "T" and for_rows or 0) + (p.op ~= "N" and for_columns or 0),
        }
      end,
      constraints = {
        function(p) return p.COLUMNS >= 16 and p.WPT * p.VW * BYTES <= 256 end,
        function(p) return p.LOCAL_NUMBERS * BYTES <= 48 << 10 end,
      },
      needs = at_least(12),
      defaults = {
        { sizes = WIDE, parameters = { LANES = 16, STEPS = 4, WPT = 4 }, where = is_unsymmetric },
        { sizes = WIDE, where = is_symmetric },
        { sizes = merge(WIDE, { storage = band.PACKED }), parameters = { LANES = 16, VW = PAIR, STEPS = 4, WPT = 4 } },
        { sizes = NARROW, parameters = { WGS = 128, LANES = 16, VW = PAIR, STEPS = 8, WPT = 4 } },
      },
      small = {
        { sizes = WIDE, parameters = FEW_REGISTERS },
        { sizes = merge(WIDE, { storage = band.PACKED }), parameters = FEW_REGISTERS },
        { sizes = NARROW, parameters = FEW_REGISTERS },
      },
      preferring_small = { "adreno", "apple", "gcn", "mali" },
    },
    cpu = {
      parameters = {
        WGS = { 1 }, WPT = powers(1, 8, 4), VW = stream.cpu_runs, AHEAD = stream.cpu_ahead,
        ROWS = powers(1024, 16384, math.max(32768 // BYTES, 1024)), COLUMNS = powers(64, 1024, 128),
        DIRECTION = { "columns", "diagonals" },
      },
      derived = function(p)
        local count = p.ROWS + (p.DIRECTION == "diagonals" and p.COLUMNS or 0)
        return { LOCAL_NUMBERS = count * (p.op == "S" and 2 or 1) }
      end,
      constraints = { function(p) return p.DIRECTION == "columns" or p.WPT == 1 and p.ROWS == 2048 end },
      needs = function(p, s)
        local is_narrow = all(less(diagonals(s), 32), less(s.storage, band.PACKED))
        local spills_on_avx2 = p.op == "S" and p.WPT * p.VW * BYTES > 256
        return {
          need(p.DIRECTION == "columns" or is_narrow, "fewer than 32 diagonals, not packed"),
          spills_on_avx2 and cpu.need_vectors(s, 64) or nil,
        }
      end,
      -- Short columns lie end to end, and a core follows them best one or two at a time.
      defaults = {
        { sizes = WIDE, where = is_unsymmetric },
        { sizes = WIDE, parameters = { WPT = 8 // precision.parts, AHEAD = 512 }, where = is_symmetric },
        { sizes = WIDE, parameters = { VW = RUN_OF_32 }, where = is_symmetric }, -- to fit AVX2's registers
        { sizes = banded(257), parameters = merge(SHORT_COLUMNS, { WPT = 1 }) },
        { sizes = banded(33), parameters = merge(SHORT_COLUMNS, { WPT = 2 }), where = is_unsymmetric },
        { sizes = banded(33), parameters = merge(SHORT_COLUMNS, { WPT = 1 }), where = is_symmetric },
        { sizes = banded(5), parameters = merge(SHORT_COLUMNS, { WPT = 1, DIRECTION = "diagonals" }) },
      },
    },
  }),
  parts = {
    xgbmv = { problems = { merge(NARROW, { op = "N" }), merge(NARROW, { op = "T" }) } },
    xtrmv = {
      description = "products with a triangular matrix",
      problems = { merge(WIDE, { op = "N" }), merge(WIDE, { op = "T" }) },
    },
    xsymv = { description = "products with a symmetric matrix", modes = { op = "S" }, problems = { WIDE, NARROW } },
  },

  reference = function(a, i)
    local b, sum = stored(a), 0
    local below, above = band.reach(b)
    local function element(row, column)
      local value = a.A(band.place(b, row, column))
      return a.conjugated ~= 0 and conj(value) or value
    end
    for j = math.max(i - below, 0), a.op == "T" and -1 or math.min(i + above, a.n - 1) do
      -- On a symmetric matrix's diagonal, the two halves add up to the real part.
      sum = sum + element(i, j) * a.x(j) * (a.op == "S" and j == i and 0.5 or 1)
    end
    for l = math.max(i - above, 0), a.op == "N" and -1 or math.min(i + below, b.rows - 1) do
      sum = sum + (a.op == "S" and conj(element(l, i)) * (l == i and 0.5 or 1) or element(l, i)) * a.x(l)
    end
    return a.alpha * sum + a.beta * a.y(i)
  end,
  terms = function(s) return math.min(x_length(s), diagonals(s) * (s.op == "S" and 2 or 1)) end,
  elements = function(s) return band.count(stored(s)) + x_length(s) + 2 * y_length(s) * stream.output_weight end,
}
