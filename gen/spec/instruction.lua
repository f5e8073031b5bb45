-- Matrix instructions: one file each, in templates/instructions or the user's own. An instruction adds A times B to C,
-- where A is m by k and B is k by n, and the three are spread over the registers of some lanes.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"
local files = require "gen.base.files"
local formats = require "gen.number.format"
local precisions = require "gen.number.precision"
local released = require "gen.spec.released"
local sandbox = require "gen.base.sandbox"
local schemas = require "gen.base.schema"

local instruction = {}

---@class Layout how the lanes hold one of the three matrices
---@field place fun(lane: Expression, i: Expression): Expression, Expression the row and column of a lane's element i
---@field row string the same as the body of a macro of `lane` and `i`
---@field column string
---@field elements integer in each lane
---@field registers integer that hold them
---@field register string the OpenCL type of those

---@class Instruction its file's fields, with these in place of some
---@field name string
---@field devices string
---@field proven boolean?
---@field m integer
---@field n integer
---@field k integer
---@field lanes integer
---@field factor NumberFormat
---@field sum NumberFormat
---@field a Layout
---@field b Layout
---@field c Layout
---@field extensions string[]
---@field options string?
---@field need fun(s: table): { condition: Expression, text: string }
---@field emulated boolean?
---@field fields table as written, with those of the one that it is like
---@field sources Source[]

local schema = {
  like = "string?", devices = "string", needs = "function", extensions = "table?", proven = "boolean?",
  m = "number", n = "number", k = "number", lanes = "number", copies = "number?", factor = "string", sum = "string",
  a = "function", b = "function", c = "function", call = "string?", ptx = "string?", attribute = "string?",
  short_sums = "boolean?", most_sums = "number?", options = "string?", ldmatrix = "boolean?", cp_async = "boolean?",
}

local MOST, MOST_REGISTERS = 128, 16 -- for a side or the lanes; and for one matrix in one lane
local FOLDER = "templates/instructions/"
local words = expression.vocabulary
local vocabulary = collections.merge(words, {
  between = function(low, x, high) return words.all(words.at_most(low, x), words.at_most(x, high)) end,
})

---@param source Source
---@param fields table
local function check(source, fields)
  schemas.check_fields(source, fields, schema, "an instruction")
  for _, key in ipairs { "m", "n", "k", "lanes", "copies" } do
    local value = fields[key]
    if math.type(value) ~= "integer" or value < 1 or value > MOST or value & (value - 1) ~= 0 then
      schemas.fail(source, key, "'%s' must be a power of two, at most %d", key, MOST)
    end
  end
  if not precisions.format(fields.factor) then
    schemas.fail(source, "factor", "there is no number format '%s'", fields.factor)
  end
  if not collections.index_of({ "int", "float", "double" }, fields.sum) then
    schemas.fail(source, "sum", "'sum' must be int, float or double")
  end
  if (fields.call == nil) == (fields.ptx == nil) then
    schemas.fail(source, "call", "an instruction needs either the field 'call' or 'ptx'")
  end
end

---Each set of lanes with a copy of the matrix must hold every element of it once.
---@param source Source
---@param name string
---@param layout Layout
---@param size { rows: integer, columns: integer, lanes: integer, copies: integer }
local function check_cover(source, name, layout, size)
  local held = {}
  for lane = 0, size.lanes - 1 do
    for i = 0, layout.elements - 1 do
      local row, column = layout.place(lane, i)
      local key = ("(%s, %s)"):format(row, column)
      local copy = key .. lane * size.copies // size.lanes
      local is_inside = math.type(row) == "integer" and math.type(column) == "integer"
        and row >= 0 and row < size.rows and column >= 0 and column < size.columns
      if held[copy] or not is_inside then
        schemas.fail(source, name, "element %d of lane %d is %s, which is %s", i, lane, key,
          is_inside and "held twice" or "outside " .. name:upper())
      end
      held[copy] = true
    end
  end
end

---Short factors share a register, for as long as they are consecutive terms.
---@param fields table
---@param name "a"|"b"|"c"
---@param elements integer
---@return integer count of registers
---@return string type
local function registers_of(fields, name, elements)
  if name == "c" or fields.factor == fields.sum then return elements, fields.sum end
  local bytes, shared = assert(precisions.format(fields.factor)).bytes, 1
  local function term(i) return (select(name == "a" and 2 or 1, fields[name](0, i))) end
  while shared * bytes < 4 and shared < elements and term(shared) == term(0) + shared do shared = shared * 2 end
  return elements // shared, ({ "uchar", "ushort", [4] = "uint", [8] = "ulong" })[shared * bytes]
end

