-- generate FOLDER: writes CLBlast's two headers, and the entry points of its C and C++ interfaces.
local collections = require "gen.base.collections"
local enumerations = require "runtime.compat.api.constants"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local functions = require "runtime.compat.api.functions"
local signatures = require "runtime.compat.api.signatures"
local template = require "gen.base.template"

---The Tune* functions of the C++ interface, and the sizes that each takes.
local N, MN, MNK = { "n" }, { "m", "n" }, { "m", "n", "k" }
local TUNERS = {
  Xaxpy = N, Xdot = N, Xgemv = MN, Xger = MN, Copy = MN, Pad = MN, Transpose = MN, Padtranspose = MN,
  Xgemm = MNK, XgemmDirect = MNK, Invert = MNK,
}

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main("generate", function()
    local names = collections.merge(signatures, {
      families = functions.all(), enumerations = enumerations, tuners = TUNERS,
    })
    local outputs = {}
    for _, name in ipairs(files.shipped_names("^runtime/compat/api/(.*)%.tpl$")) do
      local source = assert(files.shipped("runtime/compat/api/" .. name .. ".tpl"))
      outputs[arguments[1] .. "/" .. name] = template.render(source, names) .. "\n"
    end
    files.write_all(outputs)
  end)
end
