-- How the forms of xattention divide a call. The queries of all the heads that share one head of K and V are its
-- rows, and a work-group takes a block of rows, so that those heads read the keys together.
local grid = {}

grid.FEW_ROWS = 16 -- up to which the keys are split
grid.WIDTHS = { 32, 64, 128, 256 } -- the head sizes that kernels are built for

---@param s table
---@return hone.Expression
function grid.rows(s) return s.queries * (s.heads // s.kv_heads) end

---@param s table
---@return hone.Expression
function grid.width(s) return max(s.head_size, s.value_size) end

---@param s table
---@param rows integer in a block
---@return hone.Expression the blocks in the whole call
function grid.blocks(s, rows) return ceil_div(grid.rows(s), rows) * s.kv_heads * s.batch end

---The last keeps a row that was tuned for many queries from serving one token, and the other way round.
---@param s table
---@return hone.Expression[]
function grid.coordinates(s)
  local rows = grid.rows(s)
  return { rows, s.keys, grid.width(s), s.kv_heads * s.batch, choose(less(grid.FEW_ROWS, rows), 1024, 1) }
end

---What every form but the fallback needs.
---@param p table with D, the largest head size
---@param s table
---@param ... table more needs
---@return table[]
function grid.needs(p, s, ...)
  return {
    need(at_most(grid.width(s), p.D), ("head sizes of at most %d"):format(p.D)),
    need(at_most(max(grid.rows(s), s.keys), 1 << 30), "at most 2^30 queries and keys"), ...,
  }
end

---The sizes of a default.
---@param rows integer
---@param width integer
---@return table
function grid.sizes(rows, width)
  return { heads = 4, queries = rows, head_size = width, value_size = width }
end

return grid
