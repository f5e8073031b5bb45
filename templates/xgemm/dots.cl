// GEMM for CPUs, where C has few columns and both operands lie along k. Each element of A is used so few times
// that packing it would cost more than the product. So vectors run along k, and their lanes are added up last.
${helpers}

enum { VW = ${VW}, MR = ${MR}, NR = ${NR} };

@ include("xgemm/output.cl", { W = 1 })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end
@ local function element_of_a(W, place)
@   local value = ("load%s(%s)"):format(W, place)
@   return transa == "C" and ("conj%s(%s)"):format(W, value) or value
@ end

// Computes one tile of C. Past an edge the last row or column is read again, and is dropped.
static inline void multiply_tile(const output *out, const global input_t *A, const long lda, const global input_t *B,
                                 const long ldb, const long top, const long left, const long m, const long n,
                                 const long k)
{
    const global input_t *rows[MR], *columns[NR];
    number${VW} sums[NR][MR];
    #pragma unroll
    for (int t = 0; t < MR * NR; t++) {
        rows[t % MR] = A + min(top + t % MR, m - 1) * lda;
        columns[t / MR] = B + min(left + t / MR, n - 1) * ldb;
        sums[t / MR][t % MR] = zero${VW}();
    }
    const long whole = k / VW * VW;
    for (long l = 0; l < whole; l += VW)
        #pragma unroll
        for (int i = 0; i < MR; i++) {
            const number${VW} a = ${element_of_a(VW, "rows[i] + l")};
            #pragma unroll
            for (int j = 0; j < NR; j++)
                sums[j][i] = mul_add${VW}(a, load${VW}(columns[j] + l), sums[j][i]);
        }

    number totals[NR][MR];
    #pragma unroll
    for (int t = 0; t < MR * NR; t++)
        totals[t / MR][t % MR] = sum${VW}(sums[t / MR][t % MR]);
    #pragma nounroll
    for (int j = 0; j < min(n - left, (long)NR); j++)
        #pragma nounroll
        for (int i = 0; i < min(m - top, (long)MR); i++) {
            number total = totals[j][i];
            for (long l = whole; l < k; l++)
                total = mul_add(${element_of_a("", "A + (top + i) * lda + l")}, load(B + (left + j) * ldb + l), total);
            write_element(out, total, top + i, left + j);
        }
}

${kernel "xgemm_dots"}
{
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long matrix = get_group_id(1);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix);
    C += C_offset + matrix * C_stride + offset_of_c(&extra, matrix);
    const output out = {C, ldc, 0, 0, matrix, from_scalar(beta), from_scalar(alpha), extra};

    const long tiles = (m + MR - 1) / MR, share = get_group_id(0), shares = get_num_groups(0);
    for (long tile = tiles * share / shares; tile < tiles * (share + 1) / shares; tile++)
        for (long left = 0; left < n; left += NR)
            multiply_tile(&out, A, lda, B, ldb, tile * MR, left, m, n, k);
}
