-- Clang's flags, for tuning a program. None relaxes the language's rules, as -ffast-math would.

-- The level decides, unless one of these overrules it.
local function switch(name) return { false, "-f" .. name, "-fno-" .. name } end

-- Most of the optimiser's settings have no flag of Clang's own.
local function llvm(name, values)
  local choices = { false } ---@type (string|false)[]
  for index, value in ipairs(values) do choices[index + 1] = ("-mllvm -%s=%s"):format(name, value) end
  return choices
end

return {
  O = { "-O2", "-O1", "-O3", "-Os" },
  align_functions = { false, "-falign-functions=64" },
  inline_threshold = llvm("inline-threshold", { 50, 1000 }),
  jump_tables = { false, "-fno-jump-tables" },
  load_pre = llvm("enable-load-pre", { "false" }),
  machine_scheduler = llvm("enable-misched", { "false" }),
  march = { false, "-march=native" },
  slp_vectorize = switch "slp-vectorize",
  unroll_loops = switch "unroll-loops",
  unroll_threshold = llvm("unroll-threshold", { 50, 1000 }),
  vector_interleave = llvm("force-vector-interleave", { 1, 2, 4 }),
  vector_width = llvm("force-vector-width", { 4, 8, 16 }),
  vectorize = switch "vectorize",
}
