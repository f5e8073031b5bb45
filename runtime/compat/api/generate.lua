-- generate FOLDER: writes clblast_c.h and its entry points. Hone's routines take their arguments in CLBlast's
-- order, so each signature comes from the spec.
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"
local template = require "gen.base.template"

---The extents of each buffer, as C, in the order in which CLBlast checks them. Those of a matrix are after
---the transposition that follows them.
local level_1 = { { "x", "n" }, { "y", "n" } }
local dot = { { "x", "n" }, { "y", "n" }, { "result", "1" } }
local ger = { { "A", "m", "n" }, { "x", "m" }, { "y", "n" } }
local gemm = { { "A", "m", "k", "transa" }, { "B", "k", "n", "transb" }, { "C", "m", "n" } }
local order = "side == CLBlastSideLeft ? m : n"
local OPERANDS = {
  axpy = level_1, dot = dot, dotu = dot, dotc = dot, ger = ger, geru = ger, gerc = ger,
  gemm = gemm, gemm_strided_batched = gemm,
  gemv = {
    { "A", "m", "n" }, { "x", "trans == CLBlastTransposeNo ? n : m" }, { "y", "trans == CLBlastTransposeNo ? m : n" },
  },
  trsv = { { "A", "n", "n" }, { "x", "n" } },
  trsm = { { "A", order, order }, { "B", "m", "n" } },
  omatcopy = { { "A", "m", "n" }, { "B", "m", "n", "trans" } },
}

---@class Export one of CLBlast's functions
---@field name string
---@field spec Spec
---@field routine Routine
---@field operands string[][]

---CLBlast has only the precisions that it has codes for, and solves nothing in half.
---@param spec Spec
---@return Export[]
local function exports_of(spec)
  return collections.map(entry_points.all(spec), function(routine)
    local exists = OPERANDS[routine.name] and not (spec.precision.name == "half" and routine.name:match("^trs"))
    return exists and {
      name = "CLBlast" .. spec.precision.prefix:upper() .. routine.name:gsub("_(.)", string.upper),
      spec = spec, routine = routine, operands = OPERANDS[routine.name],
    }
  end)
end

---@param formal Formal
---@param precision Precision
---@return string
local function clblast_type(formal, precision)
  if formal.kind == "scalar" and precision.name == "half" then return "cl_half" end
  return formal.c_type == "ptrdiff_t" and "size_t" or (formal.c_type:gsub("^hone_(.)", function(initial)
    return "CLBlast" .. initial:upper()
  end))
end

---@param export Export
---@return string
local function signature(export)
  local lines = { ("CLBlastStatusCode %s("):format(export.name) }
  for index, formal in ipairs(export.routine.formals) do
    local declaration = ("%s %s,"):format(clblast_type(formal, export.spec.precision), formal.name)
    local continues = index > 1 and formal.kind ~= "buffer" and #lines[#lines] + #declaration < 100
    lines[#lines + (continues and 0 or 1)] = (continues and lines[#lines] .. " " or "    ") .. declaration
  end
  return table.concat(lines, "\n") .. "\n    cl_command_queue *queue, cl_event *event)"
end

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main("generate", function()
    local names, outputs = { specs = {}, exports = {}, signature = signature, clblast_type = clblast_type }, {}
    for _, name in ipairs(specs.names()) do
      for _, precision in ipairs(precisions.all()) do
        local spec = precision.code and specs.load(name, precision)
        local exports = spec and exports_of(spec) or {}
        collections.append(names.exports, exports)
        names.specs[#names.specs + 1] = exports[1] and spec
      end
    end
    for _, name in ipairs { "clblast_c.h", "clblast_c.c" } do
      local source = assert(files.shipped("runtime/compat/api/" .. name .. ".tpl"))
      outputs[arguments[1] .. "/" .. name] = template.render(source, names) .. "\n"
    end
    files.write_all(outputs)
  end)
end
