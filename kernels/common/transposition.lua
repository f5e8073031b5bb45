-- The modes of transposition. N takes a matrix as it is, T transposes it, R conjugates it, and C does both.
local transposition = {}

---The mode that makes the same operand from the transpose of the matrix. It is what a mode becomes when a row-major
---matrix is read as a column-major one.
transposition.of_transpose = { N = "T", T = "N", C = "R", R = "C" }

---@param mode string
---@return boolean
function transposition.transposes(mode)
  return mode == "T" or mode == "C"
end

---@param mode string
---@return boolean
function transposition.conjugates(mode)
  return mode == "C" or mode == "R"
end

return transposition
