-- Makes a spec that reduces vectors to a few numbers, in two stages: work-groups reduce a share each to a state,
-- and then one combines their states.
local stream = include "common/stream.lua"

local real_bytes = precision.accumulator.bytes // precision.parts
local FIELD_BYTES = { number = precision.accumulator.bytes, real = real_bytes, index = math.max(real_bytes, 4) }

---@param state table<string, string>
---@return integer bytes
---@return integer fields
---@return boolean has_index
local function measure(state)
  local bytes, count, has_index = 0, 0, false
  for name, kind in sorted(state) do
    if not FIELD_BYTES[kind] then
      error(("the state's field '%s' must be a number, a real or an index"):format(name))
    end
    bytes, count, has_index = bytes + FIELD_BYTES[kind], count + 1, has_index or kind == "index"
  end
  return bytes, count, has_index
end

---@param given table a spec's fields, with `state`, `map`, `combine` and `finish` in place of its forms
---@return table
return function(given)
  local fields = merge({ index = "long", borrows = "xdot", terms = function(s) return s.n end }, given)
  local has_code = (fields.map or fields.accumulate) and fields.combine and fields.finish
  if not (has_code and next(fields.state or {})) then
    error("a reduction needs a 'state', a 'map' or an 'accumulate', a 'combine' and a 'finish'")
  end
  local code = stream.take_code(fields, "start", "map", "accumulate", "combine", "finish")
  local state, vectors, scalars = fields.state, stream.operands(fields.arguments)
  local state_bytes, state_fields, has_index = measure(state)
  local results = {}
  for _, each in ipairs(fields.arguments) do
    if each.batches or each.columns == "n" and each.access ~= "in" then
      error(("a reduction has no batches and only reads its vectors, unlike %s"):format(each.name))
    end
    results[#results + 1] = each.kind == "vector" and each.access ~= "in" and each.name or nil
  end
  fields.state, fields.borrows = nil, fields.borrows or nil
  fields.elements = fields.elements or function(s) return #vectors * s.n + stream.output_weight end

  -- WGS1 and WGS2 are the stages' work-groups. A work-item loads WPT runs at a time, and has as many states as fit
  -- in WPT runs of registers.
  fields.forms = stream.forms({
    template = "stream/reduction.cl",
    derived = function(p)
      local states = 1
      while 2 * states * state_fields <= p.WPT do states = 2 * states end
      -- A state that holds an index must see its elements in order, and so can have only one stream.
      return {
        STATES = states, STREAMS = math.min(stream.streams(p, vectors), has_index and states or p.WPT),
        code = code(p), state = state, vectors = vectors, scalars = scalars, results = results,
      }
    end,
    launch = function(p, s)
      local shares = max(stream.shares(p, s, s.n), 1)
      -- A GPU is slow to combine 64-bit indices across a work-group, so a few long shares serve it better.
      if p.FORM == "gpu" and has_index and FIELD_BYTES.index == 8 then shares = min(shares, 8 * s.device.units) end
      local passed = stream.kernel_arguments(p, s, fields, vectors)
      passed[#passed + 1] = { shares = shares }
      passed[#passed + 1] = scratch(typed(array("share_states", shares * state_bytes), "uchar"))
      local function stage(kernel, size, groups)
        return {
          kernel = kernel, group = { size }, groups = { groups }, local_bytes = size * state_bytes, arguments = passed,
        }
      end
      return { stage("reduce_shares", p.WGS1, shares), when(less(1, shares), stage("combine_shares", p.WGS2, 1)) }
    end,
  }, {
    general = {
      parameters = {
        WGS1 = powers(32, 1024, 64), WGS2 = powers(32, 1024, 64), WPT = { 2 }, VW = { 1 }, WAVES = { 16 },
      },
      narrower = { { WGS1 = 8, WGS2 = 8 }, { WGS1 = 1, WGS2 = 1 } },
    },
    gpu = {
      parameters = {
        WGS1 = powers(64, 1024, 256), WGS2 = powers(64, 1024, 256), WPT = powers(1, 4, 2),
        VW = stream.gpu_runs "input", WAVES = powers(2, 64, 32),
      },
      constraints = { function(p) return p.WGS2 >= math.min(p.WGS1, 256) end },
      small = { { parameters = { WGS1 = 64, WGS2 = 64 } } },
    },
    cpu = {
      parameters = {
        WGS1 = { 1 }, WGS2 = { 1 }, WPT = powers(1, 8, 4), VW = stream.cpu_runs, WAVES = powers(1, 16, 4),
        AHEAD = stream.cpu_ahead,
      },
    },
  })
  return fields
end
