-- The flags say that A and B are signed, and that the sum does not saturate.
return {
  like = "char/sdot4",
  devices = "AMD's RDNA 3 or 4",
  needs = function(device) return between(0x1100, device.gfx, 0x120f) end,
  call = "__builtin_amdgcn_sudot4(true, as_int(a), true, as_int(b), c, false)",
}
