-- Images: the words that declare them, and how interfaces and plans describe their pixels. To the rest of the
-- generator an image is a dense array, or a matrix whose rows run along x, with a batch for each slice or layer.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local element = require "gen.number.element"
local errors = require "gen.base.errors"

local image = {}

local DIMENSIONS = { image1d = 1, image1d_buffer = 1, image1d_array = 2, image2d = 2, image2d_array = 3, image3d = 3 }
local CHANNELS = { [1] = true, [2] = true, [4] = true }
local FRACTION_BITS = { [2] = 10, [4] = 23 }

---The type of pixels that are stored as integers, and that kernels read and write as floats from 0, or -1, to 1.
---@param name any
---@return Element
local function normalized(name)
  local stored = element.named(name)
  if not stored or stored.word.kind == "float" or stored.word.bytes > 2 then
    errors.at_caller("normalized takes char, uchar, short or ushort, or a vector of them, not %s", name)
  end
  ---@cast stored Element
  local word = stored.word
  local most = (1 << 8 * word.bytes - (word.kind == "signed" and 1 or 0)) - 1
  local least = word.kind == "signed" and -most or 0
  stored.word = collections.merge(word, {
    normalized = { least, most }, encode = function(x) return word.encode(math.max(least, math.min(x, most))) end,
  })
  return stored
end

image.vocabulary = { normalized = normalized }
for kind, dimensions in pairs(DIMENSIONS) do
  image.vocabulary[kind] = function(name, ...)
    if select("#", ...) ~= dimensions then
      errors.at_caller("%s takes a name and %d extent%s", kind, dimensions, dimensions > 1 and "s" or "")
    end
    local words, width, height, depth = argument.vocabulary, ...
    local declared = dimensions == 1 and words.array(name, width) or words.matrix(name, width, height)
    declared.image, declared.batches = kind, depth
    return declared
  end
end

---@param kind string such as "image2d"
---@param pixel Element
---@return any[] node
function image.pixels(kind, pixel)
  local word = pixel.word
  if pixel.fields or not CHANNELS[pixel.parts] or pixel.bytes ~= pixel.parts * word.bytes or word.bytes > 4
    or word.kind == "float" and word.fraction_bits ~= FRACTION_BITS[word.bytes] then
    errors.at_caller("an image cannot hold %s: a pixel has 1, 2 or 4 channels of float, half, or integers of up to "
      .. "32 bits", pixel.opencl)
  end
  return { "pixels", kind, (word.normalized and "normalized " or "") .. word.kind, word.bytes, pixel.parts }
end

---@param arguments Argument[]
---@param precision Precision
function image.check_declared(arguments, precision)
  for _, each in ipairs(arguments) do
    if each.image then errors.with_location(each.where, nil, image.pixels, each.image, each:element(precision)) end
    if each.image and (each.batches ~= nil) ~= (DIMENSIONS[each.image] == 3) then
      errors.fail("%s: an image cannot be batched; use image1d_array or image2d_array", each.where)
    end
  end
end

return image
