-- What Hone 0.1 made of a spec, so that nothing that was built with it changes unnoticed. That version guessed two
-- parts of the C functions' signatures from the spec's text. Its guesses are repeated here only to keep them.
local collections = require "gen.base.collections"

local released = {}

---@param source Source
---@return string
local function without_comments(source)
  return (source.text:gsub("%-%-[^\n]*", ""))
end

---The order that it gave the sizes: that of the outermost `sizes = { ... }` with all of them, or else the alphabet's.
---@param source Source
---@param sizes table<string, integer>
---@return string[]
function released.size_order(source, sizes)
  local text, names, least_depth = without_comments(source), collections.keys(sizes), math.huge
  for start, written in text:gmatch("%f[%w_]()sizes%s*=%s*(%b{})") do
    local before, found = text:sub(1, start --[[@as integer]]), {}
    local depth = select(2, before:gsub("{", "")) - select(2, before:gsub("}", ""))
    for name in written:gmatch("([%a_][%w_]*)%s*=[^=]") do
      if sizes[name] and not collections.index_of(found, name) then found[#found + 1] = name end
    end
    if #found == #names and depth < least_depth then names, least_depth = found, depth end
  end
  return names
end

---Whether it took a Lua file to use the precision, and so gave the spec's C functions a precision's prefix.
---@param source Source
---@return boolean
function released.saw_precision(source)
  return without_comments(source):find("%f[%w_]precision%s*[.[]") ~= nil
end

local FORMATS_BY_PTX_NAME = { f16 = "half", bf16 = "bfloat16", f64 = "double" }

---The number format that a precision's file says tensor cores may take its inputs for, as files then had to.
---@param precision Precision
---@return string?
function released.factor_format(precision)
  local declared = precision.hardware.mma or precision.hardware.wgmma
  return type(declared) == "table" and FORMATS_BY_PTX_NAME[declared.factor] or nil
end

---@param factor string
---@return table
local function hardware_of_shorts(factor)
  return {
    mma = { factor = factor, sum = "f32", shapes = { { name = "m16n8k16", sm = 80 } } },
    wgmma = { factor = factor, sum = "f32" },
  }
end

local AMPERE, HOPPER = { name = "m8n8k4", sm = 80 }, { name = "m16n8k4", sm = 90 }
local HARDWARE = {
  half = hardware_of_shorts "f16",
  bfloat16 = hardware_of_shorts "bf16",
  double = { mma = { factor = "f64", sum = "f64", shapes = { AMPERE, HOPPER, { name = "m16n8k8", sm = 90 } } } },
  ["complex-double"] = {
    mma = {
      factor = "f64", sum = "f64", shapes = { AMPERE, HOPPER },
      products = {
        { sum = "re", a = "re", b = "re" }, { sum = "im", a = "im", b = "re" },
        { sum = "re", a = "im", b = "im", sign = "-" }, { sum = "im", a = "re", b = "im" },
      },
    },
  },
}

---What specs and templates find in `precision.hardware`. Its shipped precisions described their tensor cores there.
---@param precision Precision
---@return table
function released.hardware(precision)
  return precision.source.shipped and HARDWARE[precision.name] or precision.hardware
end

---The stamps of its shipped tables, by spec and precision. Users' bundles from that version carry these.
---@type table<string, table<string, string>>
released.STAMPS = {
  xaxpy = {
    bfloat16 = "2b0d948f1484df0b", ["complex-double"] = "c88c2c626b6be1aa", ["complex-single"] = "f1b1a4cbce34fe27",
    double = "48977cf8e701b32f", half = "82d4e872c5eb5b91", int8 = "96f917f0338bafb2", single = "150b4eb6526cd7cb",
  },
  xdot = {
    bfloat16 = "39844376e01ae436", ["complex-double"] = "b1aa088dd691073f", ["complex-single"] = "e8e11ba250bc5dc2",
    double = "17a2ed02ff96606e", half = "691fa6c603b7eee0", int8 = "2aa9800e3e5d8773", single = "ce4a5259a1caae82",
  },
  xgemm = {
    bfloat16 = "69b98c8015e5fb39", ["complex-double"] = "6f17edfa783f42fb", ["complex-single"] = "95b0e6056c4f35c4",
    double = "cd1d5bc31ce09ee7", half = "bde95662c15ce2d2", int8 = "fc6ea384d80e13e6", single = "f0d7b569d275cd42",
  },
  xgemv = {
    bfloat16 = "5db2621d1a28e3bd", ["complex-double"] = "e0096b41232b0d70", ["complex-single"] = "b1737b906eafe8c1",
    double = "e05391889622f5f9", half = "fbad4effb96d7a8f", int8 = "c2da12b8ed5ee2d8", single = "66656df899d574ed",
  },
  xger = {
    bfloat16 = "e4629b5a20c7d104", ["complex-double"] = "a2d994e54a9c0b71", ["complex-single"] = "4945273a369687c0",
    double = "c4d6bcece148d678", half = "16320314a2806e6a", int8 = "665ff59639cd9729", single = "b72368f747150744",
  },
  xomatcopy = {
    bfloat16 = "6b5d0cc3e8a7b4c8", ["complex-double"] = "7a2ee1f41b0d8b19", ["complex-single"] = "62508a316d2e6580",
    double = "63bc3f9c1e36fa08", half = "da585c4dfa2e84ba", int8 = "4b0320a2056eb291", single = "fab4229f88422930",
  },
  xtrsm = {
    bfloat16 = "29fead77db1c1ce0", ["complex-double"] = "efd571b8627142e8", ["complex-single"] = "989952d7567debeb",
    double = "83082e549f2a9cd1", half = "0b1da520b84d5321", single = "fd3ff240ff4f8e9d",
  },
  xtrsv = {
    bfloat16 = "52f142f9996ed366", ["complex-double"] = "8971061173f31b33", ["complex-single"] = "952982992aeeaba6",
    double = "fa3304dd91e8b78a", half = "6f157e4768a9b540", single = "f2e3fa26c7cb7c5a",
  },
}

return released
