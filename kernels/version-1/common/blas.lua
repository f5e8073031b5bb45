-- What the BLAS specs share: CBLAS's choices, and the cost of arithmetic.
local blas = {}

blas.layout = { "row", "column", name = "layout", c_type = "hone_layout", first = 101 }

---@param name string
---@return table
function blas.transposition(name)
  return { "N", "T", "C", name = name, c_type = "hone_transpose", first = 111 }
end

---The values of a transposition mode. A precision that cannot conjugate has no use for C.
blas.transpositions = precision.can.conjugate and { "N", "T", "C" } or { "N", "T" }

---The mode for a routine's choice of transposition.
---@param choice string
---@return string
function blas.mode(choice)
  return choice == "C" and not precision.can.conjugate and "T" or choice
end

---Floating-point operations in one multiply-add.
blas.flops_per_term = precision.can.conjugate and 8 or 2

return blas
