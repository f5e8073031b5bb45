-- The upper half of a float.
local bfloat16 = floating {
  name = "bfloat16",
  bytes = 2,
  fraction_bits = 7,
  widen = function(bits, W) return ("as_float%s(convert_uint%s(%s) << 16)"):format(W, W, bits) end,
  -- To nearest, ties to even. Rounding must not carry a NaN over into infinity or zero.
  narrow = function(bits, x, W)
    local statement = "BITS = convert_ushortW(select(as_uintW(X) + 0x7fffu + (as_uintW(X) >> 16 & 1u), "
      .. "(uintW)(0x7fc00000u), isnan(X)) >> 16);"
    return (statement:gsub("%u+", { BITS = bits, X = x, W = W }))
  end,
}

return {
  description = "bfloat16, summed in single",
  prefix = "b",
  like = "half",
  input = bfloat16,
  accumulator = float,
}
