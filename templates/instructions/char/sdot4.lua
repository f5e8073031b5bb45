return {
  like = "char/dp4a",
  devices = "AMD's Vega 20, CDNA, Navi 12 or 14, or RDNA 2",
  needs = function(device)
    local gfx = device.gfx
    return any(equal(gfx, 0x906), equal(gfx, 0x908), equal(gfx, 0x90a), between(0x940, gfx, 0x950),
      between(0x1011, gfx, 0x1012), between(0x1030, gfx, 0x103f))
  end,
  extensions = { "cl_amd_device_attribute_query" }, -- only AMD's own compiler has the builtins
  call = "__builtin_amdgcn_sdot4(as_int(a), as_int(b), c, false)",
}
