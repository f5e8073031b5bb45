local bytes, parts = precision.accumulator.bytes, precision.parts
local word_bytes = bytes // parts

---Vector registers, by their size in bytes: NEON, AVX2 and AVX-512.
local REGISTERS = { [16] = 32, [32] = 16, [64] = 32 }
local NARROWEST, LARGEST_CACHE, SKINNY = 16, 1 << 20, 16

---The block of X, the strip of Y and the sums, with room for padding.
---@param p table
---@return integer
local function local_bytes(p)
  local y_along = (p.SWAP == 1 and p.transa == "N") or (p.SWAP == 0 and p.transb ~= "N")
  local strip = p.PACKY * (p.KC + p.VW) * (y_along and 3 * math.max(p.NR, p.VW) or p.NR)
  local sums = p.MC * (p.NC + p.NR) + p.MV * p.VW * p.NR
  return (p.MC * (p.KC + 1) + strip + sums) * bytes + 512
end

---@param p table
---@return boolean
local function fits_registers(p)
  local registers = REGISTERS[p.VW * word_bytes]
  return registers ~= nil and (p.MV * p.NR + p.MV + 1) * parts <= registers
end

---A row for devices with vectors of this size, and a cache that holds these blocks.
---@param vector_bytes integer
---@param blocks table<integer, integer[]> MC, NC and KC, by the size of a number
---@return table
local function default(vector_bytes, blocks)
  local block = blocks[math.min(math.max(bytes, 4), 16)]
  local vectors = math.max(REGISTERS[vector_bytes] // 8 // parts, 1)
  return {
    parameters = { VW = vector_bytes // word_bytes, MV = vectors, NR = 6, MC = block[1], NC = block[2], KC = block[3] },
  }
end

---For a skinny product, which memory limits: long runs of X, a few at a time.
---@param swap integer
---@return table
local function sweep(swap)
  local rows = 4096 // math.min(math.max(bytes, 4), 16)
  return { VW = 32 // word_bytes, MV = 2 // parts, NR = 4, MC = rows, NC = SKINNY, KC = 32, SWAP = swap, PREFETCH = 1 }
end

local in_1_mib = { [4] = { 256, 512, 256 }, [8] = { 192, 256, 256 }, [16] = { 128, 256, 128 } }
local in_512_kib = { [4] = { 192, 256, 256 }, [8] = { 128, 256, 128 }, [16] = { 96, 128, 128 } }
local in_256_kib = { [4] = { 128, 256, 128 }, [8] = { 96, 128, 128 }, [16] = { 64, 128, 64 } }
local in_32_kib = { [4] = { 64, 64, 32 }, [8] = { 32, 64, 16 }, [16] = { 16, 32, 16 } }

return {
  name = "packed",
  description = "for CPUs: each core packs blocks into its cache, and runs a vector micro-kernel over them",
  suits = "cpu",
  parameters = {
    VW = powers(2, 16, 64 // word_bytes), -- numbers in a vector
    MV = { 1, 2, 3, 4, default = 4 // parts }, -- the micro-kernel's tile, in vectors down
    NR = { 1, 4, 6, 8, 12, default = 6 }, -- and in columns across
    MC = { 16, 32, 64, 96, 128, 192, 256, 512, 1024, 2048, default = 128 }, -- the cache block
    NC = powers(SKINNY, 1024, 256),
    KC = powers(16, 1024, 128),
    KWI = { 1, 2, 4, default = 4 // parts }, -- terms unrolled
    SWAP = { 0, 1 }, -- work on the transpose of C, so that vectors run along n
    PACKY = { 1, 0 }, -- pack the broadcast operand, or read it in place
    PREFETCH = { 2, 1, 0 }, -- how many operands the micro-kernel fetches ahead, the vector operand first
  },
  constraints = {
    fits_registers,
    -- Fewer independent sums leave the arithmetic units idle, which only a single column can afford.
    function(p) return p.MV * p.NR * parts >= (p.NR == 1 and 4 or 8) end,
    function(p) return p.NR > 1 or p.NC == SKINNY end,
    -- The transpose of C is stored an element at a time, so it must be thin.
    function(p) return p.SWAP == 0 or p.NC == SKINNY or p.MC == SKINNY end,
    -- Elements that need converting are converted by the vector.
    function(p) return p.PACKY == 1 or precision.input.word == precision.accumulator.word end,
    function(p) return p.MC % (p.MV * p.VW) == 0 end,
    function(p) return p.MC * p.KC * bytes >= 4096 and local_bytes(p) <= LARGEST_CACHE end,
  },
  template = "xgemm/packed.cl",

  -- A matrix is shared among the cores, unless it is tiny or the batch alone keeps them busy.
  launch = function(p, s)
    local cores = s.device.units
    local shares = min(min(cores, ceil_div(4 * cores, s.batch)), ceil_div(s.m * s.n * s.k, 1 << 18))
    return { kernel = "xgemm_packed", group = { 1, 1 }, groups = { shares, s.batch }, local_bytes = local_bytes(p) }
  end,
  needs = function(p, s)
    local wanted, native = p.VW * word_bytes, s.device.vector_bytes
    local function thin(size, most) return need(at_most(s[size], most), ("%s of at most %d"):format(size, most)) end
    return {
      -- A device that reports no vectors, as a simulator does, is no worse at one width than at another.
      need(any(at_most(wanted, native), less(native, NARROWEST)), ("vectors of %d bytes"):format(wanted)),
      p.NC == SKINNY and thin(p.SWAP == 1 and "m" or "n", 4 * p.NR) or p.SWAP == 1 and thin("n", 2 * SKINNY) or nil,
    }
  end,

  -- Selection takes the first whose needs are met.
  defaults = {
    default(64, in_1_mib), default(64, in_256_kib), default(32, in_512_kib), default(32, in_256_kib),
    default(16, in_256_kib), default(32, in_32_kib),
    { sizes = { m = 2048, n = 16, k = 2048 }, parameters = sweep(0), where = function(p) return p.transa == "N" end },
    { sizes = { m = 16, n = 2048, k = 2048 }, parameters = sweep(1), where = function(p) return p.transb ~= "N" end },
  },
}
