-- O = softmax(scale * Q * K' + mask) * V, for each head of each sequence. No form stores the scores: each goes through
-- the keys a block at a time, and rescales what it has summed whenever it meets a larger score.
local grid = include "xattention/grid.lua"
local layers = include "common/layers.lua"

---@param a table
---@param b integer a head, counted through all the sequences
---@return integer the head of K and V that it uses, counted likewise
local function kv_head_of(a, b)
  return b // (a.heads // a.kv_heads)
end

local weights_of_query = layers.once_for_row(function(a, query, b)
  local q, scores, kv_head = {}, {}, kv_head_of(a, b)
  for l = 0, a.head_size - 1 do q[l] = a.Q(l, query, b) end
  for key = 0, a.keys - 1 - (a.causal == 0 and 0 or a.queries - 1 - query) do
    local dot, K = 0, a.K
    for l = 0, #q do dot = dot + q[l] * K(l, key, kv_head) end
    scores[key + 1] = a.scale * dot + (a.has_mask == 0 and 0 or a.mask(key, query, b))
  end
  return layers.softmax(scores)
end)

-- Test data. With larger scores one key would have all the weight, and a fault in the others would not show.
local function as_it_is(x) return x end
local small, bounded = { { value = function(x) return x / 8 end } }, { { value = as_it_is } }
local with_holes = {
  { where = function(_, i, j) return equal((i + 3 * j) % 7, 1) end, value = function() return -math.huge end },
  { value = as_it_is },
}

---@param queries integer
---@param keys integer
---@param head_size integer
---@return table
local function problem(queries, keys, head_size)
  return { heads = 32, kv_heads = 8, queries = queries, keys = keys, head_size = head_size, value_size = head_size }
end

return {
  description = "attention, with grouped heads, causality and a mask",
  requires = { "float" },
  sizes = { batch = 1, heads = 8, kv_heads = 4, queries = 512, keys = 512, head_size = 64, value_size = 64 },
  integers = { causal = { 0, 1 }, has_mask = { 0, 0, 1 } },
  arguments = {
    "batch", "heads", "kv_heads", "queries", "keys", "head_size", "value_size", scalar "scale",
    filled(tensor("Q", "head_size", "queries", "heads", "batch"), small),
    filled(tensor("K", "head_size", "keys", "kv_heads", "batch"), bounded),
    tensor("V", "value_size", "keys", "kv_heads", "batch"),
    optional(filled(typed(tensor("mask", "keys", "queries", "heads", "batch"), "output"), with_holes), "has_mask"),
    output(tensor("O", "value_size", "queries", "heads", "batch")),
  },
  index = "long",
  routines = {
    attention = {
      description = "O = softmax(scale * Q * K' + mask) * V for each head. In each buffer the leading dimension steps "
        .. "through tokens, the stride through heads, and the outer stride through the batch. mask may be NULL. If "
        .. "causal is 1, query i sees only the keys up to i + keys - queries.",
      arguments = {
        { 0, 1, name = "causal" }, "batch", "heads", "kv_heads", "queries", "keys", "head_size", "value_size", "scale",
        "Q", "K", "V", "mask", "O",
      },
      call = function(choices) return { causal = choices.causal } end,
    },
  },
  legal = function(s) return multiple(s.heads, s.kv_heads) end,
  empty = function(s) return equal(min(s.batch, s.heads, s.queries, s.value_size), 0) end,
  degenerate = function(s) return equal(min(s.keys, s.head_size), 0) end,
  selects_by = grid.coordinates,

  forms = {
    {
      name = "general",
      description = "a work-item for each query, with no local memory; the fallback",
      parameters = { WGS = powers(32, 128, 32) },
      narrower = { { WGS = 8 }, { WGS = 1 } },
      derived = layers.derived,
      template = "xattention/general.cl",
      launch = function(p, s)
        return { group = { p.WGS, 1 }, groups = { grid.blocks(s, p.WGS), ceil_div(s.value_size, 64) } }
      end,
    },
    include "xattention/packed.lua",
    -- Of defaults that are equally near, the first that applies is chosen.
    include "xattention/wgmma.lua",
    include "xattention/mma.lua",
    include "xattention/tiled.lua",
    table.unpack(include "xattention/split.lua"),
  },
  parts = {
    xattention = {
      problems = { problem(1024, 1024, 64), problem(1024, 1024, 128), problem(1, 8192, 64), problem(1, 8192, 128) },
    },
  },

  reference = function(a, i, query, b)
    local sum, kv_head = 0, kv_head_of(a, b)
    for key, weight in ipairs(weights_of_query(a, query, b)) do sum = sum + weight * a.V(i, key - 1, kv_head) end
    return sum
  end,
  terms = function(s) return s.keys * s.head_size end,
  tolerance = function(s) return 2 * layers.tolerance(s.keys + 16 * s.head_size) end,
  flops = function(s)
    local side = math.min(s.queries, s.keys)
    local pairs = s.causal == 0 and s.queries * s.keys or side * s.keys - side * (side - 1) / 2
    return 2.0 * s.batch * s.heads * pairs * (s.head_size + s.value_size)
  end,
}
