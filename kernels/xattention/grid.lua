-- How the forms of xattention divide a call. The queries of all the heads that share one head of K and V are its
-- rows, and a work-group takes a block of rows, so that those heads read the keys together.
local grid = {}

grid.FEW_ROWS = 16 -- up to which the keys are split
grid.ONE, grid.FEW, grid.SOME, grid.MANY = 1, 3, 17, 512 -- the rows at which there are defaults
grid.WIDTHS = { 32, 64, 128, 256 } -- the head sizes that kernels are built for

---PTX's name for the numbers, where the forms for tensor cores can take them. The scores must come out of one product
---laid out as the next takes them, as they do from m16n8k16 and wgmma.
local instruction = instructions().m16n8k16
local format = instruction and instruction.factor.name
grid.FACTOR = format == precision.output.format and ({ half = "f16", bfloat16 = "bf16" })[format] or false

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
    need(at_most(max(s.batch * s.heads * s.queries, s.keys), 1 << 30), "at most 2^30 queries in all, and keys"), ...,
  }
end

---Where the blocks alone would not fill the device, the keys are split into slices, which a second launch combines.
---@param s table
---@param slices hone.Expression
---@param combining integer the work-items that combine a row
---@param step table the first launch, whose `arguments` are only those of its own
---@return table steps
function grid.in_slices(s, slices, combining, step)
  local rows = grid.blocks(s, 1)
  local partial = scratch(array("partial", choose(less(1, slices), rows * slices * (s.value_size + 2), 0)))
  local function arguments(...) return { "causal", "heads", "kv_heads", "queries", "keys", "value_size", "O", ... } end
  local own = step.arguments or {}
  return {
    merge(step, {
      arguments = arguments("has_mask", "head_size", "scale", "Q", "K", "V", "mask", partial, table.unpack(own)),
    }),
    when(less(1, slices), {
      kernel = "xattention_combine", group = { combining }, groups = { rows },
      arguments = arguments({ slices = slices }, partial:read_only()),
    }),
  }
end

---@param s table
---@return table argument of the forms for tensor cores
function grid.mask_in_runs(s) return { mask_in_runs = s.mask:aligned(4) } end

---What the forms for tensor cores need.
---@param p table
---@param s table
---@param ... table more needs
---@return table[]
function grid.needs_of_fragments(p, s, ...)
  local aligned = all(s.Q:aligned(8), s.K:aligned(8), s.V:aligned(8), s.O:aligned(4))
  return grid.needs(p, s, need(aligned, "Q, K and V aligned to 16 bytes, and O to 8"),
    need(all(multiple(s.head_size, 8), multiple(s.value_size, 8)), "head sizes that are multiples of 8"), ...)
end

---The sizes of a default.
---@param rows integer
---@param width integer
---@return table
function grid.sizes(rows, width)
  return { heads = 4, queries = rows, head_size = width, value_size = width }
end

---Defaults for each width. All forms put theirs at the same sizes, so that none is chosen just for being nearer.
---@param rows integer[]
---@param parameters fun(width: integer): table
---@param widths integer[]? by default, WIDTHS
---@return table[]
function grid.defaults(rows, parameters, widths)
  local defaults = {}
  for _, width in ipairs(widths or grid.WIDTHS) do
    for _, count in ipairs(rows) do
      defaults[#defaults + 1] = { sizes = grid.sizes(count, width), parameters = parameters(width) }
    end
  end
  return defaults
end

return grid
