-- NumPy's .npy files, of versions 1 to 3: the array in one, as a buffer's elements. Errors are placed by the caller.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local formats = require "gen.number.format"
local watchdog = require "native.watchdog"

local npy = {}

local MAGIC, MAX_HEADER_BYTES, MAX_NESTING, MAX_ITEM_BYTES, RUN = "\x93NUMPY", 1 << 20, 32, 1 << 16, 4096
local WORDS = {
  f2 = "half", f4 = "float", f8 = "double", b1 = "uchar", i1 = "char", i2 = "short", i4 = "int", i8 = "long",
  u1 = "uchar", u2 = "ushort", u4 = "uint", u8 = "ulong", c8 = "float", c16 = "double",
}
local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---@class NpyLeaf: Leaf
---@field is_big_endian boolean

---@class NpyArray
---@field shape integer[]
---@field is_fortran boolean
---@field leaves NpyLeaf[] of one item
---@field item_bytes integer
---@field is_complex boolean
---@field data string

---Whether a file is one of NumPy's, or is named like one.
---@param path string
---@param bytes string
---@return boolean
function npy.is(path, bytes)
  return bytes:sub(1, #MAGIC) == MAGIC or path:lower():find("%.np[yz]$") ~= nil
end

---Reads a Python literal. A dictionary becomes a list of its keys and values in turn.
---@param text string
---@param at integer
---@param depth integer
---@return any value
---@return integer after
local function literal(text, at, depth)
  local quote, opened = text:match("^%s*u?(['\"])()", at)
  if quote then
    local content, after = text:match("^(.-)" .. quote .. "()", opened)
    if content then return content, after end
  end
  local word, after = text:match("^%s*(%w+)()", at)
  if word == "True" or word == "False" then return word == "True", after end
  local number = word and math.tointeger(tonumber(word:match("^(%d+)L?$") or ""))
  if number then return number, after end
  local opener, items = text:match("^%s*([%(%[{])", at), {}
  if not opener or depth > MAX_NESTING then errors.at_caller("its header is damaged") end
  at = text:match("^%s*.()", at)
  while not text:match("^%s*%" .. CLOSERS[opener], at) do
    items[#items + 1], at = literal(text, at, depth + 1)
    at = text:match("^%s*[,:]?()", at)
  end
  return items, text:match("^%s*.()", at)
end

---@param shape any
---@return integer
local function product(shape)
  local count = 1.0
  for _, length in ipairs(type(shape) == "table" and shape or { false }) do
    count = count * (math.type(length) == "integer" and length or errors.at_caller("its header is damaged"))
  end
  return math.tointeger(math.min(count, 2.0 ^ 40)) --[[@as integer]]
end

---Adds the leaves of a type that starts at `offset` in an item.
---@param descr any
---@param offset integer
---@param field string? the outermost one that it is in
---@param leaves NpyLeaf[]
---@return integer after
local function add_leaves(descr, offset, field, leaves)
  if offset > MAX_ITEM_BYTES then errors.at_caller("its items are over the limit of %d bytes", MAX_ITEM_BYTES) end
  if type(descr) == "table" then
    for _, entry in ipairs(descr) do
      if type(entry) ~= "table" then errors.at_caller("its header is damaged") end
      local name = type(entry[1]) == "table" and entry[1][2] or entry[1] -- it may follow a title
      for _ = 1, math.min(product(entry[3] or {}), MAX_ITEM_BYTES + 2) do
        offset = add_leaves(entry[2], offset, field or tostring(name), leaves)
      end
    end
    return offset
  end
  local order, kind, bytes = tostring(descr):match("^([<>|=]?)(%a)(%d%d?%d?%d?%d?)$")
  if kind == "V" then return offset + bytes end
  local word = formats.types[kind and WORDS[kind .. bytes]]
  if not word then errors.at_caller("it holds '%s', which is no type of OpenCL's", descr) end
  for at = offset, offset + bytes - 1, word.bytes do
    leaves[#leaves + 1] = { word = word, offset = at, field = field, is_big_endian = order == ">" and word.bytes > 1 }
  end
  return offset + bytes
end

---@param bytes string
---@return NpyArray
local function read(bytes)
  if bytes:sub(1, 2) == "PK" then errors.at_caller("it is an archive; write each array with numpy.save") end
  if bytes:sub(1, #MAGIC) ~= MAGIC or #bytes < 12 then errors.at_caller("it is not a file that numpy.save wrote") end
  local version = bytes:byte(7)
  if version < 1 or version > 3 then errors.at_caller("it is of version %d, and Hone reads 1 to 3", version) end
  local size, start = (version == 1 and "<I2" or "<I4"):unpack(bytes, 9)
  if size > MAX_HEADER_BYTES then errors.at_caller("its header is larger than the limit of 1 MiB") end
  local listed, header, leaves = literal(bytes:sub(start, start + size - 1), 1, 0), {}, {}
  for index = 1, type(listed) == "table" and #listed or 0, 2 do header[listed[index]] = listed[index + 1] end
  if type(header.fortran_order) ~= "boolean" or not header.descr then errors.at_caller("its header is damaged") end
  local item_bytes, data = add_leaves(header.descr, 0, nil, leaves), bytes:sub(start + size)
  if #data ~= product(header.shape) * item_bytes or item_bytes == 0 then
    errors.at_caller("it has %d bytes of data, but its header says %d", #data, product(header.shape) * item_bytes)
  end
  return {
    shape = header.shape, is_fortran = header.fortran_order, leaves = leaves, item_bytes = item_bytes, data = data,
    is_complex = type(header.descr) == "string" and header.descr:find("c") ~= nil,
  }
end

---Joins `count` strings without holding them all apart.
---@param count integer
---@param piece fun(index: integer): string from 0
---@return string
local function joined(count, piece)
  local runs, run = {}, {}
  for first = 0, count - 1, RUN do
    watchdog.step()
    local length = math.min(RUN, count - first)
    for index = 1, length do run[index] = piece(first + index - 1) end
    runs[#runs + 1] = table.concat(run, "", 1, length)
  end
  return table.concat(runs)
end

---The items in C's order, or with `swapped` as if that axis and the next had been exchanged.
---@param array NpyArray
---@param swapped integer?
---@return string
local function in_order(array, swapped)
  local axes, step = {}, array.item_bytes
  for index = 1, #array.shape do
    local axis = array.is_fortran and index or #array.shape + 1 - index
    axes[axis], step = { length = array.shape[axis], step = step }, step * array.shape[axis]
  end
  if swapped then axes[swapped], axes[swapped + 1] = axes[swapped + 1], axes[swapped] end
  axes = collections.filter(axes, function(axis) return axis.length > 1 end)
  local is_sorted = true
  for index = 2, #axes do is_sorted = is_sorted and axes[index].step < axes[index - 1].step end
  return is_sorted and array.data or joined(product(array.shape), function(number)
    local position = 0
    for index = #axes, 1, -1 do
      position, number = position + number % axes[index].length * axes[index].step, number // axes[index].length
    end
    return array.data:sub(position + 1, position + array.item_bytes)
  end)
end

---The file's leaves for those of a struct. Its fields go by name.
---@param array NpyArray
---@param element Struct
---@return NpyLeaf[]
local function match_fields(array, element)
  local matched = {}
  for _, field in ipairs(element.fields) do
    local own = collections.filter(array.leaves, function(leaf) return leaf.field == field.name end)
    local count, parts = field.count or 1, field.element.parts
    local width = #own == count * parts and parts or parts + field.element.padding
    if #own ~= count * width then
      errors.at_caller("its field '%s' has %d numbers, but that of %s has %d", field.name, #own, element.opencl,
        count * parts)
    end
    for index, leaf in ipairs(own) do matched[#matched + 1] = (index - 1) % width < parts and leaf or nil end
  end
  return matched
end

---Which of the file's leaves give those of one element, counted from the first of the items that it spans.
---@param array NpyArray
---@param element Element
---@param count integer of the buffer's elements
---@return NpyLeaf[]
---@return integer bytes of those items
local function match_leaves(array, element, count)
  local items, own = product(array.shape), array.leaves
  local span = items // math.max(count, 1)
  local is_opaque = #own == 0 and array.item_bytes == element.bytes
  local numbers = span * #own
  if span * count ~= items or (element.fields or is_opaque) and span ~= 1 or array.is_complex and element.parts == 1
    or not (element.fields or is_opaque or numbers == element.parts or numbers == element.parts + element.padding) then
    errors.at_caller("it has the shape (%s) with %d number%s in each item, but the problem needs %d elements of %d",
      table.concat(array.shape, ", "), #own, #own == 1 and "" or "s", count, element.parts)
  end
  if is_opaque then return element:leaves(), element.bytes end
  if element.fields then return match_fields(array, element --[[@as Struct]]), array.item_bytes end
  return collections.map(element:leaves(), function(_, part)
    local leaf = own[(part - 1) % #own + 1]
    return collections.merge(leaf, { offset = leaf.offset + (part - 1) // #own * array.item_bytes })
  end), span * array.item_bytes
end

---@param data string
---@param position integer
---@param from NpyLeaf
---@param to NumberFormat
---@return string
local function convert_word(data, position, from, to)
  local raw = data:sub(position, position + from.word.bytes - 1)
  if from.is_big_endian then raw = raw:reverse() end
  if from.word == to then return raw end
  local x = from.word.decode(raw, 1)
  if from.word.kind == "unsigned" and x < 0 then x = x + 2.0 ^ 64 end
  local is_whole = math.tointeger(x) and (x >= 0 or to.kind == "signed")
  if to.kind ~= "float" and not (is_whole and to.decode(to.encode(x), 1) == x) then
    errors.at_caller("it holds %s, which does not fit %s", x, to.opencl)
  end
  return to.encode(x)
end

---@param array NpyArray
---@param element Element
---@param layout NpyLayout
---@return integer? axis the first of two that must be exchanged
local function check_plane(array, element, layout)
  local has_lanes = element.parts > 1 and #array.leaves == 1 and not element.fields
  local first = #array.shape - (has_lanes and 2 or 1)
  if not layout.plane or first < 1 then return nil end
  if array.shape[first] ~= layout.plane[1] or array.shape[first + 1] ~= layout.plane[2] then
    errors.at_caller("it has the shape (%s), but the problem needs %d by %d", table.concat(array.shape, ", "),
      table.unpack(layout.plane))
  end
  return layout.is_column_major and first or nil
end

---@class NpyLayout
---@field count integer
---@field plane integer[]? the lengths that the last two axes must have, unless the array is flat
---@field is_column_major boolean? whether the first of those is the one that varies fastest in the buffer

---A file's array as dense elements, whatever its order and byte order. Numbers of another type are converted.
---@param bytes string
---@param element Element
---@param layout NpyLayout
---@return string
function npy.elements(bytes, element, layout)
  local array, wanted = read(bytes), element:leaves()
  local swapped = check_plane(array, element, layout)
  local given, step = match_leaves(array, element, layout.count)
  local data, is_same = in_order(array, swapped), step == element.bytes
  for index, leaf in ipairs(wanted) do
    local own = given[index]
    is_same = is_same and own.word == leaf.word and own.offset == leaf.offset and not own.is_big_endian
  end
  return is_same and data or joined(layout.count * #wanted, function(number)
    local index = number % #wanted + 1
    local leaf, own = wanted[index], given[index]
    local gap = (wanted[index + 1] and wanted[index + 1].offset or element.bytes) - leaf.offset - leaf.word.bytes
    return convert_word(data, number // #wanted * step + own.offset + 1, own, leaf.word) .. ("\0"):rep(gap)
  end)
end

return npy
