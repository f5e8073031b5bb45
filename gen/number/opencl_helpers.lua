-- The OpenCL types and functions through which kernels use a precision: number4, load4, mul_add4 and so on.
-- Only those that a kernel mentions are written, so its source stays short.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local schemas = require "gen.base.schema"
local template = require "gen.base.template"

local opencl_helpers = {}

local WIDTHS = { [""] = 1, ["2"] = 2, ["4"] = 4, ["8"] = 8, ["16"] = 16 }
local ARITY = { add = 2, sub = 2, neg = 1, mul = 2, mul_add = 3, div = 2, conj = 1 }
local DERIVED = {
  sub = "return add${W}(a, neg${W}(b));",
  mul_add = "return add${W}(mul${W}(a, b), c);",
  conj = "return a;",
}

-- Mesa 25 does not see that assigning a struct reads its members. So where an unrolled loop fills and copies one struct
-- several times, it drops all but the last stores, unless they are volatile. There the library defines this macro as
-- `volatile`. A struct that is made with braces, as complex numbers are, also needs it on its members.
local VOLATILE_STRUCTS = [[
#ifdef HONE_VOLATILE
#define struct volatile struct
#else
#define HONE_VOLATILE
#endif]]

---@alias Place { space: string, role: string?, element: Element?, uncached: boolean? }
---@alias HelperTarget { precision: Precision, on_cpu: boolean }

---Where a load or a store goes, by the suffix of its name.
local PLACES = {
  _input = { space = "global ", role = "input" },
  _output = { space = "global ", role = "output" },
  _private_output = { space = "", role = "output" },
  _uncached = { space = "global ", role = "output", uncached = true },
  _global = { space = "global ", role = "accumulator" },
  _local = { space = "local ", role = "accumulator" },
  _private = { space = "", role = "accumulator" },
}

---@class Helper what is known while one is written
---@field precision Precision
---@field on_cpu boolean whether the kernel is one for CPUs
---@field name string
---@field lanes integer
---@field W string the suffix for this width
---@field word string the vector type of one part
---@field parts string[] a selector for each part: `.re` and `.im`, or just the empty one

---@param lanes integer
---@return string
local function suffix(lanes)
  return lanes == 1 and "" or tostring(lanes)
end

---@param vector string
---@param lanes integer
---@param index integer
---@return string
local function lane(vector, lanes, index)
  return lanes == 1 and vector or ("%s.s%x"):format(vector, index)
end

---@param signature string
---@param body string
---@return string
local function define(signature, body)
  if not body:find("\n") then return ("static inline %s { %s }"):format(signature, body) end
  return ("static inline %s\n{\n    %s\n}"):format(signature, (body:gsub("\n", "\n    ")))
end

---An expression of type numberW from one for each part.
---@param helper Helper
---@param part_value fun(selector: string, index: integer): string
---@param W string?
---@return string
local function assemble(helper, part_value, W)
  local values = collections.map(helper.parts, part_value)
  return #values == 1 and values[1] or ("(number%s){%s}"):format(W or helper.W, table.concat(values, ", "))
end

---@param helper Helper
---@param opencl string
---@return string
local function typedef(helper, opencl)
  local parts = helper.precision.parts
  if not parts then return ("typedef %s %s;"):format(opencl, helper.name) end
  return ("typedef struct { HONE_VOLATILE %s %s; } %s;"):format(opencl, table.concat(parts, ", "), helper.name)
end

---@param helper Helper
---@param stored NumberFormat
---@param raw string a variable of `lanes` stored words
---@param lanes integer
---@return string expression of accumulator words
local function widen(helper, stored, raw, lanes)
  local wanted, value = helper.precision.accumulator.word.opencl, raw
  if stored.widen then value = stored.widen(raw, suffix(lanes)) end
  if (stored.widen and "float" or stored.opencl) == wanted then return value end
  return ("convert_%s%s(%s)"):format(wanted, suffix(lanes), value)
end

---@param helper Helper
---@param stored NumberFormat
---@param raw string
---@param value string a variable of `lanes` accumulator words
---@param lanes integer
---@return string statements that declare `raw`
local function narrow(helper, stored, raw, value, lanes)
  local W, target = suffix(lanes), stored.narrow and "float" or stored.opencl
  if target ~= helper.precision.accumulator.word.opencl then value = ("convert_%s%s(%s)"):format(target, W, value) end
  if not stored.narrow then return ("const %s%s %s = %s;"):format(target, W, raw, value) end
  return ("%s%s %s;\n%s"):format(stored.opencl, W, raw, stored.narrow(raw, value, W))
end

---Elements lie in memory with their parts interleaved, and move in chunks of up to 16 words.
---@param helper Helper
---@return integer lanes in a chunk
---@return integer chunks
local function chunking(helper)
  local words = helper.lanes * #helper.parts
  return math.min(words, 16), math.max(words // 16, 1)
end

---How to reach a chunk through a pointer, where vloadN and vstoreN will not do. They split an aligned chunk on
---some devices, and a chunk of short words on others. PoCL may move any chunk in pieces of two words.
---@param helper Helper
---@param place Place
---@param word NumberFormat
---@param lanes integer
---@param aligned boolean
---@param lines string[] gains any declaration that this takes
---@return string? pattern an lvalue, given "const " or "", and the chunk's index
local function pointer_access(helper, place, word, lanes, aligned, lines)
  local vector = word.opencl .. suffix(lanes)
  if aligned then return ("((%s%%s%s *)p)[%%d]"):format(place.space, vector) end
  if word.bytes >= 4 and not (helper.on_cpu and place.space ~= "") then return nil end
  lines[#lines + 1] = ("typedef struct __attribute__((packed, aligned(%d))) { %s words; } chunk;"):format(word.bytes,
    vector)
  return ("((%s%%schunk *)p)[%%d].words"):format(place.space)
end

---@param helper Helper
---@param place Place
---@param aligned boolean
---@return string
local function load(helper, place, aligned)
  local element, lines = place.element or helper.precision[place.role], {}
  local raw, lanes, chunks = element.word.opencl, chunking(helper)
  local signature = ("number%s %s(%sconst %s *p)"):format(helper.W, helper.name, place.space, element.opencl)
  local access = pointer_access(helper, place, element.word, lanes, aligned, lines)
  for chunk = 0, chunks - 1 do
    local read = access and access:format("const ", chunk)
      or ("vload%d(%d, (%sconst %s *)p)"):format(lanes, chunk, place.space, raw)
    local value = widen(helper, element.word, "raw" .. chunk, lanes)
    if #lines == 0 and #helper.parts == 1 and value == "raw0" then
      return define(signature, "return " .. read .. ";")
    end
    if value == "raw" .. chunk then value = read else
      lines[#lines + 1] = ("const %s%s raw%d = %s;"):format(raw, suffix(lanes), chunk, read)
    end
    lines[#lines + 1] = ("const %s%s x%d = %s;"):format(helper.precision.accumulator.word.opencl, suffix(lanes), chunk,
      value)
  end
  lines[#lines + 1] = "return " .. assemble(helper, function(_, part)
    if #helper.parts == 1 then return "x0" end
    local picks = {}
    for index = part - 1, lanes * chunks - 1, #helper.parts do
      picks[#picks + 1] = lane("x" .. index // lanes, lanes, index % lanes)
    end
    return ("(%s)(%s)"):format(helper.word, table.concat(picks, ", "))
  end) .. ";"
  return define(signature, table.concat(lines, "\n"))
end

---Mesa 25 loses a vstoreN to a private struct that is then assigned to another, so there each lane is stored alone.
---@param value string a variable of `lanes` words
---@param lanes integer
---@param chunk integer
---@param space string
---@param word string
---@return string
local function vector_store(value, lanes, chunk, space, word)
  local whole, singly = ("vstore%d(%s, %d, (%s%s *)p);"):format(lanes, value, chunk, space, word), {}
  if space ~= "" then return whole end
  for index = 0, lanes - 1 do
    singly[#singly + 1] = ("((%s *)p)[%d] = %s;"):format(word, chunk * lanes + index, lane(value, lanes, index))
  end
  return ("#ifdef HONE_MESA\n%s\n#else\n%s\n#endif"):format(table.concat(singly, "\n"), whole)
end

---@param helper Helper
---@param place Place
---@param aligned boolean
---@return string
local function store(helper, place, aligned)
  local element = place.element or helper.precision[place.role]
  local accumulator, lines = helper.precision.accumulator.word, {}
  local raw, lanes, chunks = element.word.opencl, chunking(helper)
  local access = pointer_access(helper, place, element.word, lanes, aligned, lines)
  for chunk = 0, chunks - 1 do
    local value = "x"
    if #helper.parts > 1 then
      local picks, vector = {}, accumulator.opencl .. lanes
      for index = chunk * lanes, (chunk + 1) * lanes - 1 do
        picks[#picks + 1] = lane("x" .. helper.parts[index % #helper.parts + 1], helper.lanes, index // #helper.parts)
      end
      value = "x" .. chunk
      lines[#lines + 1] = ("const %s %s = (%s)(%s);"):format(vector, value, vector, table.concat(picks, ", "))
    end
    if element.word ~= accumulator then
      lines[#lines + 1], value = narrow(helper, element.word, "raw" .. chunk, value, lanes), "raw" .. chunk
    end
    local target = access and access:format("", chunk)
    lines[#lines + 1] = aligned and place.uncached and ("__builtin_nontemporal_store(%s, &%s);"):format(value, target)
      or target and ("%s = %s;"):format(target, value)
      or vector_store(value, lanes, chunk, place.space, raw)
  end
  local signature = ("void %s(const number%s x, %s%s *p)"):format(helper.name, helper.W, place.space, element.opencl)
  return define(signature, table.concat(lines, "\n"))
end

---@param helper Helper
---@param operation string
---@return string
local function operate(helper, operation)
  local precision, source = helper.precision, helper.precision.arithmetic_source
  local body = precision.arithmetic[operation] or DERIVED[operation]
  if not body then errors.at_caller("the precision %s has no '%s'", precision.name, operation) end
  -- Blank lines in front put mistakes in the body on the right line of its file.
  local line = tonumber(schemas.locate(source, operation):match("%d+$"))
  local padded = { path = source.path, text = ("@\n"):rep(line - 1) .. body }
  local operands = collections.map({ table.unpack({ "a", "b", "c" }, 1, ARITY[operation]) }, function(name)
    return ("const number%s %s"):format(helper.W, name)
  end)
  local signature = ("number%s %s(%s)"):format(helper.W, helper.name, table.concat(operands, ", "))
  return define(signature, template.render(padded, { W = helper.W, word = helper.word }))
end

---The helpers that are neither arithmetic nor memory access, by name without the width.
---@type table<string, fun(helper: Helper): string>
local writers = {}

function writers.number(helper) return typedef(helper, helper.word) end
function writers.input_t(helper) return typedef(helper, helper.precision.input.word.opencl) end
function writers.output_t(helper) return typedef(helper, helper.precision.output.word.opencl) end
function writers.scalar_t(helper) return typedef(helper, helper.precision.scalar.word.opencl) end

function writers.zero(helper)
  local value = assemble(helper, function() return ("(%s)(0)"):format(helper.word) end)
  return define(("number%s %s(void)"):format(helper.W, helper.name), "return " .. value .. ";")
end

function writers.one(helper)
  local value = assemble(helper, function(_, part) return ("(%s)(%d)"):format(helper.word, part == 1 and 1 or 0) end)
  return define(("number%s %s(void)"):format(helper.W, helper.name), "return " .. value .. ";")
end

function writers.splat(helper)
  local value = assemble(helper, function(part) return ("(%s)(x%s)"):format(helper.word, part) end)
  return define(("number%s %s(const number x)"):format(helper.W, helper.name), "return " .. value .. ";")
end

function writers.lane(helper)
  local scalar = helper.precision.accumulator.word.opencl
  local value = assemble(helper, function(part) return ("((const %s *)&x%s)[i]"):format(scalar, part) end, "")
  return define(("number %s(const number%s x, const int i)"):format(helper.name, helper.W), "return " .. value .. ";")
end

---Adds the lanes pairwise, always in the same order.
function writers.sum(helper)
  local W = suffix(helper.lanes // 2)
  local function half(which) return assemble(helper, function(part) return "x" .. part .. which end, W) end
  local value = helper.lanes == 1 and "x" or ("sum%s(add%s(%s, %s))"):format(W, W, half ".lo", half ".hi")
  return define(("number %s(const number%s x)"):format(helper.name, helper.W), "return " .. value .. ";")
end

---A multiply-add that need not be fused, as `fma` is many times slower where a driver does it in software. The library
---knows most such drivers, and PoCL's compiler knows its processor. The parameter MUL_ADD overrides both.
function writers.HONE_FMA()
  return [[
#ifndef HONE_FMA
#if defined(HONE_SLOW_FMA) || defined(__x86_64__) && !defined(__FMA__) && !defined(__FMA4__)
#define HONE_FMA mad
#else
#define HONE_FMA fma
#endif
#endif]]
end

function writers.is_zero(helper)
  local tests = collections.map(helper.parts, function(part) return "x" .. part .. " == 0" end)
  return define("bool is_zero(const number x)", "return " .. table.concat(tests, " && ") .. ";")
end

function writers.from_scalar(helper)
  local value = assemble(helper, function(part) return widen(helper, helper.precision.scalar.word, "x" .. part, 1) end)
  return define("number from_scalar(const scalar_t x)", "return " .. value .. ";")
end

---@param target HelperTarget
---@param name string
---@param places table<string, Place>
---@return string? definition nothing if the name is not a helper's
local function write(target, name, places)
  local precision = target.precision
  if name == "number1" then return "typedef number number1;" end
  local stem, W = name:match("^(.-)(%d*)$")
  if places[name:match("_.*")] then stem, W = name, "" end -- a buffer's name may end in a digit
  if W == "1" then W = "" end
  if not WIDTHS[W] then return nil end
  local helper = {
    precision = precision, name = name, lanes = WIDTHS[W], W = W, word = precision.accumulator.word.opencl .. W,
    parts = precision.parts and collections.map(precision.parts, function(part) return "." .. part end) or { "" },
    on_cpu = target.on_cpu,
  }
  if writers[stem] then return writers[stem](helper) end
  if ARITY[stem] then return operate(helper, stem) end
  for verb, access in pairs { load = { load, "_input" }, store = { store, "_output" } } do
    local aligned, place = stem:match("^" .. verb .. "(a?)(.*)$")
    place = places[place == "" and access[2] or place]
    -- One element is always aligned, except where the compiler chose its address.
    if place then
      return access[1](helper, place, aligned == "a" or W == "" and (place.space == "global " or not precision.parts))
    end
  end
  return nil
end

---A load or a store in the type of one of the spec's buffers, such as load_A4, unless the code defines that name.
---@param target HelperTarget
---@param name string
---@param buffers table<string, Element>
---@param code string
---@return string? definition
local function write_for_buffer(target, name, buffers, code)
  local rest = name:match("^loada?_(.*)") or name:match("^storea?_(.*)")
  local buffer = rest and (buffers[rest] and rest or rest:match("^(.-)%d*$"))
  local element = buffers[buffer]
  if not element or element.parts ~= target.precision.accumulator.parts or element.fields
    or code:find(name .. "%s*%b()%s*{") or code:find("define%s+" .. name) then
    return nil
  end
  return write(target, name, { ["_" .. buffer] = { space = "global ", element = element } })
end

---@type table<Precision, table<boolean, table<string, string|false>>>
local written = setmetatable({}, { __mode = "k" })

---Variants share most of their lines, so each is searched once.
---@type table<string, string[]>
local names_by_line = {}

---The names in some OpenCL that may be helpers: those that are called, and those that look like their types.
---@param code string
---@return string[]
local function names_in(code)
  if code:find("/*", 1, true) then code = code:gsub("//[^\n]*", ""):gsub("/%*.-%*/", "") end
  local all = {}
  for line in code:gmatch("[^\n]+") do
    local names = names_by_line[line]
    if not names then
      names = {}
      for name, call in line:gsub("//.*", ""):gmatch("([%a_][%w_]*)(%(?)") do
        if call ~= "" or name:match("^number%d*$") or name:match("_t$") then names[#names + 1] = name end
      end
      names_by_line[line] = names
    end
    table.move(names, 1, #names, #all + 1, all)
  end
  return all
end

---The definitions that `code` needs, each after those it uses.
---@param precision Precision
---@param code string
---@param buffers table<string, Element>? by name
---@param on_cpu boolean? whether the code is for CPUs
---@return string
function opencl_helpers.needed_by(precision, code, buffers, on_cpu)
  local target = { precision = precision, on_cpu = on_cpu == true }
  written[precision] = written[precision] or { [true] = {}, [false] = {} }
  local known, visited, types, functions = written[precision][target.on_cpu], {}, {}, {}
  local function visit(text)
    for _, name in ipairs(names_in(text)) do
      if not visited[name] then
        visited[name] = true
        if known[name] == nil then known[name] = write(target, name, PLACES) or false end
        local definition = known[name] or write_for_buffer(target, name, buffers or {}, code)
        if definition then
          visit(definition)
          table.insert(definition:match("^typedef") and types or functions, definition)
        end
      end
    end
  end
  visit(code)
  local pragmas = collections.map(precision.extensions, function(name)
    return "#pragma OPENCL EXTENSION " .. name .. " : enable"
  end)
  if precision.parts or code:find("struct ", 1, true) then pragmas[#pragmas + 1] = VOLATILE_STRUCTS end
  return table.concat(collections.append(collections.append(pragmas, types), functions), "\n")
end

return opencl_helpers
