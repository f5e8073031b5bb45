-- What the memory-bound specs share. Their kernels move runs of VW adjacent elements where a call's layout
-- allows it, and single elements elsewhere, so every variant can run every call.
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

local FORMS = {
  { name = "general", description = "one element at a time; the fallback" },
  { name = "gpu", suits = "gpu", description = "aligned runs, with neighbouring work-items on neighbouring runs" },
  { name = "cpu", suits = "cpu", description = "vectors at any address, along stretches that a core can prefetch" },
}

---The three forms of a spec. Unless it says otherwise, a device's default is its form's default configuration.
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
  return forms
end

return stream
