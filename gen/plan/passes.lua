-- The word `passes`: a loop in which each round reads what the one before it wrote.
local buffer_view = require "gen.plan.buffer_view"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"

local words = expression.vocabulary

---Scratch memory like `result`. Results between the passes never go to that itself, as it may be write-only, and as
---selection can try another variant only while no output has been written.
---@param result View
---@param number integer
---@return View
local function spare(result, number)
  local rows, columns, batches = table.unpack(result.extents)
  return result:with {
    name = ("%s_pass%d"):format(result.name, number), offset = 0, ld = rows, stride = rows * columns,
    scratch_size = rows * columns * batches, outer_stride = result.inner and rows * columns * result.inner,
  }
end

---@param loops { times: function, when: function }
---@return fun(count: Expression, source: View, result: View, body: function): table
return function(loops)
  local times, when = loops.times, loops.when
  return function(count, source, result, body)
    if not (buffer_view.is(source) and buffer_view.is(result) and result.writable and type(body) == "function") then
      errors.at_caller("passes takes a count, the buffer to read, the buffer to write, and a function")
    elseif source.name == result.name then
      errors.at_caller("passes cannot end in the buffer that it starts from")
    end
    local even, odd = spare(result, 0), spare(result, 1)
    local function pass(round, from, to) return body(round, from:read_only(), to) end
    local function from_spare(round, last)
      return {
        when(round % 2, pass(round, even, last or odd)), when(words.multiple(round, 2), pass(round, odd, last or even)),
      }
    end
    return {
      when(words.at_most(count, 1), pass(0, source, result)),
      when(words.less(1, count), {
        pass(0, source, even),
        times(count - 2, function(i) return from_spare(i + 1) end),
        from_spare(count - 1, result),
      }),
    }
  end
end
