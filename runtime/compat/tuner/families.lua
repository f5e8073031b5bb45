-- CLBlast's tuners, as searches of Hone's kernels.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local flags = require "runtime.compat.flags"

---@class Phase a search, and the file that it leaves
---@field family string
---@field file string? if it is not named after the family
---@field kernel string CLBlast's name
---@field among "all"|"neighbours"|"known" which configurations
---@field fraction number? its default
---@field modes Values?
---@field set Values?
---@field ladder boolean? whether it goes through the problems of the part

---@class Tuner of the part that has its name
---@field arguments Flag[] those that the files record
---@field runs integer
---@field phases Phase[]|fun(given: table): Phase[]
---@field sizes? fun(given: table): table<string, integer> if they are not just its flags
---@field own_modes boolean? whether other phases or tuners see to the other modes
---@field ck string? the kernel's name, if CK has a program for it

---A letter is a size, and a word a scalar.
---@param names string
---@param size integer?
---@return Flag[]
local function arguments(names, size)
  local list = {}
  for name in names:gmatch("%S+") do
    list[#list + 1] = #name == 1 and flags.integer(name, size, 1) or flags.number(name)
  end
  return list
end

---@param family string
---@param kernel string
---@param among string
---@param more table?
---@return Phase
local function phase(family, kernel, among, more)
  return collections.merge({ family = family, kernel = kernel, among = among }, more)
end

---@param family string
---@param kernel string
---@return Tuner
local function copy(family, kernel)
  local phases = { phase(family, kernel, "all") }
  return { arguments = arguments("m n alpha", 1024), runs = 10, own_modes = true, phases = phases }
end

---@param given table
---@return Phase[]
local function gemm_routine(given)
  if given.m and given.n and given.k then
    return { phase("gemm_routine_single_size", "gemm_kernel_selection_single_size", "known") }
  end
  if given.m or given.n or given.k then errors.usage("give all of -m, -n and -k, or none") end
  return { phase("gemm_routine", "gemm_kernel_selection", "known", { ladder = true }) }
end

---@type table<string, Tuner>
return {
  copy_fast = copy("copy", "CopyMatrixFast"),
  copy_pad = copy("pad", "CopyPadMatrix"),
  transpose_fast = copy("transpose", "TransposeMatrixFast"),
  transpose_pad = copy("padtranspose", "TransposePadMatrix"),
  xaxpy = { arguments = arguments("n alpha", 1 << 22), runs = 10, phases = { phase("xaxpy", "XaxpyFastest", "all") } },
  xdot = {
    arguments = arguments("n", 1 << 21), runs = 10,
    phases = { phase("xdot_1", "Xdot", "all"), phase("xdot_2", "XdotEpilogue", "neighbours") },
  },
  xger = { arguments = arguments("m n alpha", 1024), runs = 10, phases = { phase("xger", "Xger", "all") } },
  xgemm = {
    arguments = arguments("m n k alpha beta", 1024), runs = 2, ck = "xgemm",
    phases = {
      phase("xgemm_1", "Xgemm", "neighbours"),
      phase("xgemm_2", "Xgemm", "all", { fraction = 512 }),
      phase("xgemm_11", "Xgemm", "neighbours", { modes = { transa = "T" } }),
      phase("xgemm_12", "Xgemm", "all", { modes = { transa = "T" }, fraction = 2048 }),
    },
  },
  xgemm_direct = {
    arguments = arguments("m n k alpha beta", 256), runs = 4, ck = "xgemm_direct",
    phases = {
      phase("xgemm_direct_1", "XgemmDirectTN", "neighbours", { modes = { transa = "T" } }),
      phase("xgemm_direct_2", "XgemmDirectTN", "all", { modes = { transa = "T" }, fraction = 64 }),
    },
  },
  xgemv = {
    arguments = arguments("m n alpha beta", 2048), runs = 4, own_modes = true,
    phases = {
      phase("xgemv", "Xgemv", "all", { set = { FORM = "general" } }),
      phase("xgemv_fast", "XgemvFast", "all"),
      phase("xgemv_fast_rot", "XgemvFastRot", "all", { modes = { trans = "T" } }),
    },
  },
  invert = {
    arguments = { flags.integer("n", 128, 1), flags.integer("m", 64, 1), flags.integer("k", 16, 1) }, runs = 10,
    sizes = function(given) return { m = given.n, n = given.m } end,
    phases = { phase("invert", "TripleMatMul16Part1Lower", "neighbours") },
  },
  routine_xgemm = { arguments = arguments("m n k"), runs = 10, phases = gemm_routine },
  routine_xtrsv = {
    arguments = arguments("n", 1024), runs = 10,
    phases = { phase("trsv_routine", "trsv_routine", "neighbours", { file = "routine_xtrsv" }) },
  },
}
