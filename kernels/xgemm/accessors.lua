-- An extension may say how an element of A or B is read, with the hook read_a or read_b. The fast forms move raw
-- vectors and boxes, so they multiply a dense copy that a launch of its own has made through that accessor.
local tiles = include "xgemm/tiles.lua"

local GROUP = 64
local RUN = tiles.RUN

---@param s table
---@return table problem `s`, with a copy in place of each operand that has an accessor
---@return table steps that make the copies
local function with_copies(s)
  local problem, steps = merge(s), {}
  for name, stored in sorted(tiles.stored(s)) do
    if s.overrides_hook("read_" .. name:lower()) then
      local shape = batched(matrix(name .. "_dense", round_up(stored.rows, RUN), stored.columns), s.batch)
      local copy = scratch(typed(shape, "input"))
      problem[name] = copy:read_only():with { aligned = function(_, count) return multiple(RUN, count) end }
      steps[#steps + 1] = {
        kernel = "xgemm_read_" .. name:lower(),
        group = { GROUP, 1 },
        groups = { ceil_div(stored.rows * stored.columns, GROUP), s.batch },
        arguments = { { rows = stored.rows }, { columns = stored.columns }, { from = s[name] }, { to = copy } },
      }
    end
  end
  return problem, steps
end

---@param s table
---@return boolean
local function has_accessor(s)
  return s.overrides_hook "read_a" or s.overrides_hook "read_b"
end

---Makes a form work on those copies.
---@param form table|false
---@return table|false form
return function(form)
  if not form then return false end
  local launch, needs = form.launch, form.needs
  function form.launch(p, s)
    if not has_accessor(s) then return launch(p, s) end
    local problem, steps = with_copies(s)
    local product = launch(p, problem)
    if product.kernel and not product.arguments then -- by default it would get the call's own operands
      product.arguments = { "m", "n", "k", "batch", "alpha", { A = problem.A }, { B = problem.B }, "beta", "C" }
    end
    return { steps, product }
  end
  function form.needs(p, s)
    return needs and needs(p, has_accessor(s) and with_copies(s) or s) or {}
  end
  return form
end
