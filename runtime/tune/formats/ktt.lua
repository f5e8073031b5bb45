-- The results of KTT, the Kernel Tuning Toolkit: the JSON of version 2, and the CSV of version 1 and of its scripts.
local collections = require "gen.base.collections"
local csv = require "runtime.tune.formats.csv"
local csv_numbers = require "runtime.tune.formats.csv_numbers"
local errors = require "gen.base.errors"
local fields = require "runtime.tune.formats.fields"

local ktt = {}

local STATUSES = {
  Ok = "ok", CompilationFailed = "unbuilt", ValidationFailed = "wrong", DeviceLimitsExceeded = "unfit",
}

---A file may hold several kernels, and each is an experiment.
---@param shared ExperimentInfo
---@return fun(kernel: string?): ExperimentInfo
local function experiments_with(shared)
  local by_kernel = {}
  return function(kernel)
    by_kernel[kernel or ""] = by_kernel[kernel or ""] or collections.merge(shared, { kernel = kernel })
    return by_kernel[kernel or ""]
  end
end

---@param where string
---@param list any of objects with a Name and a Value
---@param what string
---@return table<string, any>
local function by_name(where, list, what)
  local values = {}
  for _, pair in ipairs(fields.table(where, list, what)) do
    local name = fields.text(fields.at(pair, "Name")) or errors.fail("%s: expected a Name in %s", where, what)
    values[name] = pair.Value
  end
  return values
end

---@param where string
---@param result table
---@param scale number
---@return Record
local function record_of(where, result, scale)
  local counters = fields.at(result, "ComputationResults", 1, "ProfilingData", "Counters")
  local record = {
    where = where, values = fields.values(where, by_name(where, result.Configuration, "a Configuration")),
    status = STATUSES[result.Status] or "failed", figures = {},
  }
  for name, value in pairs(by_name(where, counters or {}, "the Counters")) do
    record.figures[name] = math.type(value) and value or nil
  end
  if math.type(result.CompilationOverhead) then record.figures.compile_s = result.CompilationOverhead * scale / 1000 end
  if record.status == "ok" then
    record.ms = fields.time(where, result.TotalDuration or errors.fail("%s: expected a TotalDuration", where), scale)
  end
  return record
end

---@param document Document
---@param sink Sink
function ktt.read_json(document, sink)
  local path, metadata = document.path, document.fields.Metadata
  if document.open_ended then document:each("Results", function() end) end
  local unit = fields.at(metadata, "TimeUnit") or errors.fail("%s:1: expected KTT's Metadata, with a TimeUnit", path)
  local scale, about_of = fields.scale(path, unit), experiments_with {
    device = fields.device("", "", "", metadata.Device), started = fields.date(metadata.Timestamp),
  }
  document:each("Results", function(result, index)
    local where = path .. ": result " .. index
    local record = record_of(where, fields.table(where, result, "an object"), scale)
    sink.point(about_of(fields.text(result.KernelName)), record)
  end)
end

---@param header string[]
---@return boolean
local function is_header(header)
  return header[1] == "Kernel name" and header[2] ~= nil and header[2]:find(" duration %(.*%)$") ~= nil
end

---@param path string
---@return Sheet? sheet if the file is KTT's
function ktt.open_csv(path)
  return csv.open(path, is_header)
end

---Nothing marks the end of the parameters. They are names of macros, and the profiler's counters and the compiler's
---figures come after them. The first of those is no such name, or is one that KTT's older profilers start with.
---@param heading string
---@return boolean
local function is_measurement(heading)
  return not heading:find("^[%a_][%w_]*$") or heading:find("^dram_") ~= nil or heading == "achieved_occupancy"
    or heading == "Wavefronts"
end

---@class KttSection the rows under one header
---@field header string[]
---@field first integer column of the parameters
---@field last integer
---@field scale number? milliseconds in the unit of its times; failures have a message in place of the time

---@param where string
---@param header string[]
---@return KttSection
local function section_under(where, header)
  fields.check_text(where, table.concat(header, ","))
  local first = #header + 1
  for column, heading in ipairs(header) do
    if heading:find("^Local size") then first = column + 1 end
  end
  local last = first - 1
  while header[last + 1] and not is_measurement(header[last + 1]) do last = last + 1 end
  if first > last then errors.fail("%s: expected the parameters after 'Local size'", where) end
  local scale = is_header(header) and fields.scale(where, header[2]:match("%((.*)%)$")) or nil
  return { header = header, first = first, last = last, scale = scale }
end

---@param where string
---@param row Cells
---@param section KttSection
---@param numbers SheetNumbers
---@return Record
local function record_in(where, row, section, numbers)
  fields.check_text(where, table.concat(row, ","))
  local record, header = { where = where, values = {}, figures = {} }, section.header
  for column = section.first, section.last do record.values[header[column]] = numbers:at(row, column) or row[column] end
  for column = section.last + 1, #header do record.figures[header[column]] = numbers:at(row, column) end
  if section.scale then
    record.ms = fields.time(where, numbers:at(row, 2) or row[2], section.scale)
  else
    record.message = row[2]
  end
  return record
end

---The failures follow under a header of their own, and files that were joined have more headers still.
---@param sheet Sheet
---@param sink Sink
function ktt.read_csv(sheet, sink)
  local section, about_of = section_under(sheet:where(sheet.line), sheet.header), experiments_with {}
  sheet.fewest_cells, sheet.keeps_headers = section.last - 1, true
  local numbers = csv_numbers.new(sheet, { [2] = false })
  numbers.presumes_point = sheet.separator ~= ";"
  for row in sheet:rows(sink.account) do
    local where = sheet:where(row.line)
    if row[1] == "Kernel name" then
      section = section_under(where, row)
    else
      sink.point(about_of(row[1]), record_in(where, row, section, numbers))
    end
  end
end

return ktt
