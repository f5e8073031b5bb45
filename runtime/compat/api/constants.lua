-- CLBlast's enumerations, for both of its headers.
local collections = require "gen.base.collections"

---@alias Constant { name: string, value: integer }

---Constants that count up from `first`. A dash skips a value.
---@param first integer
---@param names string
---@param prefix string?
---@return Constant[]
local function from(first, names, prefix)
  local list, value = {}, first
  for name in names:gmatch("%S+") do
    list[#list + 1], value = name ~= "-" and { name = (prefix or "") .. name, value = value } or nil, value + 1
  end
  return list
end

---@param name string
---@param ... Constant[]
---@return { name: string, constants: Constant[] }
local function enumeration(name, ...)
  local constants = {}
  for _, list in ipairs { ... } do collections.append(constants, list) end
  return { name = name, constants = constants }
end

return {
  enumeration("StatusCode",
    from(0, "Success"),
    from(-11, [[OpenCLBuildProgramFailure - - - - OpenCLOutOfHostMemory OpenCLOutOfResources TempBufferAllocFailure
      OpenCLCompilerNotAvailable]]),
    from(-63, [[GlobalWorkSize - BufferSize - Operation Event EventWaitList GlobalOffset LocalThreadsDim
      LocalThreadsTotal LocalNumDimensions KernelArgs ArgSize ArgValue ArgIndex Kernel KernelDefinition KernelName
      ProgramExecutable Program BuildOptions Binary - - - MemObject - CommandQueue - - - - - Value]], "Invalid"),
    from(-1024, "NotImplemented"),
    from(-1022, "MatrixA MatrixB MatrixC VectorX VectorY Dimension LeadDimA LeadDimB LeadDimC IncrementX IncrementY",
      "Invalid"),
    from(-1011, "A B C X Y", "InsufficientMemory"),
    from(-2050, [[InsufficientMemoryTemp InvalidBatchCount InvalidOverrideKernel MissingOverrideParameter
      InvalidLocalMemUsage NoHalfPrecision NoDoublePrecision InvalidVectorScalar InsufficientMemoryScalar DatabaseError
      UnknownError UnexpectedError InvalidVectorZ InvalidIncrementZ InsufficientMemoryZ]])),
  enumeration("Layout", from(101, "RowMajor ColMajor")),
  enumeration("Transpose", from(111, "No Yes Conjugate")),
  enumeration("Triangle", from(121, "Upper Lower")),
  enumeration("Diagonal", from(131, "NonUnit Unit")),
  enumeration("Side", from(141, "Left Right")),
  enumeration("KernelMode", from(151, "CrossCorrelation Convolution")),
  enumeration("Precision",
    from(16, "Half"), from(32, "Single"), from(64, "Double"), from(3232, "ComplexSingle"), from(6464, "ComplexDouble")),
}
