@ -- Functions of real numbers. It takes `widths`, the vector widths to write them for besides 1, and `on_cpu`.
@ include "common/inline.cl"
#define UNROLLED _Pragma("unroll")

// Unlike fmax, this is one instruction on a CPU. It passes over an x that is NaN.
#define LARGER(x, y) ((x) > (y) ? (x) : (y))

@ local written = {}
@ for _, width in ipairs { 1, table.unpack(widths) } do
@   if not written[width] then
@     written[width] = true
INLINE number${width} two_to${width}(const number${width} exponent)
{
    ${exp2_statements(width, on_cpu)}
    return power;
}

INLINE number largest_lane${width}(const number${width} x)
{
@     local name = "x"
@     for half = 3, 0, -1 do
@       if 1 << half < width then
    const number${1 << half} x${1 << half} = LARGER(${name}.lo, ${name}.hi);
@         name = "x" .. (1 << half)
@       end
@     end
    return ${name};
}

@   end
@ end
