-- A batch of images convolved with a set of kernels: im2col into scratch space, and then xgemm.
local blas = include "common/blas.lua"
local convolution = include "common/convolution.lua"

local pixels, positions, depth = convolution.pixels, convolution.positions, convolution.depth

local SCRATCH_BYTES = 256 << 20
local ALIGNMENT = 32 -- elements

---@param s table
---@param fields table
---@return table step
local function multiply(s, fields)
  return call("xgemm", merge({
    n = s.num_kernels, k = depth(s), alpha = 1, beta = 0, B = s.kernels:with { stride = 0 },
  }, fields))
end

---Scratch space takes several whole images at a time, or else part of one. Where the images are small or their
---positions are not aligned, all of them make one product, whose rows are then copied to their places.
---@param p table
---@param s table
---@return table steps
local function through_patches(p, s)
  local each = positions(s)
  local row_bytes = depth(s) * precision.input.bytes + s.num_kernels * precision.output.bytes
  local room = round_up(max(SCRATCH_BYTES // row_bytes, 1), 256)
  local rounds, pieces = ceil_div(s.batch, max(room // each, 1)), ceil_div(each, room)
  local most_images, most_rows = ceil_div(s.batch, rounds), min(each, room)
  local joined = all(less(1, most_images), any(less(each, 512), unless(multiple(each, 8))))
  local rows = round_up(most_images * most_rows, ALIGNMENT)
  local col = scratch(typed(matrix("col", rows, depth(s)), "input")):with { stride = each }
  local product = scratch(typed(matrix("product", rows, choose(joined, s.num_kernels, 0)), "output"))
  return times(rounds * pieces, function(round)
    local image, first = round // pieces * most_images, round % pieces * most_rows
    local images, count = min(s.batch - image, most_images), min(each - first, most_rows)
    local result = s.result:at(first, 0, image)
    return {
      convolution.im2col(p, s, {
        image = s.image:at(0, 0, image), col = col, first = first, count = count, images = images,
      }),
      when(unless(joined), multiply(s, { m = count, batch = images, A = col, C = result })),
      when(joined, {
        multiply(s, { m = round_up(images * each, ALIGNMENT), A = col, C = product }),
        {
          kernel = "split_images", group = { p.WGS, 1 },
          groups = { ceil_div(ceil_div(each, p.WPT) * images, p.WGS), ceil_div(s.num_kernels, 8) },
          arguments = { { count = each }, { images = images }, "num_kernels", product:read_only(), result },
        },
      }),
    }
  end)
end

local forms = convolution.forms(function(p, s)
  -- A window of one tap that visits every pixel has the image itself for its patches.
  local is_plain = all(equal(s.kernel_h * s.kernel_w * s.stride_h * s.stride_w, 1), equal(s.pad_h + s.pad_w, 0))
  return {
    when(is_plain, multiply(s, { m = pixels(s), batch = s.batch, A = s.image, C = s.result })),
    when(unless(is_plain), through_patches(p, s)),
  }
end)
table.insert(forms, (include "xconvgemm/winograd.lua"))

return {
  description = "a batch of images convolved with a set of kernels",
  sizes = { channels = 64, height = 32, width = 32, kernel_h = 3, kernel_w = 3, num_kernels = 64, batch = 1 },
  integers = convolution.integers,
  arguments = convolution.around_geometry({ "flipped" }, {
    "num_kernels", "batch", batched(matrix("image", pixels, "channels"), "batch"),
    matrix("kernels", depth, "num_kernels"), output(batched(matrix("result", positions, "num_kernels"), "batch")),
  }),
  index = "long",
  calls = { "xgemm" },
  routines = {
    convgemm = {
      description = "result[batch][num_kernels][y][x] = image[batch][channels][height][width], convolved with "
        .. "kernels[num_kernels][channels][kernel_h][kernel_w].",
      arguments = convolution.around_geometry({ convolution.mode_choice }, {
        "num_kernels", "batch", { name = "image", dense = true }, { name = "kernels", dense = true },
        { name = "result", dense = true },
      }),
      call = convolution.call,
    },
  },
  legal = convolution.legal,
  empty = function(s) return any(equal(min(s.num_kernels, s.batch), 0), convolution.has_no_window(s)) end,

  forms = forms,
  parts = {}, -- it is tuned through xgemm

  reference = function(a, position, kernel, b)
    local sum = 0
    for tap = 0, depth(a) - 1 do
      local pixel, channel = convolution.under(a, position, tap)
      if pixel then sum = sum + a.image(pixel, channel, b) * a.kernels(tap, kernel) end
    end
    return sum
  end,
  terms = depth,
  flops = function(s) return blas.flops_per_term * positions(s) * depth(s) * s.num_kernels * s.batch end,
}
