-- The file that --log writes: a row for each evaluation, in a form that can be replayed.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local host_os = require "native.host_os"
local system = require "native.system"

local evaluation_log = {}

local RESULTS = { "time_ms", "status", "evaluation", "best_ms" }

---@class Log
---@field path string
---@field is_new boolean whether the file did not exist before
---@field rows { values: Values, labels: Values, [string]: any }[]
local Log = {}
Log.__index = Log

---The rows are written when the log is closed, since only then are all the parameters known.
---@param path string?
---@param inputs string[]? files that it must not replace
---@return Log?
function evaluation_log.open(path, inputs)
  if not path then return nil end
  if collections.index_of(collections.map(inputs or {}, files.absolute), files.absolute(path)) then
    errors.usage("the log would replace %s, which this command reads", path)
  end
  local is_new = not files.absolute(path)
  errors.check(io.open(path, "ab")):close()
  return setmetatable({ path = path, is_new = is_new, rows = {} }, Log)
end

---Follows a search.
---@param loop Loop
---@param labels Values more columns, which tell this search from the log's others
---@param clocked boolean? whether to add the seconds since it started
function Log:watch(loop, labels, clocked)
  local pass_on = loop.on_point
  function loop.on_point(point)
    local seconds = clocked and math.floor((system.seconds() - loop.started) * 1000) / 1000
    self.rows[#self.rows + 1] = {
      values = point.values, labels = seconds and collections.merge(labels, { seconds = seconds }) or labels,
      time_ms = point.ms, status = point.status, evaluation = loop.evaluations, best_ms = loop.best_ms,
    }
    pass_on(point)
  end
end

---@param rows table[]
---@param field string
---@return string[]
local function names_in(rows, field)
  local names = {}
  for _, row in ipairs(rows) do
    for name in pairs(row[field]) do names[name] = true end
  end
  return collections.keys(names)
end

---@param cells Value[]
---@param names string[]
---@param fields table
---@return Value[] cells
local function add_cells(cells, names, fields)
  for _, name in ipairs(names) do cells[#cells + 1] = fields[name] == nil and "" or fields[name] end
  return cells
end

---A log may also be a pipe, a device or a link, such as /dev/stdout, and those stay.
function Log:remove()
  local folder, name = self.path:match("^(.-)([^/]*)$")
  local is_link = files.absolute(self.path) ~= (files.absolute(folder .. ".") or ""):gsub("/$", "") .. "/" .. name
  if host_os.file_size(self.path) and not is_link then os.remove(self.path) end
end

function Log:__close()
  -- A command that could not start leaves an earlier log alone.
  if #self.rows == 0 then return self.is_new and self:remove() end
  local parameters, labels = names_in(self.rows, "values"), names_in(self.rows, "labels")
  local lines = { csv.line(collections.append(collections.append(collections.merge(parameters), RESULTS), labels)) }
  for _, row in ipairs(self.rows) do
    local cells = add_cells(add_cells({}, parameters, row.values), RESULTS, row)
    lines[#lines + 1] = csv.line(add_cells(cells, labels, row.labels))
  end
  local file = errors.check(io.open(self.path, "wb"))
  local _, write_failure = file:write(table.concat(lines))
  local _, close_failure = file:close()
  if write_failure or close_failure then
    self:remove()
    errors.fail("%s: %s", self.path, write_failure or close_failure)
  end
end

return evaluation_log
