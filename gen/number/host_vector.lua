-- OpenCL's vector types on the host: lists of lanes, with `.x` to `.w` and arithmetic lane by lane.
local errors = require "gen.base.errors"

local host_vector = {}

local PLACES = { x = 1, y = 2, z = 3, w = 4 }
local Lanes = { __index = function(self, key) return rawget(self, PLACES[key] or key) end }

---@param operate fun(a: number, b: number): number
---@return fun(a: any, b: any): table
local function each_lane(operate)
  return function(a, b)
    local result = {}
    for lane = 1, #(type(a) == "table" and a or b) do
      result[lane] = operate(type(a) == "table" and a[lane] or a, type(b) == "table" and b[lane] or b)
    end
    return setmetatable(result, Lanes)
  end
end

Lanes.__add = each_lane(function(a, b) return a + b end)
Lanes.__sub = each_lane(function(a, b) return a - b end)
Lanes.__mul = each_lane(function(a, b) return a * b end)
Lanes.__div = each_lane(function(a, b) return a / b end)
Lanes.__unm = each_lane(function(a) return -a end)

---@param count integer
---@return HostArithmetic
function host_vector.host(count)
  return {
    join = function(...) return setmetatable({ ... }, Lanes) end,
    split = function(x)
      if type(x) == "table" and #x ~= count then errors.at_caller("expected %d lanes, not %d", count, #x) end
      local all = {}
      for lane = 1, count do all[lane] = type(x) == "table" and x[lane] or x end
      return table.unpack(all)
    end,
  }
end

return host_vector
