local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local schemas = require "gen.base.schema"
local template = require "gen.base.template"

---@type Command
return {
  summary = "Write a spec and a plain OpenCL kernel to start from",
  operand = "NAME",
  examples = {
    {
      purpose = "Write smooth.lua and smooth.cl, which are ready for `hone tune smooth.lua`",
      line = "hone new smooth",
    },
  },
  options = {},
  run = function(given)
    local stem = given[1]:gsub("%.lua$", ""):gsub("%.cl$", "")
    local name = stem:match("[^/]*$")
    if not schemas.is_identifier(name) then
      errors.usage("'%s' will name C functions, so it must be letters, digits and '_', with no digit first", name)
    end
    local outputs = {
      [stem .. ".lua"] = template.render(assert(files.shipped("templates/new/spec.lua.tpl")), { name = name }) .. "\n",
      [stem .. ".cl"] = assert(files.shipped("templates/new/source.cl")).text,
    }
    local paths = collections.keys(outputs)
    for _, path in ipairs(paths) do
      if files.absolute(path) then errors.fail("%s exists already; nothing was written", path) end
    end
    files.write_all(outputs)
    io.stderr:write(("Next: hone tune %s.lua --time 20s\n"):format(stem))
    return { text = table.concat(paths, "\n") .. "\n", data = { files = paths } }
  end,
}
