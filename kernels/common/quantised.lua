-- C = alpha * A * B + beta * C, where each row of A is stored as blocks along k. Makes that spec for a list of block
-- formats, which are the values of its mode `format`.

---Gives a form's functions and its template the block format, as BLOCK.
---@param form table
---@param formats table<string, hone.Block>
local function add_block(form, formats)
  local derived = form.derived --[[@as fun(p: table, block: hone.Block): table]]
  function form.derived(p)
    local block = formats[p.format]
    return merge({ BLOCK = block }, derived and derived(p, block))
  end
end

---@param s table
---@return hone.Expression
local function no_product(s) return is_zero(s.alpha) end

---@param given table names or paths of block formats, and the name of the `routine` if it is not the spec's
---@return hone.Spec
return function(given)
  local formats, problems, names = {}, {}, { c_type = given.c_type }
  for index, each in ipairs(given) do
    local format = block_format(each)
    formats[format.name], names[index] = format, format.name
    for _, n in ipairs { 1, 16, 512 } do problems[#problems + 1] = { format = format.name, n = n } end
  end
  local function format_of(s) return formats[s.format] end

  local forms = {
    include "xqgemm/direct.lua", include "xqgemm/dots.lua", include "xqgemm/packed.lua",
    include "xqgemm/wgmma.lua", include "xqgemm/mma.lua", include "xqgemm/staged.lua", include "xqgemm/decoded.lua",
  }
  for _, form in ipairs(forms) do
    if form then add_block(form, formats) end
  end

  return {
    description = "the product of weights in quantised blocks and a matrix",
    requires = { "float" },
    sizes = { m = 4096, n = 1, k = 4096 },
    modes = { format = names },
    arguments = {
      "format", "m", "n", "k", scalar "alpha", unread(in_blocks(matrix("A", "k", "m"), format_of), no_product),
      unread(matrix("B", "k", "n"), no_product), scalar "beta",
      unread(inout(matrix("C", "m", "n")), function(s) return is_zero(s.beta) end),
    },
    index = "long",
    calls = { "xgemm" },
    routines = given.routine and {
      [given.routine] = {
        description = "C = alpha * A * B + beta * C, where C is m by n and B is k by n, both column-major. "
          .. "A is m rows of blocks, and its offset and lda count bytes.",
      },
    },
    legal = function(s) return multiple(s.k, format_of(s).elements) end,
    empty = function(s)
      return any(equal(s.m, 0), equal(s.n, 0), all(any(no_product(s), equal(s.k, 0)), is_one(s.beta)))
    end,
    degenerate = function(s) return any(no_product(s), equal(s.k, 0)) end,
    forms = forms,
    parts = given.routine and { ["x" .. given.routine] = { problems = problems } },

    reference = function(a, i, j)
      local A, B, sum = a.A, a.B, 0
      for l = 0, a.k - 1 do sum = sum + A(l, i) * B(l, j) end
      return a.alpha * sum + a.beta * a.C(i, j)
    end,
    terms = function(s) return s.k end,
    flops = function(s) return 2 * s.m * s.n * s.k end,
  }
end
