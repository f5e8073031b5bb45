-- CLBlast's tuners, as searches of Hone's kernels.
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"
local flags = require "runtime.compat.flags"

---@class Phase one search of a tuner, which writes one file
---@field family string
---@field file string? the file's name, if that is not the family's
---@field kernel string CLBlast's name for the kernel
---@field among "all"|"neighbours"|"known" the configurations to choose from
---@field fraction number? the default of -fraction
---@field modes Values?
---@field set Values?
---@field ladder boolean? whether it tunes each of the part's problems in turn

---@class Tuner it tunes the shipped part that has the same name
---@field arguments Flag[] those that the files record
---@field runs integer
---@field phases Phase[]|fun(given: table): Phase[]
---@field sizes? fun(given: table): table<string, integer> the problem's sizes, if those differ from the flags
---@field own_modes boolean? true if other phases or tuners cover the other modes, so the winner is not tried there
---@field ck string? the kernel's name, if CK has a program for it

---Makes flags from a list of names. A single letter is a size, whose default is `size`; a longer name is a scalar.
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
