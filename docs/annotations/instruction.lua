---@meta
-- What the file of a matrix instruction sees, beside a spec's conditions. The reference is instructions.md.

---Whether `low <= x <= high`.
---@type fun(low: integer, x: hone.Expression, high: integer): hone.Expression
between = nil
