-- CLBlast's BLAS functions, and the routine of Hone's behind each. Hone's routines take their arguments in CLBlast's
-- order, so a function's signature comes from the spec.
local collections = require "gen.base.collections"
local entry_points = require "gen.emit.entry_point"
local errors = require "gen.base.errors"
local operands = require "runtime.compat.api.operands"
local precisions = require "gen.number.precision"
local specs = require "gen.spec.spec"

local functions = {}

---Each line has the prefixes of some functions, and then their names. `name=routine` gives a routine of another name.
local CLBLAST = {
  { "S D", "rotg rotmg rot rotm" },
  { "S D C Z H", "swap scal copy axpy had gemv gbmv trmv tbmv tpmv gemm symm syrk syr2k trmm omatcopy im2col col2im" },
  { "S D C Z H", "axpyBatched=axpy_batched gemmBatched=gemm_batched gemmStridedBatched=gemm_strided_batched" },
  { "S D H", "dot symv sbmv spmv ger syr spr syr2 spr2 convgemm" },
  { "C Z", "dotu dotc hemv hbmv hpmv geru gerc her hpr her2 hpr2 hemm herk her2k" },
  { "S D C Z", "trsv tbsv tpsv trsm" },
  { "S D Sc Dz H", "nrm2 asum sum" },
  { "iS iD iC iZ iH", "amax=iamax amin=iamin max=imax min=imin" },
}

---By the last letter of a prefix.
local PRECISIONS = { S = "single", D = "double", C = "complex-single", Z = "complex-double", H = "half" }

---@class CParameter one parameter of a function
---@field name string
---@field c_type string
---@field scalar_type string? the C type of a scalar, or of each in an array of scalars
---@field formal Formal the routine's

---@class ClblastFunction one of CLBlast's C functions
---@field name string such as CLBlastSgemm
---@field prefix string such as S
---@field family string such as gemm
---@field spec Spec
---@field routine Routine
---@field parameters CParameter[] all but the queue and the event
---@field operands Operand[]

---@param formal Formal
---@param precision Precision
---@return CParameter
local function parameter_for(formal, precision)
  local c_type, enumeration = formal.c_type:gsub("^ptrdiff_t$", "size_t"), formal.c_type:match("^hone_(.*)")
  local holds_scalars = formal.kind == "scalar" or formal.kind == "scalars"
  if holds_scalars and precision.name == "half" then c_type = c_type:gsub("float", "cl_half") end
  if enumeration then c_type = "CLBlast" .. ("_" .. enumeration):gsub("_(.)", string.upper) end
  return {
    name = formal.name, c_type = c_type, formal = formal,
    scalar_type = holds_scalars and c_type:match("([%w_]+)[ *]*$") or nil,
  }
end

---@return table<string, { spec: Spec, routine: Routine }> by precision and name, as in "single gemm"
local function hone_routines()
  local found = {}
  for _, precision in collections.sorted(PRECISIONS) do
    for _, name in ipairs(specs.names()) do
      local spec = specs.load(name, precisions.load(precision))
      for _, routine in ipairs(spec and entry_points.all(spec) or {}) do
        found[precision .. " " .. routine.name] = { spec = spec, routine = routine }
      end
    end
  end
  return found
end

---@param prefix string
---@param family string
---@param spec Spec
---@param routine Routine
---@return ClblastFunction
local function describe(prefix, family, spec, routine)
  return {
    name = "CLBlast" .. prefix .. family, prefix = prefix, family = family, spec = spec, routine = routine,
    operands = operands.of(spec, routine),
    parameters = collections.map(routine.formals, function(formal) return parameter_for(formal, spec.precision) end),
  }
end

---@return ClblastFunction[][] families a list of functions for each name, one for each precision
function functions.all()
  local routines, families = hone_routines(), {}
  for _, line in ipairs(CLBLAST) do
    for name, other_name in line[2]:gmatch("(%w+)=?(%S*)") do
      local family = {}
      for prefix in line[1]:gmatch("%S+") do
        local wanted = PRECISIONS[prefix:sub(-1):upper()] .. " " .. (other_name ~= "" and other_name or name)
        local found = routines[wanted] or errors.fail("CLBlast%s%s needs a routine for %s", prefix, name, wanted)
        family[#family + 1] = describe(prefix, name, found.spec, found.routine)
      end
      families[#families + 1] = family
    end
  end
  return families
end

return functions
