local blocks = include "xtrsv/blocks.lua"

-- The bits of one part of a number. An unknown that has not been posted is marked by a NaN, so it must be a float.
local WORD = ({ float = "uint", double = "ulong" })[precision.accumulator.word]
if not WORD then return false end

local BYTES = precision.accumulator.bytes
local ATOMICS = WORD == "uint" and "cl_khr_global_int32_base_atomics" or "cl_khr_int64_base_atomics"

---Local memory holds the diagonal block and the partial sums of each k-slice, in columns that are padded to PITCH; the
---diagonal's reciprocals; and two blocks of unknowns and one of right-hand sides.
---@param p table
---@return table
local function derived(p)
  local block = p.TRSV_BLOCK_SIZE
  local pitch = block + math.max(16 // BYTES, 1)
  return {
    WORD = WORD, ATOMICS = ATOMICS, ITEMS = block * p.LAYERS, PITCH = pitch, SHARE = block // p.LAYERS,
    LOCAL_BYTES = ((block + p.LAYERS) * pitch + 5 * block) * BYTES + 16,
  }
end

---@param p table
---@param s table
---@param stored Band?
---@return table steps
local function launch(p, s, stored)
  local size = p.TRSV_BLOCK_SIZE
  local posted, tickets = scratch(array("posted", s.n)), scratch(typed(array("tickets", 1), "int"))
  local groups = { ceil_div(s.n, size) }
  return {
    { kernel = "clear", group = { size }, groups = groups, arguments = { "n", posted, tickets } },
    {
      group = { p.ITEMS }, groups = groups, local_bytes = p.LOCAL_BYTES,
      arguments = blocks.arguments(s, stored, posted, tickets),
    },
  }
end

return {
  name = "chained",
  description = "for NVIDIA's GPUs: one launch, in which each work-group waits for the unknowns of those before it",
  suits = "gpu",
  parameters = {
    TRSV_BLOCK_SIZE = powers(16, 128, BYTES <= 8 and 64 or 32),
    LAYERS = powers(2, 16, 4), -- k-slices: the work-items that share each row of a block
    SLAB = powers(4, 16, BYTES <= 8 and 8 or 4), -- unknowns that are solved for between barriers
  },
  derived = derived,
  constraints = {
    function(p) return p.ITEMS >= 64 and p.ITEMS <= 1024 end,
    -- A square waits in registers.
    function(p) return p.SHARE * BYTES <= 256 and p.SLAB * BYTES <= 128 end,
  },
  template = "xtrsv/chained.cl",
  extensions = { ATOMICS },
  -- OpenCL does not promise that a work-group goes on while another waits, nor that one sees what another posts.
  -- NVIDIA's GPUs do both, and so does a CPU, on which a work-group keeps its thread until it ends.
  needs = function(_, s)
    return { need(any(s.device.sm, unless(s.device.is_gpu)), "work-groups that can wait for each other") }
  end,
  launch = launch,
  defaults = { { families = { "nvidia" } } },
}
