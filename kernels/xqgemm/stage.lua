-- What the forms share that read A through local memory; see templates/xqgemm/stage.cl.
local stage = {}

---@param block hone.Block
---@param rows integer of a work-group
---@param step integer elements of each
---@param permutes boolean? whether to decode with NVIDIA's prmt
---@return table
function stage.derived(block, rows, step, permutes)
  local bytes = step // block.elements * block.bytes
  -- A row starts up to 15 bytes into its first chunk, and the word after its last is read too.
  return {
    ROWS = rows, STEP = step, STEP_BYTES = bytes, PITCH = (bytes + 15 + 4 + 15) // 16,
    BLOCK = merge(block, { permutes = permutes }),
  }
end

---@param p table
---@param s table
---@return table need
function stage.reaches_rows(p, s)
  local is_aligned = s.A:with { offset = 0, ld = 16 }:aligned(16)
  return need(all(is_aligned, at_most((p.ROWS + 1) * s.A.ld, 1 << 30)),
    "A's buffer to start at a multiple of 16 bytes, and a work-group's rows to lie within 1 GiB")
end

---@param s table
---@return table need
function stage.aligned_columns(s)
  return need(s.B:aligned(8), "B's columns to start at multiples of 8 elements")
end

return stage
