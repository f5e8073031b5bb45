local launch_blocks = include "xtrsv/blocks.lua"

local BYTES = precision.accumulator.bytes
local WORD_BYTES = BYTES // precision.parts

return {
  name = "vector",
  description = "for CPUs, and the fallback: a core streams a square of A in vectors",
  suits = "cpu",
  parameters = {
    TRSV_BLOCK_SIZE = powers(64, 4096, 256),
    VW = powers(2, 16, 16 // WORD_BYTES), -- numbers in a vector
    UNROLL = powers(2, 16, 4), -- columns of A that are read side by side
  },
  constraints = {
    function(p) return p.VW * WORD_BYTES >= 16 and p.VW * WORD_BYTES <= 64 end,
    function(p) return p.UNROLL * precision.parts <= 16 end,
  },
  template = "xtrsv/vector.cl",
  launch = function(p, s) return launch_blocks(s, p.TRSV_BLOCK_SIZE, { 1, 1 }, 2 * p.TRSV_BLOCK_SIZE * BYTES) end,
  defaults = { { parameters = { TRSV_BLOCK_SIZE = 512, VW = 64 // WORD_BYTES, UNROLL = 8 } } },
}
