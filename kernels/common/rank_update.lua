-- The updates of one triangle of a symmetric or Hermitian C: by A times its transpose, or by A times B's transpose
-- and B times A's. Each product is a call of xgemmt.
local blas = include "common/blas.lua"
local level3 = include "common/level3.lua"
local triangle = include "common/triangle.lua"

---An operand that is n by k once the mode has been applied.
---@param name string
---@return hone.Argument
local function operand(name)
  return unread(matrix(name,
    function(s) return s.trans == "N" and s.n or s.k end,
    function(s) return s.trans == "N" and s.k or s.n end), level3.has_no_product)
end

---The triangle of C = alpha * op(X) * op(Y)' + beta * C, where ' is the mode `transposed`.
---@param s table
---@param transposed string
---@param given table the other arguments of xgemmt
---@return table step
local function product(s, transposed, given)
  local modes = s.trans == "N" and { transb = transposed } or { transa = transposed }
  return call("xgemmt", merge(modes, { m = s.n, n = s.n, k = s.k, C = s.C, upper = s.triangle == "upper" }, given))
end

---The second product of her2k takes the conjugate of alpha, which a plan cannot make. With alpha applied to a copy of
---one operand, both products take 1.
---@param s table
---@return table steps
local function hermitian_pair(s)
  local rows, columns, scaled_name, other_name = s.n, s.k, "A", "B"
  if s.trans ~= "N" then rows, columns, scaled_name, other_name = s.k, s.n, "B", "A" end
  local has_product = unless(any(is_zero(s.alpha), equal(s.k, 0)))
  local scaled = level3.aligned_scratch("scaled", rows, choose(has_product, columns, 0), "input")
  local X, Y, k = scaled:read_only(), s[other_name], choose(has_product, s.k, 0)
  return {
    when(has_product, call("xomatcopy", { m = rows, n = columns, alpha = s.alpha, A = s[scaled_name], B = scaled })),
    product(s, "C", { k = k, alpha = 1, A = X, B = Y, beta = s.beta }),
    when(has_product, product(s, "C", { alpha = 1, A = Y, B = X, beta = 1 })),
  }
end

---@param p table
---@param s table
---@param update { is_hermitian: boolean, has_b: boolean }
---@return table steps
local function launch(p, s, update)
  local B = update.has_b and s.B or s.A
  local first = { alpha = s.alpha, A = s.A, B = B, beta = s.beta }
  if not update.is_hermitian then
    local second = { alpha = s.alpha, A = B, B = s.A, beta = 1 }
    return { product(s, "T", first), update.has_b and when(unless(is_zero(s.alpha)), product(s, "T", second)) }
  end
  -- The imaginary parts of the diagonal need not be set on entry, and rounding must not leave any.
  local make_diagonal_real = {
    kernel = "real_diagonal", group = { p.WGS }, groups = { ceil_div(s.n, p.WGS) }, arguments = { "n", "C" },
  }
  return {
    when(unless(is_zero(s.beta)), make_diagonal_real),
    update.has_b and hermitian_pair(s) or product(s, "C", first),
    make_diagonal_real,
  }
end

---@param a table
---@param i integer
---@param j integer
---@param update { is_hermitian: boolean, has_b: boolean }
---@return any
local function reference(a, i, j, update)
  if level3.in_triangle(a, i, j) == 0 then return a.C(i, j) end
  local mirror = update.is_hermitian and "C" or "T"
  local A, B = level3.op(a.A, a.trans), level3.op(update.has_b and a.B or a.A, a.trans)
  local sum = a.alpha * level3.product(A, level3.op(B, mirror), a.k, i, j)
  if update.has_b then
    sum = sum + (update.is_hermitian and conj(a.alpha) or a.alpha) * level3.product(B, level3.op(A, mirror), a.k, i, j)
  end
  sum = sum + a.beta * a.C(i, j)
  return update.is_hermitian and i == j and level3.real_part(sum) or sum
end

---@param update { name: string, description: string, formula: string, is_hermitian: boolean, has_b: boolean }
---@return table spec
return function(update)
  local transposed = update.is_hermitian and "C" or "T"
  local function scalar_of(name, is_real) return is_real and typed(scalar(name), "real") or scalar(name) end
  local arguments = { "n", "k", scalar_of("alpha", update.is_hermitian and not update.has_b), operand "A" }
  local names = { "n", "k", "alpha", "A" }
  if update.has_b then arguments[5], names[5] = operand "B", "B" end
  table.insert(arguments, scalar_of("beta", update.is_hermitian))
  table.insert(arguments, level3.partly_stored(inout(matrix("C", "n", "n")), level3.in_triangle))
  table.move({ "beta", "C" }, 1, 2, #names + 1, names)

  -- As in BLAS, a real update takes C for T, and a complex one takes only the transposition that it is named for.
  local refused = precision.can.conjugate and (update.is_hermitian and "T" or "C") or nil
  local trans = merge(blas.transposition "trans", { refuses = refused })
  ---Row-major matrices are column-major transposes. For her2k, exchanging A and B stands for conjugating alpha.
  local function to_column_major(choices)
    local is_upright = (choices.trans == "N") == (choices.layout == "column")
    local changes = { trans = is_upright and "N" or transposed }
    if choices.layout == "column" then return changes end
    changes.triangle = triangle.opposite[choices.triangle]
    return merge(changes, update.has_b and { A = "B", B = "A" } or {})
  end

  return merge(level3.CALLS_ONLY, {
    description = update.description,
    sizes = { n = 1024, k = 1024 },
    modes = { triangle = triangle.halves, trans = { "N", transposed } },
    arguments = arguments,
    requires = { update.is_hermitian and "conjugate" or nil },
    calls = { "xgemmt", update.is_hermitian and update.has_b and "xomatcopy" or nil },
    template = update.is_hermitian and "level3/real-diagonal.cl" or nil,
    parameters = update.is_hermitian and { WGS = { 64 } } or nil,
    narrower = update.is_hermitian and { { WGS = 8 }, { WGS = 1 } } or nil,
    routines = {
      [update.name] = {
        description = update.formula .. ", in one triangle of C. C is n by n, and op(A) is n by k.",
        arguments = { blas.layout, triangle.choice, trans, table.unpack(names) },
        call = to_column_major,
      },
    },
    empty = function(s) return any(equal(s.n, 0), all(any(is_zero(s.alpha), equal(s.k, 0)), is_one(s.beta))) end,
    launch = function(p, s) return launch(p, s, update) end,
    reference = function(a, i, j) return reference(a, i, j, update) end,
    -- Between two products C is rounded to its own type.
    tolerance = update.has_b and precision.output.bytes < precision.accumulator.bytes and 2 ^ -6 or nil,
    terms = function(s) return update.has_b and 2 * s.k or s.k end,
    flops = level3.flops(function(s) return s.n * s.n * s.k / (update.has_b and 1 or 2) end),
  })
end
