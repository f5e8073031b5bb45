@ -- The instruction `I` in plain OpenCL, as the body of a function with the given `signature`. It also takes the
@ -- `items` in a work-group, and the unsigned type `bits` of a factor's size.
// The lanes of an instruction put A and B together in local memory, once for each copy that they hold.
enum { MATRIX_COPY = (MATRIX_M + MATRIX_N) * MATRIX_K, MATRIX_EXCHANGE = ${I.copies} * MATRIX_COPY };
#define MATRIX_KERNEL
#define MATRIX_UNROLLED _Pragma("unroll 1") // a CPU's driver takes long to compile each barrier
typedef local matrix_c_register *matrix_unit;
#define MATRIX_UNIT(name) \
    local matrix_c_register name##_exchange[${items} / MATRIX_LANES * MATRIX_EXCHANGE]; \
    const matrix_unit name = name##_exchange + get_local_id(0) / MATRIX_LANES * MATRIX_EXCHANGE
@ for _, x in ipairs { "a", "b" } do
@   local shared = I[x].elements // I[x].registers
@   local element = shared > 1
@     and ("(%s)(%s[i / %d] >> i %% %d * %d)"):format(bits, x, shared, shared, 8 * I.factor.bytes)
@     or I.factor.product_bits and ("%s[i] & ~0u << %d"):format(x, 23 - I.factor.product_bits) or x .. "[i]"

INLINE matrix_c_register matrix_get_${x}(const matrix_${x}_register *${x}, const int i)
{
    const ${I.factor.opencl} element = as_${I.factor.opencl}(${element});
    return ${I.factor.widen and I.factor.widen("element", "") or "element"};
}
@ end

${signature}
{
    const int lane_id = get_local_id(0) % MATRIX_LANES;
    local matrix_c_register *a = unit + lane_id / ${I.lanes // I.copies} * MATRIX_COPY, *b = a + MATRIX_M * MATRIX_K;
    MATRIX_UNROLLED for (int i = 0; i < MATRIX_A_ELEMENTS; i++)
        a[matrix_a_row(lane_id, i) * MATRIX_K + matrix_a_column(lane_id, i)] = matrix_get_a(left, i);
    MATRIX_UNROLLED for (int i = 0; i < MATRIX_B_ELEMENTS; i++)
        b[matrix_b_column(lane_id, i) * MATRIX_K + matrix_b_row(lane_id, i)] = matrix_get_b(right, i);
    ${I.lanes > 1 and "barrier(CLK_LOCAL_MEM_FENCE);" or ""}
    MATRIX_UNROLLED for (int i = 0; i < MATRIX_C_ELEMENTS; i++)
        MATRIX_UNROLLED for (int l = 0; l < MATRIX_K; l++)
            sums[i] += a[matrix_c_row(lane_id, i) * MATRIX_K + l] * b[matrix_c_column(lane_id, i) * MATRIX_K + l];
    ${I.lanes > 1 and "barrier(CLK_LOCAL_MEM_FENCE);" or ""}
}
