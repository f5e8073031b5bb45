-- Winograd's F(2 x 2, 3 x 3). A tile of 2 x 2 positions takes 16 products for each channel and kernel, in place of 36.

-- The transformed pixels and taps are sums and halves, which a shorter input or factor, or an integer, would round.
local FORMAT = precision.accumulator.format
local is_wide = precision.input.format == FORMAT and precision.output.format == FORMAT
if not (is_wide and precision.can.divide and (FORMAT == "float" or FORMAT == "double")) then return false end

local POINTS = 16 -- of a transformed tile
local LEAST_TERMS = 1 << 23 -- in the product at one point
local SCRATCH_NUMBERS = (256 << 20) // precision.accumulator.bytes
local ALIGNMENT = 32 -- elements

---The output's height and width, in fewer steps than any window would take: a call works them out many times over.
---@param s table
---@return hone.Expression
---@return hone.Expression
local function output_shape(s)
  return max(s.height + 2 * s.pad_h - 2, 1), max(s.width + 2 * s.pad_w - 2, 1)
end

---@param s table
---@return hone.Expression across a row of one image
---@return hone.Expression in one image
local function tiles(s)
  local height, width = output_shape(s)
  return ceil_div(width, 2), ceil_div(height, 2) * ceil_div(width, 2)
end

---@param _ table
---@param s table
---@return table[]
local function needs(_, s)
  local count = select(2, tiles(s)) * s.batch
  local is_dense = equal(max(s.stride_h, s.stride_w, s.dilation_h, s.dilation_w), 1)
  local is_large = at_most(LEAST_TERMS // max(count, 1), s.channels * s.num_kernels)
  return {
    need(all(equal(s.kernel_h, 3), equal(s.kernel_w, 3), is_dense), "a 3 x 3 window, with no stride or dilation"),
    need(all(at_most(64, s.channels), at_most(128, count), is_large), "enough work to repay the transforms"),
    need(at_most(max(count, s.channels, s.num_kernels), 1 << 30), "sizes of at most 2^30"),
  }
end

---The tiles of all images are numbered together, and are taken in as few rounds as scratch space allows. In each,
---one batched product has a matrix for every point.
---@param p table
---@param s table
---@return table steps
local function launch(p, s)
  local across, each = tiles(s)
  local height, width = output_shape(s)
  local total = each * s.batch
  local room = round_up(SCRATCH_NUMBERS // POINTS // (s.channels + s.num_kernels) + 1, 256)
  local rows = min(round_up(total, ALIGNMENT), room)
  local taps = scratch(batched(matrix("taps", round_up(s.channels, 4), s.num_kernels), POINTS))
  local pixels = scratch(batched(matrix("pixels", rows, s.channels), POINTS))
  local sums = scratch(batched(matrix("sums", rows, s.num_kernels), POINTS))

  local function step(name, count, columns, arguments)
    return { kernel = name, group = { p.WGS, 1 }, groups = { ceil_div(count, p.WGS), columns }, arguments = arguments }
  end
  return {
    step("transform_kernels", s.channels, s.num_kernels, { "channels", "flipped", "kernels", taps }),
    times(ceil_div(total, room), function(round)
      local count = min(total - round * room, room)
      local function of_tiles(...)
        return { { first = round * room }, { count = count }, { across = across }, { each = each }, ... }
      end
      return {
        step("transform_image", count, s.channels, of_tiles("height", "width", "pad_h", "pad_w", "image", pixels)),
        call("xgemm", {
          m = round_up(count, ALIGNMENT), n = s.num_kernels, k = s.channels, batch = POINTS,
          alpha = 1, A = pixels:read_only(), B = taps:read_only(), beta = 0, C = sums,
        }),
        step("transform_sums", count, s.num_kernels,
          of_tiles({ height = height }, { width = width }, sums:read_only(), "result")),
      }
    end),
  }
end

return {
  name = "winograd",
  description = "for GPUs: 3 x 3 windows in 4/9 of the multiplications",
  suits = "gpu",
  parameters = { WGS = powers(64, 256, 128) },
  template = "xconvgemm/winograd.cl",
  needs = needs,
  launch = launch,
  defaults = { { sizes = { channels = 256, num_kernels = 256 }, families = { "nvidia" } } },
}
