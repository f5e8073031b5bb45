-- Matrices whose columns are stored in a block format. To the library and to kernels they are matrices of bytes, so
-- the format can depend on a mode.
local argument = require "gen.plan.argument"
local block = require "gen.number.block"
local collections = require "gen.base.collections"
local errors = require "gen.base.errors"

local block_matrix = {}

---The word `in_blocks(matrix, format)` of specs.
---@param matrix any
---@param format any a block format, or a function of the modes that returns one
---@return Argument
function block_matrix.declare(matrix, format)
  if not (argument.is(matrix) and matrix.kind == "matrix" and (block.is(format) or type(format) == "function")) then
    errors.at_caller("in_blocks needs a matrix, and a block format or a function that returns one")
  end
  local function format_in(s)
    local found = block.is(format) and format or format(s)
    return block.is(found) and found or errors.at_caller("the function in in_blocks must return a block format")
  end
  local function bytes_in_column(s) return matrix:shape(s) // format_in(s).elements * format_in(s).bytes end
  return setmetatable(collections.merge(matrix, { type = "uchar", rows = bytes_in_column, blocks = format_in }),
    getmetatable(matrix))
end

---A buffer as references see it.
---@param buffer Argument
---@param s table
---@param stored any what reads the elements as they are stored; or a scalar's value
---@return any
function block_matrix.decoded(buffer, s, stored)
  return buffer.blocks and buffer.blocks(s):reader(stored) or stored
end

return block_matrix
