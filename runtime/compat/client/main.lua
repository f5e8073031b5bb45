-- clblast_client_xgemm: times GEMM at a series of sizes, and prints the table that CK parses.
local ck = require "runtime.compat.ck"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local flags = require "runtime.compat.flags"
local time_calls = require "native.gemm"

local COMMAND = "clblast_client_xgemm"
local ROW_MAJOR, NO_TRANSPOSE, NO_DOUBLE_PRECISION, MOST_RUNS, MOST_ELEMENTS = 101, 111, -2044, 1000000, 1 << 48
local SETTINGS = { "m", "n", "k", "layout", "transA", "transB", "lda", "ldb", "ldc", "offa", "offb", "offc" }
local USUAL = { "ms_1", "GFLOPS_1", "GBs_1" }
local FULL = { "min_ms_1", "max_ms_1", "mean_1", "stddev_1" }

local FLAGS = collections.append(collections.merge(flags.common), {
  flags.integer("m", 512, 1), flags.integer("n", 512, 1), flags.integer("k", 512, 1),
  flags.choice("layout", { 101, 102 }),
  flags.choice("transA", { 111, 112, 113 }), flags.choice("transB", { 111, 112, 113 }),
  flags.integer("lda"), flags.integer("ldb"), flags.integer("ldc"),
  flags.integer("offa", 0), flags.integer("offb", 0), flags.integer("offc", 0),
  flags.number("alpha"), flags.number("beta"),
  flags.integer("step", 1), flags.integer("num_steps", 0), flags.integer("runs", 10, 1),
  flags.integer("clblas", 0), flags.integer("cblas", 0), flags.integer("cublas", 0),
  { name = "tuner_files", read = function(text) return text, "a list of files" end },
  { name = "q" }, { name = "no_abbrv" }, { name = "full_statistics" }, { name = "warm_up" }, { name = "ck" },
})

---The length of a matrix's buffer.
---@param call table
---@param name "a"|"b"|"c"
---@param rows integer
---@param columns integer
---@param transposition integer
---@return number
local function length(call, name, rows, columns, transposition)
  if (call.layout == ROW_MAJOR) == (transposition == NO_TRANSPOSE) then rows, columns = columns, rows end
  local ld = call["ld" .. name]
  if ld < rows then errors.usage("-ld%s is %d, but in this layout it must be at least %d", name, ld, rows) end
  local elements = 1.0 * ld * columns + call["off" .. name]
  if elements > MOST_ELEMENTS then errors.usage("%s has more than 2^48 elements", name:upper()) end
  return elements
end

---The leading dimensions default to those of row-major matrices, whatever the layout.
---@param given table
---@param growth integer
---@return table
local function make_call(given, growth)
  local call = collections.merge({ lda = given.k, ldb = given.n, ldc = given.n }, given)
  for _, name in ipairs { "m", "n", "k", "lda", "ldb", "ldc" } do call[name] = call[name] + growth end
  call.alpha, call.alpha_re, call.alpha_im = flags.scalar(given, "alpha")
  call.beta, call.beta_re, call.beta_im = flags.scalar(given, "beta")
  call.lengtha = length(call, "a", call.m, call.k, call.transA)
  call.lengthb = length(call, "b", call.k, call.n, call.transB)
  call.lengthc = length(call, "c", call.m, call.n, NO_TRANSPOSE)
  return call
end

---@param call table
---@return number[] milliseconds in ascending order
local function measure(call)
  local status, times = time_calls(call.platform, call.device, call, call.runs + (call.warm_up and 1 or 0))
  if status == NO_DOUBLE_PRECISION then errors.fail("the device has no double precision") end
  if status ~= 0 then errors.fail("m=%d n=%d k=%d failed with status %d", call.m, call.n, call.k, status) end
  if call.warm_up then table.remove(times, 1) end
  table.sort(times)
  return times
end

---@param call table
---@param ms number
---@return string[]
local function rates(call, ms)
  local precision, m, n, k = flags.precision(call), 1.0 * call.m, 1.0 * call.n, call.k
  local flops = m * n * (precision.parts and 8 * k - 2 or 2 * k - 1)
  local bytes = (m * k + k * n + 2 * m * n) * precision.input.bytes
  return { ("%.2f"):format(ms), ("%.1f"):format(flops / ms / 1e6), ("%.1f"):format(bytes / ms / 1e6) }
end

---@param times number[] in ascending order
---@return string[]
local function statistics(times)
  local mean, variance = 0, 0
  for _, ms in ipairs(times) do mean = mean + ms / #times end
  for _, ms in ipairs(times) do variance = variance + (ms - mean) ^ 2 / #times end
  return collections.map({ times[1], times[#times], mean, math.sqrt(variance) }, function(ms)
    return ("%.3f"):format(ms)
  end)
end

---@param call table
---@param times number[]
---@return string[]
local function row_of(call, times)
  local cells = collections.map(SETTINGS, function(name)
    local value = call[name]
    if call.no_abbrv or value == 0 or value % 1024 ~= 0 then return tostring(value) end
    return value % (1 << 20) == 0 and (value >> 20) .. "M" or (value >> 10) .. "K"
  end)
  collections.append(cells, { call.alpha, call.beta })
  return collections.append(cells, call.full_statistics and statistics(times) or rates(call, times[1]))
end

---@param cells string[]
local function print_row(cells)
  io.stdout:write(table.concat(collections.map(cells, function(cell) return ("%9s"):format(cell) end), ";"),
    "\n"):flush()
end

---@param given table
local function check(given)
  local function warn(text) io.stderr:write(COMMAND, ": warning: ", text, "\n") end
  if given.runs > MOST_RUNS then errors.usage("-runs may be at most %d", MOST_RUNS) end
  if given.tuner_files then warn("ignoring -tuner_files; what the tuners found is used without it") end
  if given.clblas + given.cblas + given.cublas > 0 then warn("no other library is built in to compare with") end
  flags.device(given)
end

---@param arguments string[]
---@return integer status
return function(arguments)
  return errors.main(COMMAND, function()
    local given = flags.parse(COMMAND, FLAGS, arguments)
    if given.h or not given.q then io.stdout:write(flags.list(FLAGS, given)) end
    if given.h then return end
    check(given)
    local columns, rows, first_ms = collections.append(collections.merge(SETTINGS), { "alpha", "beta" }), {}, nil
    if not given.q then print((" "):rep(10 * #columns - 1) .. "| <--        Hone         --> |") end
    print_row(collections.append(columns, given.full_statistics and FULL or USUAL))
    for step = 1, math.max(given.num_steps, 1) do
      local call = make_call(given, (step - 1) * given.step)
      local times = measure(call)
      rows[step], first_ms = row_of(call, times), first_ms or times[1]
      print_row(rows[step])
    end
    if given.ck then ck.write_timer(columns, rows, first_ms / 1e3) end
  end)
end
