local output = require "runtime.cli.output"
local precisions = require "gen.precision"
local specs = require "gen.spec"
local strategies = require "runtime.tune.strategy"
local tables = require "gen.tables"

---@return table[]
local function kernels()
  return tables.map(specs.names(), function(name)
    local all = tables.map(precisions.all(), function(precision) return (specs.load(name, precision)) end)
    return {
      name = name, description = all[1].description, sizes = output.object(all[1].sizes),
      precisions = tables.map(all, function(spec) return spec.precision.name end),
    }
  end)
end

---@type Command
return {
  summary = "List the kernels, precisions and strategies",
  options = {},
  run = function()
    local data = {
      kernels = kernels(),
      precisions = tables.map(precisions.all(), function(each)
        return { name = each.name, code = each.code, prefix = each.prefix, description = each.description }
      end),
      strategies = tables.map(strategies.names(), function(name)
        return { name = name, description = strategies.load(name).description, default = name == strategies.DEFAULT }
      end),
    }
    local function section(title, items, note)
      return title .. "\n" .. output.columns(tables.map(items, function(item) return { "  " .. item.name, note(item), item.description } end))
    end
    return {
      data = data,
      text = section("Kernels", data.kernels, function(kernel) return tables.assignments(kernel.sizes) end)
        .. section("\nPrecisions", data.precisions, function(precision) return precision.code or "" end)
        .. section("\nStrategies", data.strategies, function(strategy) return strategy.default and "(default)" or "" end),
    }
  end,
}
