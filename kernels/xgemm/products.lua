-- The real products that make one product of numbers: which part of the sum each adds to, from which parts.
local declared = precision.hardware.mma

return declared and declared.products or precision.parts == 1 and { {} } or {
  { sum = "re", a = "re", b = "re" }, { sum = "im", a = "im", b = "re" },
  { sum = "re", a = "im", b = "im", sign = "-" }, { sum = "im", a = "re", b = "im" },
}
