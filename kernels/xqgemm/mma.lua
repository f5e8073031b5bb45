local stage = include "xqgemm/stage.lua"

local format = precision.input.format
if format ~= "half" and format ~= "bfloat16" then return false end
local shapes = instructions { format .. "/m16n8k16" }
local instruction = shapes[shapes[1]]

return {
  name = "mma",
  description = "for NVIDIA's tensor cores and up to 64 columns: blocks are decoded straight into their registers",
  suits = "gpu",
  parameters = {
    WARPS = powers(2, 16, 8), -- they share the rows, and divide k
    MT = { 1, 2, 4, default = 2 }, -- a work-group's tile of C, in instructions of 16 rows
    NT = powers(1, 8, 2), -- and of 8 columns
  },
  derived = function(p, block)
    local staging = stage.derived(block, 16 * p.MT, 128 * p.WARPS, not instruction.emulated)
    return merge(staging, {
      instruction = instruction, WGS = 32 * p.WARPS,
      TILE_CHUNKS = math.max(staging.ROWS * staging.PITCH, p.WARPS * (staging.ROWS + 4) * 2),
    })
  end,
  constraints = {
    function(p) return p.MT * p.NT <= 16 and (p.MT < 4 or p.WARPS < 16) end,
    function(p) return 16 * p.TILE_CHUNKS <= 48 << 10 end,
  },
  template = "xqgemm/mma.cl",

  launch = function(p, s)
    return {
      kernel = "xqgemm", group = { p.WGS }, groups = { ceil_div(s.m, p.ROWS) * ceil_div(s.n, 8 * p.NT) },
      local_bytes = 16 * p.TILE_CHUNKS,
    }
  end,
  needs = function(p, s) return { instruction.need(s), stage.reaches_rows(p, s), stage.aligned_columns(s) } end,
}
