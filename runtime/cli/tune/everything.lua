-- What `hone tune all` has of its own: which kernels matter most, its plan, and the file that it ends with.
local borrowed_rows = require "gen.emit.borrowed_rows"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local files = require "gen.base.files"
local output = require "runtime.cli.output"
local own_rows = require "runtime.tune.store.own_rows"
local parts = require "gen.spec.part"
local shared_budget = require "runtime.tune.kernel.shared_budget"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"

local everything = {}

---These go first, in this order, and have their claims on the time multiplied. Most routines borrow their rows.
local MOST_USED = {
  { "xgemm single", 8 }, { "xgemv single", 8 }, { "xgemm half", 4 }, { "xgemv half", 4 }, { "xgemm double", 4 },
  { "xgemv double", 4 }, { "xaxpy single", 2 }, { "xdot single", 2 },
}

---@param tasks Task[] by precision, and within each with callees first
---@return Task[]
function everything.prioritised(tasks)
  local first, taken = {}, {}
  for _, each in ipairs(MOST_USED) do
    for _, task in ipairs(tasks) do
      if task.problem and task.problem.spec.name .. " " .. task.precision == each[1] then
        first[#first + 1], taken[task] = collections.merge(task, { weight = task.weight * each[2] }), true
      end
    end
  end
  return collections.append(first, collections.filter(tasks, function(task) return not taken[task] end))
end

---@param tasks Task[]
---@return Spec[] the shipped specs in the tasks' precisions
local function specs_of(tasks)
  local all, seen = {}, {}
  for _, task in ipairs(tasks) do
    local precision = task.problem and task.problem.spec.precision
    if precision and not seen[precision] then
      seen[precision] = true
      for _, name in ipairs(specs.names()) do all[#all + 1] = specs.load(name, precision) end
    end
  end
  return all
end

---The specs without a task of their own, by the tuned spec whose rows reach them. "" has those that none reaches.
---@param tasks Task[]
---@return table<string, string[]>
local function followers(tasks)
  local by_source, seen = {}, {}
  local function source_of(spec)
    if #parts.all(spec) > 0 then return spec.name end
    local lender = borrowed_rows.lender(spec)
    if lender then return source_of(lender) end
    return collections.map(collections.keys(spec.callees), function(name) return source_of(spec.callees[name]) end)[1]
  end
  for _, spec in ipairs(specs_of(tasks)) do
    local source = source_of(spec) or ""
    if source ~= spec.name and not seen[spec.name] then
      by_source[source], seen[spec.name] = collections.append(by_source[source] or {}, { spec.name }), true
    end
  end
  return by_source
end

---How the time would be shared out, if each task took just its share.
---@param tasks Task[]
---@param request Request
---@param is_all boolean
---@return Report
function everything.plan(tasks, request, is_all)
  local todo = collections.filter(tasks, function(task) return not task.skipped end)
  local seconds_left, share = request.seconds, shared_budget.sharing(todo, request)
  local rows, listed = { { "kernel", "precision", "problem", "seconds" } }, {}
  for index, task in ipairs(todo) do
    local seconds = seconds_left > 1e-9 and share(index, seconds_left) or 0
    seconds_left = seconds < math.huge and seconds_left - seconds or seconds_left
    local text = seconds == math.huge and "any" or seconds > 0 and ("%.1f"):format(seconds) or "not reached"
    rows[index + 1] = { task.name, task.precision, task.problem:text(), text }
    listed[index] = {
      name = task.name, precision = task.precision, problem = task.problem:text(),
      seconds = seconds < math.huge and seconds or nil,
    }
  end
  local lines, following = {}, is_all and followers(todo) or {}
  for source, names in collections.sorted(following) do
    lines[#lines + 1] = ("%s: %s\n"):format(source == "" and "Keep their defaults" or "Tuned through " .. source,
      table.concat(names, ", "))
  end
  return {
    text = output.columns(rows) .. (lines[1] and "\n" or "") .. table.concat(lines),
    data = { evaluations = 0, tasks = listed, tuned_through = output.object(following) },
  }
end

---Writes the device's checked rows of the shipped specs to one file, and adds to the report how to pass it on.
---@param report Report
---@param tasks Task[]
---@param device Device
function everything.add_file_to_send(report, tasks, device)
  local rows, wanted = {}, {}
  for _, row in ipairs(stores.open_to_read():rows()) do wanted[row.kernel .. " " .. row.precision] = true end
  local function is_here(row) return db_rows.device_key(row.device) == db_rows.device_key(device.identity) end
  for _, spec in ipairs(specs_of(tasks)) do
    local is_wanted = wanted[spec.name .. " " .. spec.precision.name] and stores.is_shipped(spec)
    collections.append(rows, collections.filter(is_wanted and own_rows.list(spec, is_here) or {}, function(row)
      return row.state == "verified" and row.kept_in == "store"
    end))
  end
  if #rows == 0 then return end
  local path = ("%s/%s.json"):format(stores.home(), db_rows.file_stem(device.identity))
  files.write_all { [path] = db_rows.write(db_rows.merge({}, rows)) }
  report.data.file = path
  report.text = report.text .. ([[

Your programs use these rows from their next run. To share them, send this one file, which has %d:
    %s
Add it to db/ in Hone's source and send that as a patch or a pull request, or attach it to an issue.
Anyone with this device can also run `hone import` on it.
]]):format(#rows, path)
end

return everything
