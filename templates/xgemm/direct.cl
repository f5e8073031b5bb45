// GEMM straight from global memory. A work-group computes MWG x NWG of C, and a work-item MWID x NWID.
${helpers}

enum {
    MDIMCD = ${MDIMCD}, NDIMCD = ${NDIMCD}, MWID = ${MWID}, NWID = ${NWID}, MWG = MDIMCD * MWID, NWG = NDIMCD * NWID
};

@ include("xgemm/output.cl", { W = 1 })
@ include "xgemm/input.cl"
@ for _, operand in ipairs { { name = "a", mode = transa }, { name = "b", mode = transb } } do

// Element (i, j) of op(${operand.name:upper()}).
static inline number element_of_${operand.name}(const extra_arguments *extra, global const ${extension.type_of(operand.name:upper())} *start, const long ld,
                                  const long i, const long j, const long matrix)
{
    const number stored = read_${operand.name}_at(extra, start, ld, ${operand.mode == "N" and "i, j" or "j, i"}, matrix);
    return ${operand.mode == "C" and "conj(stored)" or "stored"};
}
@ end

${kernel "xgemm_direct"}
{
    // Groups are numbered along one dimension, as some devices allow few in the others.
    const long tiles_m = (m + (MWG - 1)) / MWG, tiles_n = (n + (NWG - 1)) / NWG;
    const long tile = get_group_id(0), matrix = tile / (tiles_m * tiles_n);
    const long first_row = tile % tiles_m * MWG + get_local_id(0);
    const long first_column = tile / tiles_m % tiles_n * NWG + get_local_id(1) * NWID;
    const extra_arguments extra = EXTRA_ARGUMENTS;
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix);
    C += C_offset + matrix * C_stride + offset_of_c(&extra, matrix);

    // Past an edge the last row or column is read again, and the result is dropped.
@ for i = 0, MWID - 1 do
    const long row${i} = min(first_row + ${i} * MDIMCD, m - 1);
@ end
    long column[NWID];
    number accumulators[NWID][MWID];
    #pragma unroll
    for (int j = 0; j < NWID; j++) {
        column[j] = min(first_column + j, n - 1);
        #pragma unroll
        for (int i = 0; i < MWID; i++)
            accumulators[j][i] = zero();
    }

    const long depth = is_zero(from_scalar(alpha)) ? 0 : k;
    for (long l = 0; l < depth; l++) {
        const number a[MWID] = {
@ for i = 0, MWID - 1 do
            element_of_a(&extra, A, lda, row${i}, l, matrix),
@ end
        };
        #pragma unroll
        for (int j = 0; j < NWID; j++) {
            const number b = element_of_b(&extra, B, ldb, l, column[j], matrix);
            #pragma unroll
            for (int i = 0; i < MWID; i++)
                accumulators[j][i] = mul_add(a[i], b, accumulators[j][i]);
        }
    }

    // A product with no terms is zero, even if alpha is infinite.
    const number factor = depth > 0 ? from_scalar(alpha) : zero();
    const output out = {C, ldc, 0, 0, matrix, from_scalar(beta), factor, extra};
    #pragma unroll
    for (int j = 0; j < NWID; j++) {
        #pragma unroll
        for (int i = 0; i < MWID; i++)
            if (first_row + i * MDIMCD < m && first_column + j < n)
                write_element(&out, accumulators[j][i], first_row + i * MDIMCD, column[j]);
    }
}
