-- What the tuner must know of Hone 0.1, so that programs built with it get winners that are tuned later.
local collections = require "gen.base.collections"
local files = require "gen.base.files"
local library = require "native.library"

local released_bundles = {}

local GENERATOR_HASH = "32d0792c3fc95f55"
local FILE_HASHES = {
  ["kernels/common/blas.lua"] = "8b2297c5508f555f",
  ["kernels/common/stream.lua"] = "bca870595eeecc82",
  ["kernels/common/triangle.lua"] = "57c834fe12e3c555",
  ["templates/common/triangle.cl"] = "0d9fb403a60c1a13",
  ["templates/precisions/bfloat16.lua"] = "89861c556032cfde",
  ["templates/precisions/complex-double.lua"] = "f1297341c25cff2e",
  ["templates/precisions/complex-single.lua"] = "a8ec48843df505ce",
  ["templates/precisions/double.lua"] = "d78a082b1b8083bb",
  ["templates/precisions/half.lua"] = "3c3147605ecfa490",
  ["templates/precisions/int8.lua"] = "9808f4b944b0f957",
  ["templates/precisions/single.lua"] = "36f9123c344300ea",
}

local PLAN_WORDS = {}
for word in ([[extensions options edits replace locals needs need scratch bytes steps launch group groups arguments call
  repeat int long scalar buffer output local + - * / % ceil_div min max gcd = < <= and or choose
  device.group_size device.local_bytes device.units device.vector_bytes device.sm]]):gmatch("%S+") do
  PLAN_WORDS[word] = true
end

---@type table<Spec, string>
local stamps = setmetatable({}, { __mode = "k" })

---The stamp that it gave a spec: a hash of its generator, and of each file that the spec read. Where a spec reads a
---shipped file that is not listed above and has changed since, the result matches no program, which does no harm.
---@param spec Spec
---@return string?
function released_bundles.stamp(spec)
  if spec.source.shipped and spec.precision.source.shipped then return spec.released_stamp end
  if not stamps[spec] then
    local hashes = collections.map(spec.sources, function(source)
      return source.shipped and FILE_HASHES[source.path] or files.hash(source.text)
    end)
    for _, callee in collections.sorted(spec.callees) do hashes[#hashes + 1] = released_bundles.stamp(callee) end
    stamps[spec] = files.hash(GENERATOR_HASH .. table.concat(hashes))
  end
  return stamps[spec]
end

---The name that it gave the bundle of a line of `winners`.
---@param line { kernel: string, precision: string, spec_file: string, precision_file: string }
---@return string
function released_bundles.name(line)
  local own = line.spec_file .. line.precision_file
  return ("%s.%s.%sbundle"):format(line.kernel, line.precision, own == "" and "" or files.hash(own) .. ".")
end

---@param node table|string|integer
---@return boolean
local function is_known(node)
  if type(node) ~= "table" then return not tostring(node):find("^device%.") or PLAN_WORDS[node] ~= nil end
  for head, item in pairs(node) do
    if type(head) == "string" then
      if not PLAN_WORDS[head] then return false end
    elseif not is_known(item) then
      return false
    end
  end
  return true
end

---Whether its library knows all that a plan says. It would skip an unknown step, and so give a wrong result.
---@param plan string
---@return boolean
function released_bundles.can_run(plan)
  return is_known(library.parse(plan))
end

return released_bundles
