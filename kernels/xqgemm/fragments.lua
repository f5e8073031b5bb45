-- What the forms for NVIDIA's tensor cores share; see templates/xqgemm/fragments.cl. It is false in a precision
-- that those have no use for, and where C has another format than B, as sums are rounded in pairs to B's.
local stage = include "xqgemm/stage.lua"

local format = precision.input.format
if format ~= "half" and format ~= "bfloat16" or precision.output.format ~= format then return false end

local shapes = instructions { format .. "/m16n8k16" }
local fragments = { instruction = shapes[shapes[1]], SPAN = 256 }

---@param block hone.Block
---@param rows integer of a warp
---@param spans integer of each row in a stage
---@return table
function fragments.derived(block, rows, spans)
  local alignment, bytes = math.min(block.bytes & -block.bytes, 16), fragments.SPAN // block.elements * block.bytes
  local chunks = (16 - alignment + spans * bytes + 15) // 16
  local pitch = chunks | 1 -- so that eight rows lie in different banks
  return {
    instruction = fragments.instruction, BLOCK = merge(block, { permutes = not fragments.instruction.emulated }),
    PTX_TYPE = format == "half" and "f16" or "bf16", ALIGNMENT = alignment, SPAN = fragments.SPAN, SPAN_BYTES = bytes,
    CHUNKS = chunks, PITCH = pitch, WARP_ROWS = rows, STAGE_BYTES = 16 * rows * pitch,
  }
end

---@param p table
---@param s table
---@param ... table the form's own needs
---@return table[]
function fragments.needs(p, s, ...)
  return {
    need(s.A:aligned(p.ALIGNMENT), ("A's rows to start at multiples of %d bytes"):format(p.ALIGNMENT)),
    stage.reaches_rows(p, s), stage.aligned_columns(s),
    need(less(max(s.m, s.n, s.k, s.B.ld), 1 << 30), "sizes and ldb below 2^30"), ...,
  }
end

return fragments
