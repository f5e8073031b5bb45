-- GCC's flags, for tuning a program. None relaxes the language's rules, as -ffast-math would.

-- The level decides, unless one of these overrules it.
local function switch(name) return { false, "-f" .. name, "-fno-" .. name } end

return {
  O = { "-O2", "-O1", "-O3", "-Os" },
  align_functions = { false, "-falign-functions=64" },
  align_loops = { false, "-falign-loops=32", "-falign-loops=64" },
  gcse_after_reload = switch "gcse-after-reload",
  inline_limit = { false, "-finline-limit=50", "-finline-limit=1000" },
  ipa_cp_clone = switch "ipa-cp-clone",
  ivopts = { false, "-fno-ivopts" },
  march = { false, "-march=native" },
  peel_loops = switch "peel-loops",
  predictive_commoning = switch "predictive-commoning",
  rename_registers = { false, "-frename-registers" },
  schedule_insns = { false, "-fschedule-insns -fsched-pressure" },
  split_loops = switch "split-loops",
  tracer = { false, "-ftracer" },
  tree_pre = { false, "-fno-tree-pre" },
  tree_vectorize = switch "tree-vectorize",
  unroll_loops = { false, "-funroll-loops", "-funroll-loops --param=max-unroll-times=2" },
  unswitch_loops = switch "unswitch-loops",
  vect_cost_model = { false, "-fvect-cost-model=dynamic", "-fvect-cost-model=unlimited" },
}
