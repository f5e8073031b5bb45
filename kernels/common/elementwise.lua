-- Makes a spec whose `map` computes each element of its outputs from the same element of its inputs.
local stream = include "common/stream.lua"

-- An output of at least this many bytes would not stay in a CPU's caches.
local UNCACHED_BYTES = 1 << 24

-- Whether inputs and outputs are of one type, which loads and stores convert to a wider one and back.
local LOADS_CONVERT = precision.parts == 1 and precision.output.bytes < precision.accumulator.bytes
  and precision.input.word == precision.output.word and precision.input.fraction_bits == precision.output.fraction_bits

---Where an output is only written, a CPU can do so without first reading it into the cache.
---@param p table
---@param s table
---@param vector stream.Operand
---@return hone.Expression
local function is_uncached(p, s, vector)
  local is_unread = vector.access == "out" or vector.unread ~= nil and vector.unread(s)
  return all(is_unread, s[vector.name]:aligned(p.VW), at_most(UNCACHED_BYTES, s.n * precision.output.bytes))
end

---@param given table a spec's fields, with `map` in place of its forms
---@return table
return function(given)
  local fields = merge({ index = "long", borrows = "xaxpy", empty = function(s) return equal(s.n, 0) end }, given)
  if not fields.map then error("an element-wise spec needs a 'map'") end
  local code, vectors, scalars = stream.take_code(fields, "map"), stream.operands(fields.arguments)
  local batches, copies, moved = nil, fields.copies, 0
  for _, each in ipairs(fields.arguments) do batches = batches or each.batches end
  for _, each in ipairs(vectors) do
    moved = moved + (each.access == "in" and 1 or stream.output_weight * (each.access == "out" and 1 or 2))
  end
  fields.copies, fields.borrows = nil, fields.borrows or nil
  fields.elements = fields.elements or function(s) return moved * s.n * (batches and s[batches] or 1) end

  -- A work-group has WGS work-items, and each updates WPT runs.
  fields.forms = stream.forms({
    template = "stream/elementwise.cl",
    derived = function(p)
      return {
        BLOCK = p.WGS * p.WPT * p.VW, STREAMS = stream.streams(p, vectors),
        code = code(p), vectors = vectors, scalars = scalars,
        is_batched = batches ~= nil,
        is_copy = copies == true, keeps_bits = copies == true and LOADS_CONVERT,
      }
    end,
    launch = function(p, s)
      local passed = stream.kernel_arguments(p, s, fields, vectors)
      for _, each in ipairs(vectors) do
        if each.unread then passed[#passed + 1] = { [each.name .. "_unread"] = each.unread(s) } end
        if p.FORM == "cpu" and each.access ~= "in" and (each.access == "out" or each.unread) then
          passed[#passed + 1] = { [each.name .. "_uncached"] = is_uncached(p, s, each) }
        end
      end
      local groups = ceil_div(s.n, p.BLOCK) * (batches and s[batches] or 1)
      return { kernel = "elementwise", group = { p.WGS }, groups = { groups }, arguments = passed }
    end,
  }, {
    general = {
      parameters = { WGS = powers(32, 2048, 64), WPT = powers(1, 8, 4), VW = { 1 } },
      narrower = { { WGS = 8 }, { WGS = 1 } },
    },
    gpu = {
      parameters = { WGS = powers(64, 1024, 256), WPT = powers(1, 8), VW = stream.gpu_runs "output" },
      small = { { parameters = { WGS = 64, WPT = 2 } } },
    },
    cpu = {
      parameters = { WGS = { 1 }, WPT = powers(64, 16384, 1024), VW = stream.cpu_runs, AHEAD = stream.cpu_ahead },
    },
  })
  return fields
end