---@param source Source
---@param fields table
---@param name "a"|"b"|"c"
---@param rows integer
---@param columns integer
---@return Layout
local function layout_of(source, fields, name, rows, columns)
  local copies = name == "c" and 1 or fields.copies
  local layout = { place = fields[name], elements = rows * columns * copies // fields.lanes }
  errors.with_location(layout.place, nil, function()
    local row, column = layout.place(expression.symbol "(lane)", expression.symbol "(i)")
    layout.row, layout.column = tostring(expression.of(row)), tostring(expression.of(column))
    layout.registers, layout.register = registers_of(fields, name, layout.elements)
    if layout.registers < 1 or layout.registers > MOST_REGISTERS then
      schemas.fail(source, "lanes", "a lane must hold 1 to %d registers of %s", MOST_REGISTERS, name:upper())
    end
    if not source.shipped then
      check_cover(source, name, layout, { rows = rows, columns = columns, lanes = fields.lanes, copies = copies })
    end
  end)
  return layout
end

---@type fun(name: string, from: Source?): Instruction
local find

---@param source Source
---@return Instruction
local function build(source)
  local own = sandbox.run(source, sandbox.environment(vocabulary))
  if type(own) ~= "table" then schemas.check_fields(source, own, schema, "an instruction") end
  local like = type(own.like) == "string"
    and errors.with_location(schemas.locate(source, "like"), nil, find, own.like, source) or nil
  local fields = collections.merge({ copies = 1, extensions = {}, most_sums = 128 }, like and like.fields, own)
  fields.proven = own.proven
  if own.call or own.ptx then fields.call, fields.ptx = own.call, own.ptx end
  check(source, fields)
  return collections.merge(fields, {
    name = files.stem(source.path), fields = fields,
    sources = collections.append({ source }, like and like.sources or {}),
    factor = precisions.format(fields.factor), sum = formats.types[fields.sum],
    a = layout_of(source, fields, "a", fields.m, fields.k),
    b = layout_of(source, fields, "b", fields.k, fields.n),
    c = layout_of(source, fields, "c", fields.m, fields.n),
    need = function(s) return { condition = expression.condition(fields.needs(s.device)), text = fields.devices } end,
  })
end

---@type table<string, Instruction|false>
local loaded = {}

---A shipped instruction, such as `half/mfma`, or a file beside `from`.
function find(name, from)
  local source = files.shipped(FOLDER .. name .. ".lua")
    or from and not from.shipped and files.on_disk(files.beside(from, name))
  if not source then errors.at_caller("cannot find the instruction '%s'", name) end
  ---@cast source Source
  local key = source.shipped and source.path or files.absolute(source.path) --[[@as string]]
  if loaded[key] == false then schemas.fail(source, "like", "instructions are like each other in a circle") end
  if not loaded[key] then
    loaded[key] = false
    local built, result = pcall(build, source)
    loaded[key] = built and result or nil
    if not built then error(result, 0) end
  end
  return loaded[key] --[[@as Instruction]]
end

---@type table<string, Instruction[]>
local by_format = {}

---The shipped instructions that multiply a number format. Those that are proven come first, and then the small ones.
---@param format string
---@return Instruction[]
local function of_format(format)
  if not by_format[format] then
    local ranked = {}
    for _, name in ipairs(files.shipped_names("^" .. FOLDER .. "(" .. format:gsub("%p", "%%%0") .. "/.*)%.lua$")) do
      local found = find(name)
      ranked[("%d %9d %s"):format(found.proven and 0 or 1, found.m * found.n * found.k, name)] = found
    end
    by_format[format] = collections.map(collections.keys(ranked), function(rank) return ranked[rank] end)
  end
  return by_format[format]
end

---The instructions that multiply a precision's inputs into its accumulators. One with arithmetic of its own has none,
---as its sums and products need not be the usual ones.
---@param precision Precision
---@return Instruction[]
function instruction.of_precision(precision)
  local declared = released.factor_format(precision)
  if declared then return of_format(declared) end
  local format = precision.arithmetic_source.shipped and precision.input.word.name
  return collections.filter(format and of_format(format) or {}, function(each)
    return each.sum == precision.accumulator.word
  end)
end

---An instruction that is written in plain OpenCL, and so needs nothing of the device.
---@param real Instruction
---@return Instruction
local function emulation_of(real)
  local made = collections.merge(real, { emulated = true, extensions = {} })
  made.options, made.need = nil, function() return { condition = 1 } end
  return made
end

---The word `instructions(which)` of specs. Its result lists their names, and also holds each under its name.
---@param which any nothing for those of the precision, the name of a number format, or a list of names and files
---@param precision Precision
---@param spec Source
---@param read Source[] gains their files
---@return table
function instruction.named(which, precision, spec, read)
  if which ~= nil and type(which) ~= "table" and not precisions.format(which) then
    errors.at_caller("instructions needs the name of a number format, or a list of instructions, not '%s'", which)
  end
  local found = which == nil and instruction.of_precision(precision) or type(which) == "string" and of_format(which)
    or collections.map(which, function(name) return find(tostring(name), spec) end)
  local named = {}
  for index, each in ipairs(found) do
    if named[each.name] then errors.at_caller("two of these instructions are called '%s'", each.name) end
    named[index], named[each.name] = each.name, precision.emulated and emulation_of(each) or each
    collections.append(read, each.sources)
  end
  return named
end

return instruction
