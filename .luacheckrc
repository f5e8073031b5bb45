std = "lua54"
max_line_length = 120
read_globals = { "HONE_VERSION" }
exclude_files = { "build", "hone-*" }

-- What gen/base/sandbox.lua, gen/spec/spec_file.lua and gen/number/precision.lua provide.
local spec = {
  read_globals = {
    "sorted", "merge", "precision", "include", "extend", "powers", "conj",
    "scalar", "array", "vector", "matrix", "batched", "inout", "output", "unread", "filled", "typed",
    "host_array", "offsets_of", "tensor", "optional", "in_place",
    "ceil_div", "round_up", "min", "max", "choose", "equal", "less", "at_most", "multiple", "all", "any", "unless",
    "gcd", "floor_sqrt", "sqrt", "ceil_log", "passes", "sampler", "normalized", "struct",
    "image1d", "image1d_buffer", "image1d_array", "image2d", "image2d_array", "image3d",
    "block_format", "in_blocks", "instructions", "counters",
    "is_zero", "is_one", "scratch", "call", "times", "when", "need", "local_memory", "from_file", "kernel",
  },
}
local precision = { read_globals = { "sorted", "merge", "floating", "float", "double", "half", "char", "int" } }

files["kernels"] = spec
files["t"] = spec
files["templates/instructions"] = { read_globals = { "equal", "at_most", "all", "any", "between" } }
files["templates/precisions"] = precision
files["templates/blocks"] = { read_globals = { "floating", "half", "char", "uchar" } }
files["runtime/tune/search/strategies"] = { read_globals = { "sorted", "merge" } }
files["docs/annotations"] = { allow_defined_top = true, ignore = { "131", "212" } }
