---@meta
-- What a precision sees and returns. The reference is precisions.md.

---@class hone.Precision
---@field description? string
---@field prefix string goes in front of a routine's name
---@field code? integer CLBlast's number for it
---@field like? string a name or path: it uses that precision's rows, and its arithmetic if it has none of its own
---@field input hone.Word
---@field accumulator? hone.Word by default `input`
---@field output? hone.Word by default `input`
---@field scalar? hone.Word by default `accumulator`
---@field parts? string[] names for the 2 or 4 parts of an element, such as "re" and "im"
---@field summed? boolean whether the parts add up to one number
---@field arithmetic? hone.Arithmetic
---@field host? { join: function, split: function, conj?: function } converts between parts and host numbers
---@field integers? integer[] test data whose sums of products are exact
---@field tolerance? number relative error allowed for a sum of one term
---@field shipped_in? string[] the specs that the library has in it, if not all
---@field extensions? string[]
---@field hardware? table how files for Hone 0.1 named their tensor cores

---Bodies of OpenCL functions of `a`, `b` and `c`. `${W}` is the vector's width, and `${word}` the type of one part.
---@class hone.Arithmetic
---@field add string
---@field neg string
---@field mul string
---@field sub? string
---@field mul_add? string
---@field div? string
---@field conj? string

---@class hone.Word

---@class hone.Floating
---@field name? string what specs see as `precision.input.format`
---@field opencl? string the type that stores it
---@field bytes integer
---@field fraction_bits integer
---@field infinities? boolean false if the highest exponent is an ordinary one
---@field product_bits? integer how many fraction bits a product must use, if not all
---@field from_bits? fun(bits: integer): number the host's decoder, if the layout is not IEEE 754's
---@field to_bits? fun(x: number): integer its encoder
---@field widen? fun(bits: string, W: string): string an expression that converts it to float
---@field narrow? fun(bits: string, x: string, W: string): string a statement that converts it back

---A floating-point format of your own.
---@type fun(fields: hone.Floating): hone.Word
floating = nil

---@type hone.Word, hone.Word, hone.Word
half, float, double = nil, nil, nil

---@type hone.Word, hone.Word, hone.Word, hone.Word
char, short, int, long = nil, nil, nil, nil

---@type hone.Word, hone.Word, hone.Word, hone.Word
uchar, ushort, uint, ulong = nil, nil, nil, nil
