---The modes of the operand that is a matrix, and of the one that is a vector.
---@param p table
---@return string
---@return string
local function modes(p)
  if p.SWAP == 1 then return p.transb, p.transa end
  return p.transa, p.transb
end

---A row of C is a column of its transpose, which is the product of the transposes. R only conjugates.
local TRANSPOSED = { N = "T", T = "N", C = "R" }

---@param matrix hone.Buffer
---@param is_row boolean
---@return hone.Buffer its only row, or its only column
local function line(matrix, is_row)
  return matrix:with { kind = "vector", ld = is_row and matrix.ld or 1, stride = 0, batched = false }
end

return {
  name = "vector",
  description = "for a C of one column or one row: a call of xgemv, which packs nothing",
  suits = "cpu",
  parameters = { SWAP = { 0, 1 } }, -- C is a row
  constraints = {
    function(p) return select(2, modes(p)) ~= "C" end, -- xgemv cannot conjugate its vector
  },
  template = "xgemm/vector.cl",

  launch = function(p, s)
    local is_row, mode, vector_mode = p.SWAP == 1, modes(p)
    local A, x, length = s.A, s.B, s.m
    if is_row then A, x, length = s.B, s.A, s.n end
    local trans = is_row and TRANSPOSED[mode] or mode
    local upright = trans == "N" or trans == "R"
    return call("xgemv", {
      trans = trans, m = upright and length or s.k, n = upright and s.k or length, alpha = s.alpha, beta = s.beta,
      A = A:with { stride = 0, batched = false }, x = line(x, is_row == (vector_mode == "N")), y = line(s.C, is_row),
    })
  end,
  needs = function(p, s)
    local size = p.SWAP == 1 and "m" or "n"
    return { need(equal(s[size], 1), size .. " of 1"), need(equal(s.batch, 1), "a batch of 1"), less(0, s.k) }
  end,

  defaults = {
    { sizes = { m = 2048, n = 1, k = 2048 }, parameters = { SWAP = 0 } },
    { sizes = { m = 1, n = 2048, k = 2048 }, parameters = { SWAP = 1 } },
  },
}
