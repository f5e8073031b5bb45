@ local X = { name = "A", ld = "lda", extent = "m", conjugated = transa == "C" }
@ local Y = { name = "B", ld = "ldb", extent = "n", conjugated = transb == "C" }
@ if SWAP == 1 then X, Y = Y, X end
@ local function read(operand, W, place)
@   local value = ("load%s(%s)"):format(W, place)
@   return operand.conjugated and ("conj%s(%s)"):format(W, value) or value
@ end
@ local function read_y(W, place) return COPIES_Y and ("load_local%s(%s)"):format(W, place) or read(Y, W, place) end
// GEMM for CPUs, where one operand, Y, is thin and the other, X, lies along k. Each element of X is used so few times
// that packing it would cost more than the product. So vectors run along k, and their lanes are added up last.
// Here X is ${X.name} and Y is ${Y.name}.
${helpers}

enum { VW = ${VW}, MR = ${MR}, NR = ${NR} };

@ include("xgemm/output.cl", { W = 1 })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end

typedef struct {
    const global input_t *x;
    const ${COPIES_Y and "local number" or "global input_t"} *y;
    long x_ld, y_ld, rows, columns, k; // the rows are those of X, and the columns those of Y
} operands;

// Computes one tile. Past an edge the last row or column is read again, and is dropped.
static inline void multiply_tile(const output *out, const operands in, const long top, const long left)
{
    const global input_t *rows[MR];
    const ${COPIES_Y and "local number" or "global input_t"} *columns[NR];
    number${VW} sums[NR][MR];
    #pragma unroll
    for (int t = 0; t < MR * NR; t++) {
        rows[t % MR] = in.x + min(top + t % MR, in.rows - 1) * in.x_ld;
        columns[t / MR] = in.y + min(left + t / MR, in.columns - 1) * in.y_ld;
        sums[t / MR][t % MR] = zero${VW}();
    }
@ local function add_terms(W, sums)
        #pragma unroll
        for (int i = 0; i < MR; i++) {
            const number${W} x = ${read(X, W, "rows[i] + l")};
            #pragma unroll
            for (int j = 0; j < NR; j++)
                ${sums}[j][i] = mul_add${W}(x, ${read_y(W, "columns[j] + l")}, ${sums}[j][i]);
        }
@ end
    const long whole = in.k / VW * VW;
    for (long l = 0; l < whole; l += VW)
@ add_terms(VW, "sums")

    number totals[NR][MR];
    #pragma unroll
    for (int t = 0; t < MR * NR; t++)
        totals[t / MR][t % MR] = sum${VW}(sums[t / MR][t % MR]);
    #pragma clang loop vectorize(disable) unroll(disable)
    for (long l = whole; l < in.k; l++)
@ add_terms("", "totals")

    #pragma nounroll
    for (long j = left; j < min(left + NR, in.columns); j++)
        #pragma nounroll
        for (long i = top; i < min(top + MR, in.rows); i++)
            write_element(out, totals[j - left][i - top], ${SWAP == 1 and "j, i" or "i, j"});
}

${kernel "xgemm_dots"}
{
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long matrix = get_group_id(1);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix);
    C += C_offset + matrix * C_stride + offset_of_c(&extra, matrix);
    const output out = {C, ldc, 0, 0, matrix, from_scalar(beta), from_scalar(alpha), extra};
@ if COPIES_Y then

    // Y lies across k, so each core transposes it into its cache.
    const long pitch = (k + VW - 1) / VW * VW;
    for (long j = 0; j < ${Y.extent}; j++)
        for (long l = 0; l < k; l++)
            copy[j * pitch + l] = ${read(Y, "", ("%s + l * %s + j"):format(Y.name, Y.ld))};
@ end
    const operands in = {${X.name}, ${COPIES_Y and "copy" or Y.name}, ${X.ld}, ${COPIES_Y and "pitch" or Y.ld}, ${X.extent}, ${Y.extent}, k};

    const long tiles = (in.rows + MR - 1) / MR, share = get_group_id(0), shares = get_num_groups(0);
    for (long tile = tiles * share / shares; tile < tiles * (share + 1) / shares; tile++)
        for (long left = 0; left < in.columns; left += NR)
            multiply_tile(&out, in, tile * MR, left);
}
