-- What the memory-bound specs share. Their kernels move runs of VW adjacent elements where a call's layout
-- allows it, and single elements elsewhere, so every variant can run every call.
local families = include "common/families.lua"

local stream = {}

local word_bytes = precision.accumulator.bytes // precision.parts

---What one element of an output counts for in `elements`, which is in units of the input.
stream.output_weight = precision.output.bytes / precision.input.bytes

---The longest run that fits in `bytes`.
---@param bytes integer
---@param role "input"|"output"
---@return integer
function stream.run_of(bytes, role)
  return math.max(math.min(bytes // precision[role].bytes, 16), 1)
end

---The values of VW on a GPU, whose widest load is of 16 bytes.
---@param role "input"|"output" the operand that moves the most bytes
---@return integer[]
function stream.gpu_runs(role)
  return powers(stream.run_of(8, role), stream.run_of(32, role), stream.run_of(16, role))
end

---The values of VW on a CPU, whose registers hold 16 to 64 bytes of one part.
stream.cpu_runs = powers(16 // word_bytes, math.min(64 // word_bytes, 16), math.min(64 // word_bytes, 16))

---The values of AHEAD on a CPU: how many bytes past each load it prefetches.
stream.cpu_ahead = { 0, 512, 2048 }

---Whether these buffers can be moved in runs. A CPU needs no alignment for that.
---@param p table
---@param ... hone.Buffer
---@return hone.Expression
function stream.in_runs(p, ...)
  local result = 1
  for _, buffer in ipairs { ... } do
    local adjacent = buffer.kind == "matrix" or equal(buffer.inc, 1)
    result = all(result, (p.FORM == "cpu" or p.VW == 1) and adjacent or buffer:aligned(p.VW))
  end
  return result
end

---How many work-groups should share a sum over `elements`: WAVES for each compute unit, if that leaves each
---enough work to pay for a second launch. It depends on nothing that varies between runs.
---@param p table
---@param s table
---@param elements hone.Expression
---@return hone.Expression
function stream.shares(p, s, elements)
  return min(s.device.units * p.WAVES, elements // (p.FORM == "cpu" and 1 << 17 or 1 << 13))
end

---@class stream.Operand a vector of n elements, as the element-wise and reduction templates see it
---@field name string
---@field inc string the name of its increment
---@field access "in"|"inout"|"out"
---@field is_batched boolean
---@field has_offsets boolean whether a table of offsets places its batches
---@field unread function?

---Sorts a spec's arguments into the vectors that are streamed through, and the scalars of the precision.
---@param arguments any[]
---@return stream.Operand[] vectors
---@return string[] scalars
function stream.operands(arguments)
  local vectors, scalars, has_offsets = {}, {}, {}
  for _, each in ipairs(arguments) do
    if each.offsets_of then has_offsets[each.offsets_of] = true end
  end
  for _, each in ipairs(arguments) do
    if each.kind == "vector" and each.columns == "n" then
      vectors[#vectors + 1] = {
        name = each.name, inc = #each.name == 1 and "inc" .. each.name:lower() or each.name .. "_inc",
        access = each.access, is_batched = each.batches ~= nil, has_offsets = has_offsets[each.name] or false,
        unread = each.unread,
      }
    elseif each.kind == "scalar" and not each.type then
      scalars[#scalars + 1] = each.name
    end
  end
  if #vectors == 0 then error("no argument is a vector of n elements") end
  return vectors, scalars
end

---In how many places at once a work-item goes through each vector. A core prefetches only so far along one stream,
---so it takes about four to use its share of the memory's speed.
---@param p table
---@param vectors stream.Operand[]
---@return integer
function stream.streams(p, vectors)
  return p.FORM == "cpu" and math.ceil(4 / #vectors) or 1
end

---What a kernel gets that streams through these vectors: every argument but the modes, and `in_runs`.
---@param p table
---@param s table
---@param fields table of the spec
---@param vectors stream.Operand[]
---@return any[]
function stream.kernel_arguments(p, s, fields, vectors)
  local passed, in_runs = {}, 1
  for name in sorted(merge(fields.sizes, fields.integers)) do passed[#passed + 1] = name end
  for _, each in ipairs(fields.arguments) do passed[#passed + 1] = each.name end
  for _, each in ipairs(vectors) do in_runs = all(in_runs, stream.in_runs(p, s[each.name])) end
  passed[#passed + 1] = { in_runs = in_runs }
  return passed
end

---Takes the fields that hold OpenCL out of a spec's fields. Each is text, or a function of `p` that returns text.
---@param fields table
---@param ... string their names
---@return fun(p: table): table<string, string>
function stream.take_code(fields, ...)
  local given = {}
  for _, name in ipairs { ... } do given[name], fields[name] = fields[name], nil end
  return function(p)
    local code = {}
    for name, text in sorted(given) do code[name] = type(text) == "function" and text(p) or text end
    return code
  end
end

local FORMS = {
  { name = "general", description = "one element at a time; the fallback" },
  { name = "gpu", suits = "gpu", description = "aligned runs, with neighbouring work-items on neighbouring runs" },
  { name = "cpu", suits = "cpu", description = "vectors at any address, along stretches that a core can prefetch" },
}

---The three forms of a spec. Unless it says otherwise, a device's default is its form's default configuration.
---The form `gpu` may have `small` and `preferring_small`, for families.with_small_groups.
---@param shared table the fields that they have in common
---@param own table<string, table> those of each, by its name
---@return table[]
function stream.forms(shared, own)
  local forms = {}
  for index, identity in ipairs(FORMS) do
    forms[index] = { defaults = identity.suits and { {} } }
    for _, fields in ipairs { identity, shared, own[identity.name] } do
      for key, value in pairs(fields) do forms[index][key] = value end
    end
  end
  local gpu = forms[2]
  gpu.defaults = families.with_small_groups(gpu.defaults, gpu.small or {}, gpu.preferring_small)
  gpu.small, gpu.preferring_small = nil, nil
  return forms
end

return stream
