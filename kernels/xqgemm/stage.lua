-- What the forms share that read A through local memory; see templates/xqgemm/stage.cl.
local stage = {}

---@param block hone.Block
---@param rows integer of a work-group
---@param step integer elements of each
---@return table
function stage.derived(block, rows, step)
  local bytes = step // block.elements * block.bytes
  -- A row starts up to 15 bytes into its first chunk, and the word after its last is read too.
  return { ROWS = rows, STEP = step, STEP_BYTES = bytes, PITCH = (bytes + 15 + 4 + 15) // 16 }
end

---@param s table
---@return table need
function stage.aligned_buffer(s)
  return need(s.A:with { offset = 0, ld = 16 }:aligned(16), "A's buffer to start at a multiple of 16 bytes")
end

return stage
