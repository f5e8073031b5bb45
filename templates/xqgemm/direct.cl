// A work-item takes one row of A, and NR columns of B. Past the edge the last column is read again, and dropped.
@ include("xqgemm/common.cl", { space = "global" })

enum { NR = ${NR} };

${kernel "xqgemm"}
{
    const long row = get_global_id(0), first_column = get_global_id(1) * NR;
    if (row >= m)
        return;
    float8 sums[NR];
    for (int j = 0; j < NR; j++)
        sums[j] = 0;
    for (long l = 0; l < (alpha == 0 ? 0 : k); l += 32) {
        float8 weights[4];
        decode_run(A + A_offset + row * lda + l / BLOCK_ELEMENTS * BLOCK_BYTES, l % BLOCK_ELEMENTS, weights);
        for (int j = 0; j < NR; j++) {
            global const input_t *x = B + B_offset + min(first_column + j, n - 1) * ldb + l;
            for (int part = 0; part < 4; part++)
                sums[j] = mul_add8(weights[part], load8(x + 8 * part), sums[j]);
        }
    }
    for (int j = 0; j < NR && first_column + j < n; j++)
        update(C + C_offset + (first_column + j) * ldc + row, sum8(sums[j]), alpha, beta);
}
