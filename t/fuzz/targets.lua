-- What the fuzzer feeds. Each target finds its input in `input` and in the file of that name, and either takes it or
-- refuses it as a mistake. Its seeds are in the folder of its name.
local collections = require "gen.base.collections"
local devices = require "runtime.tune.workers.devices"
local errors = require "gen.base.errors"
local files = require "gen.base.files"
local formula = require "gen.spec.t1.formula"
local import = require "runtime.tune.formats.import"
local library = require "native.library"
local pools = require "runtime.tune.workers.pool"
local precisions = require "gen.number.precision"
local recorded_space = require "runtime.tune.search.recorded_space"
local serve = require "fuzz.worker"
local specs = require "gen.spec.spec"
local stores = require "runtime.tune.store.store"
local system = require "native.system"
local t1 = require "gen.spec.t1"
local template = require "gen.base.template"
local workload_file = require "runtime.tune.kernel.workload_file"

local drive = ...
local seeds = debug.getinfo(1, "S").source:match("^@(.*/)") .. "seeds/"

-- How Lua words a fault, which `errors.with_location` would pass off as the user's.
local FAULTS = { "attempt to ", "bad argument", "stack overflow", "no integer representation", "%.lua:%d" }

local input

-- A message may quote the input.
local function tells_of(message, faults)
  return #collections.filter(faults, function(fault) return message:find(fault) and not input:find(fault) end) > 0
end

-- Runs an action whose only right failure is a message that starts with `start`, and that tells of no fault.
local function attempt(start, faults, action, ...)
  local finished, problem = xpcall(action, errors.with_traceback, ...)
  if finished then return true end
  if errors.is(problem) and problem.message:find(start) and not tells_of(problem.message, faults) then return end
  error(tostring(problem), 0)
end

local targets = {}

function targets.template()
  local source, gathered, text = nil, {}, nil
  attempt("^input:%d+: ", {}, function()
    local function find(name) return files.find(name, { path = "spec" }, "templates") end
    source = template.gather("input", find, "input:1", gathered)
    text = errors.with_location("input:1", nil, template.render, source, { N = 4, NAME = "x", ON = true }, gathered)
  end)
  if source and not source.text:find("[@$]") then assert(text == source.text:gsub("\n$", ""), "plain text changed") end
end

function targets.t1_expression()
  local names = { X = 4, Y = 0.5, ON = true, NAME = "a", Size = { 8, 3 } }
  local finished, message = pcall(function() return formula.compile(input, names)(names) end)
  assert(finished or not tells_of(message, FAULTS), message)
end

function targets.t1_file()
  attempt("^input:%d+: ", FAULTS, function() t1.fields(files.on_disk("input"), precisions.load("single")) end)
end

local store, imports = nil, 0

-- Import and replay tell these formats apart by their content.
local function results()
  if imports % 100 == 0 then store = stores.open_file(":memory:") end
  imports = imports + 1
  local imported = attempt("^input", FAULTS, import.import, store, "input", {})
  if imported then attempt("^input", FAULTS, recorded_space.read, "input") end
end

targets.csv, targets.json, targets.clblast_table = results, results, results

function targets.workload()
  attempt("^input", FAULTS, workload_file.read, "input", specs.load("xgemv", precisions.load("single")), {}, false)
end

local function lines_of(text)
  local lines = {}
  for line in text:gmatch("[^\n]+") do lines[#lines + 1] = line end
  return lines
end

-- A plan may loop for as long as it likes: the tuner's time limit is for that.
local function may_take_long(text)
  local loops = select(2, text:gsub("%(repeat", ""))
  return loops > 3 or loops > select(2, text:gsub("%(repeat [%a.]+ %d ", ""))
end

local function expect_replies(requests)
  local replies = collections.filter(lines_of(serve(requests)), function(line)
    assert(line:sub(1, 1) == "@" and library.parse(line:sub(2)), line)
    return line:find("^@%(reply")
  end)
  assert(#replies == #requests, "a request went unanswered")
end

function targets.requests()
  if not may_take_long(input) then expect_replies(lines_of(input)) end
end

local session = lines_of(assert(files.bytes(seeds .. "requests/selection")))

-- The input gets a good seal, or nothing would come past that.
function targets.bundle()
  assert(library.write_checksummed("home/bundles/scale.int8.bundle", input))
  if not may_take_long(input) then expect_replies(session) end
end

-- The tuner's end of the protocol: the input is all that a launched command writes.
function targets.greeting()
  local pieces = { input:sub(1, #input // 2), input:sub(#input // 2 + 1) }
  system.wait = function() return {} end
  system.spawn = function()
    return {
      send = function() end, receive = function() return table.remove(pieces, 1) end, stop = function() return "" end,
    }
  end
  attempt("", {}, function() devices.kinds(devices.choose(devices.list(pools.new()), "all")) end)
end

return function(arguments)
  local target = targets[arguments[1]] or error("the targets are " .. table.concat(collections.keys(targets), ", "), 0)
  -- Templates and T1 files name other files, and the only one that they get is the input.
  local read = files.bytes
  function files.bytes(path, limit)
    if path == "input" then return read(path, limit) end
    return nil, path .. ": No such file or directory"
  end
  return drive(function(bytes)
    input = bytes
    local file = assert(io.open("input", "wb"))
    assert(file:write(input) and file:close())
    target()
  end)
end
