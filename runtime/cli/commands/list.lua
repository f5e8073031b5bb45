local collections = require "gen.base.collections"
local output = require "runtime.cli.output"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"
local strategies = require "runtime.tune.search.strategy"

---@return table[]
local function kernels()
  local listed = {}
  for _, family in ipairs(specs.names()) do
    local all = collections.map(precisions.all(), function(precision)
      return precisions.ships(precision, family) and (specs.load(family, precision))
    end)
    local exists_in = collections.map(all, function(spec) return spec.precision.name end)
    for name, fields in collections.sorted(collections.merge({ [family] = {} }, all[1].parts)) do
      local description = fields.description or all[1].description
      listed[#listed + 1] = { name = name, spec = family, description = description, precisions = exists_in }
    end
  end
  return listed
end

---@type Command
return {
  summary = "List the kernels, precisions and strategies",
  examples = {
    { purpose = "Show the names that KERNEL, --precision and --strategy take", line = "hone list" },
  },
  options = {},
  run = function()
    local data = {
      kernels = kernels(),
      precisions = collections.map(precisions.all(), function(each)
        return { name = each.name, code = each.code, prefix = each.prefix, description = each.description }
      end),
      strategies = collections.map(strategies.names(), function(name)
        return { name = name, description = strategies.load(name).description, default = name == strategies.DEFAULT }
      end),
    }
    local function section(title, items, note)
      return title .. "\n" .. output.columns(collections.map(items, function(item)
        return { "  " .. item.name, note(item), item.description }
      end))
    end
    return {
      data = data,
      text = section("Kernels", data.kernels, function(kernel)
        return kernel.spec ~= kernel.name and "part of " .. kernel.spec or ""
      end)
        .. section("\nPrecisions", data.precisions, function(precision) return precision.code or "" end)
        .. section("\nStrategies", data.strategies, function(strategy)
          return strategy.default and "(default)" or ""
        end),
    }
  end,
}
