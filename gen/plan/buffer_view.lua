-- Views: a buffer, or a part of one, as a plan hands it to a kernel or to another spec.
local argument = require "gen.plan.argument"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local expression = require "gen.plan.expression"

local buffer_view = {}

---@class View
---@field name string of the buffer
---@field element Element
---@field kind string
---@field offset Expression
---@field ld Expression a vector's increment too
---@field inc Expression another name for that
---@field stride Expression
---@field outer_stride Expression? of a tensor
---@field inner Expression? how many batches lie within each of those strides
---@field may_alias boolean? whether another argument may be the same memory
---@field batched boolean
---@field writable boolean
---@field scratch_size Expression? elements, for scratch
---@field extents Expression[]? the rows, columns and batches of the whole buffer
---@field image string? such as "image2d", if it is one
---@field is_read boolean? whether the call reads it
---@field pixel_type any what `as_image` was given, or true for its default
---@field is_local boolean? then each work-group has its own, in local memory
---@field is_counters boolean? scratch that holds zeros before a plan, and after it
local View = {}

View.__index = function(self, key)
  if key == "inc" then return self.ld end
  return View[key]
end

---@param value any
---@return boolean
function buffer_view.is(value)
  return getmetatable(value) == View
end

---@param buffer Argument
---@param precision Precision
---@return View
function buffer_view.of_argument(buffer, precision)
  local names, is_bare = argument.companions(buffer.name, buffer.kind), buffer.kind == "array" or buffer.image
  local batched = buffer.batches ~= nil and not buffer.image
  return setmetatable({
    name = buffer.name, element = buffer:element(precision), kind = buffer.kind, image = buffer.image,
    offset = is_bare and 0 or expression.symbol(names.offset), ld = is_bare and 1 or expression.symbol(names.ld),
    stride = batched and expression.symbol(names.stride) or 0,
    batched = batched, writable = buffer.access ~= "in", is_read = buffer.access ~= "out",
    outer_stride = buffer.inner and expression.symbol(argument.outer_stride(buffer.name)),
  }, View)
end

---A dense temporary buffer; of accumulators, unless it is `typed`.
---@param buffer Argument
---@param precision Precision
---@return View
function buffer_view.of_scratch(buffer, precision)
  if not argument.is(buffer) or buffer.kind == "scalar" then
    errors.at_caller("expected an array, a vector or a matrix")
  end
  local typed = argument.vocabulary.typed(buffer, buffer.type or "accumulator")
  local rows, columns, batches = buffer:shape({})
  local inner = buffer.inner and buffer:batch_shape({})
  return buffer_view.of_argument(typed, precision):with {
    offset = 0, ld = rows, stride = rows * columns, writable = true, scratch_size = rows * columns * batches,
    extents = { rows, columns, batches }, is_read = false,
    inner = inner, outer_stride = inner and rows * columns * inner,
  }
end

---@param name string
---@param count Expression
---@param precision Precision
---@return View
function buffer_view.of_counters(name, count, precision)
  local declared = argument.vocabulary.typed(argument.vocabulary.array(name, count), "uint")
  return buffer_view.of_scratch(declared, precision):with { is_counters = true }
end

---A copy with another `offset`, `ld`, `stride`, `kind` or `batched`.
---@param fields table
---@return View
function View:with(fields)
  return setmetatable(collections.merge(self, fields), View)
end

---The part that starts at element (i, j) of batch b; for a vector or an array, at element i.
---@param i Expression
---@param j Expression?
---@param b Expression?
---@return View
function View:at(i, j, b)
  if self.image then errors.at_caller("the image %s can only be passed whole", self.name) end
  if self.kind == "vector" then i, j, b = 0, i, j end
  return self:with { offset = self.offset + i + (j or 0) * self.ld + (b or 0) * self.stride }
end

---@return View
function View:read_only()
  return self:with { writable = false }
end

---Scratch memory as an image1d_buffer_t that a launch reads. The image starts where the whole buffer does.
---@param pixel_type any as for `typed`; by default a pixel is four elements
---@return View
function View:as_image(pixel_type)
  if self.image or self.is_local or not self.scratch_size then
    errors.at_caller("%s is not a scratch buffer, so declare it as an image1d_buffer", self.name)
  end
  return self:with { pixel_type = pixel_type or true, writable = false }
end

---Whether every column, or a whole vector, can be read in aligned runs of `count` elements.
---@param count integer
---@return Expression
function View:aligned(count)
  local words = expression.vocabulary
  -- A buffer's own name stands for its host address, which is 0 unless the caller supplied the memory.
  -- A driver may use that memory or an aligned copy of it, so the offset cannot make up for the address.
  local start = words.all(words.multiple(expression.symbol(self.name), count * self.element.bytes),
    words.multiple(self.offset, count))
  local steps = self.kind == "matrix" and words.multiple(self.ld, count) or words.equal(self.ld, 1)
  if self.outer_stride then steps = words.all(steps, words.multiple(self.outer_stride, count)) end
  return words.all(start, self.kind == "array" or steps, words.multiple(self.stride, count))
end

return buffer_view
