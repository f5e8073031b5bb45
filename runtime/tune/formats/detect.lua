-- Other tools' files, recognised by their content. Import and replay read them alike, a record at a time.
local ck = require "runtime.tune.formats.ck"
local clblast_table = require "runtime.tune.formats.clblast_table"
local clblast_tuner = require "runtime.tune.formats.clblast_tuner"
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local json_stream = require "runtime.tune.formats.json_stream"
local kernel_tuner = require "runtime.tune.formats.kernel_tuner"
local ktt = require "runtime.tune.formats.ktt"
local no_results = require "runtime.tune.formats.no_results"
local results_csv = require "runtime.tune.formats.results_csv"
local t4 = require "runtime.tune.formats.t4"

local detect = {}

local HEAD_BYTES = 1 << 16

---@class ExperimentInfo what a file says of an experiment; any of it may be missing
---@field kernel string?
---@field precision string?
---@field sizes Values?
---@field modes Values?
---@field device table? some of an Identity
---@field driver string?
---@field platform Values?
---@field started string?
---@field tags string[]?
---@field objectives string[]?
---@field settings Values?

---@class Record
---@field where string for messages
---@field values Values which the reader may use again for the next record
---@field ms number? absent for a failure
---@field status string? if the file says
---@field message string?
---@field timings number[]?
---@field figures table<string, number>?
---@field problem string? which tells apart the searches in one log

---@class Sink
---@field point fun(about: ExperimentInfo, record: Record) the records of one experiment share `about`
---@field row fun(row: Row)
---@field figure string? one that is asked for, so that a column of that name is not a parameter
---@field account Account for the records that go to neither, and for warnings

---@class Reader
---@field tool string
---@field read fun(sink: Sink)
---@field paths string[] the files that it reads

---@param path string
---@return string
function detect.head(path)
  local file <close> = files.open_text(path)
  return file:read(HEAD_BYTES) or ""
end

---@param path string
---@param sink Sink
local function read_rows(path, sink)
  for _, row in ipairs(db_rows.read(errors.check(files.on_disk(path)))) do
    if row.devices then
      sink.account:skip(path, "it is a computed default, which Hone computes again from the rows")
    else
      sink.row(collections.merge({ origin = "Hone" }, row))
    end
  end
end

---@param path string
---@param head string
---@return string tool
---@return fun(sink: Sink)
local function json_reader(path, head)
  local is_clblast = head:find('"kernel_family"', 1, true)
  local document = is_clblast and clblast_tuner.open(path) or json_stream.open(path)
  if document.fields.kernel_family then return "CLBlast", function(sink) clblast_tuner.read(document, sink) end end
  if document.starts.cache then return "Kernel Tuner", function(sink) kernel_tuner.read(document, sink) end end
  if document.starts.results then return "T4", function(sink) t4.read(document, sink) end end
  if document.starts.Results then return "KTT", function(sink) ktt.read_json(document, sink) end end
  if not document.fields.rows then
    errors.fail("%s:1: expected T4's or CLBlast's 'results', KTT's 'Results', Kernel Tuner's 'cache', or Hone's 'rows'",
      path)
  end
  return "Hone", function(sink) read_rows(path, sink) end
end

---@param path string
---@param head string
---@return string tool
---@return fun(sink: Sink)
local function text_reader(path, head)
  if head:find("\0", 1, true) then errors.fail("%s:1: this is not UTF-8 text; save it as UTF-8", path) end
  if head:find("^%s*{") or path:lower():find("%.json$") then return json_reader(path, head) end
  if head:find("DatabaseEntry", 1, true) or head:find("^%s*//") then
    return "CLBlast", function(sink) clblast_table.read(path, sink) end
  end
  local sheet = head:find("Kernel name", 1, true) and ktt.open_csv(path)
  if sheet then return "KTT", function(sink) ktt.read_csv(sheet, sink) end end
  sheet = results_csv.open(path)
  return "CSV", function(sink) results_csv.read(sheet, sink) end
end

---@param path string
---@return Reader
function detect.open(path)
  if files.absolute(path .. "/.") then
    return { tool = "CK", paths = ck.paths(path), read = function(sink) ck.read(path, sink) end }
  end
  local head = detect.head(path)
  local reader, refusal = errors.attempt(function()
    local tool, read = text_reader(path, head)
    return { tool = tool, read = read, paths = { path } }
  end)
  local known = not reader and no_results.explain(head)
  return reader or errors.fail("%s", known and ("%s:1: this is %s"):format(path, known) or refusal)
end

return detect
