@ -- X is the operand that is read in vectors, and Y the one that is broadcast. An operand lies `along` if
@ -- its elements for one step of k are adjacent.
@ local X = { name = "A", ld = "lda", extent = "m", along = transa == "N", conjugated = transa == "C" }
@ local Y = { name = "B", ld = "ldb", extent = "n", along = transb ~= "N", conjugated = transb == "C" }
@ if SWAP == 1 then X, Y = Y, X end
@ local function conjugate(operand, width, value)
@   return operand.conjugated and ("conj%s(%s)"):format(width, value) or value
@ end
@ local function at(operand, index, step)
@   local fast, slow = index, step
@   if not operand.along then fast, slow = step, index end
@   return ("%s + %s + (%s) * %s"):format(operand.name, fast, slow, operand.ld)
@ end
// GEMM for CPUs, in BLIS's five loops. A work-group is one work-item, and stands for a core: its local memory
// is that core's cache. It accumulates a block of C there, from a packed block of one operand, X, and strips of the
// other, Y. Here X is ${X.name} and Y is ${Y.name}.
${helpers}

enum {
    VW = ${VW}, MV = ${MV}, MR = MV * VW, NR = ${NR}, // a tile is MR x NR, in MV vectors to a column
    MC = ${MC}, NC = ${NC}, KC = ${KC}, KWI = ${KWI}, SWAP = ${SWAP},
    LINE = ${64 // precision.input.bytes}, // elements of X or Y in a cache line
    PANEL = ${PANEL}, // vectors for MR rows of X
    STRIP = ${STRIP}, // columns of Y that are packed at once
    PITCH = ${PITCH} // between the lines of a packed strip
};

@ include("common/inline.cl")

@ include("cpu/fetch.cl")

@ include("xgemm/output.cl", { W = VW })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end

@ include("xgemm/packed-pack.cl", { X = X, Y = Y, conjugate = conjugate })

@ include("xgemm/packed-fetch.cl", { X = X, Y = Y, strip = STRIP })

@ include("xgemm/packed-kernel.cl", { X = X, Y = Y, conjugate = conjugate })

typedef struct { long first, end; } range;

static long divide_up(const long a, const long b) { return (a + b - 1) / b; }

// One of `count` nearly equal parts of an extent, in whole units.
static range part_of(const long extent, const long unit, const long count, const long index)
{
    const long units = divide_up(extent, unit);
    return (range){index * units / count * unit, min(extent, (index + 1) * units / count * unit)};
}

// How many ways the cores should divide the rows, for the least work each. The columns take the rest.
static int row_ways(const long rows, const long columns, const int cores)
{
    int best = 1;
    long least = LONG_MAX;
    for (int ways = 1; ways <= cores; ways++) {
        const long height = divide_up(rows, ways * VW) * VW, width = divide_up(columns, cores / ways * NR) * NR;
        const long work = height * width + VW * (height + width); // arithmetic, and packing
        if (work < least)
            best = ways, least = work;
    }
    return best;
}

// The size of equal blocks that cover a range: whole units where that stays within the limit.
static int block_size(const range span, const int unit, const int limit)
{
    const long length = span.end - span.first;
    return divide_up(length, divide_up(length, limit) * unit) * unit;
}

// A core's local memory.
typedef struct {
    local number${VW} *panels, *accumulators, *finished;
    local number *strip;
} workspace;

// Computes the part of C that these rows of X and columns of Y make.
INLINE void multiply_part(const workspace *own, const output *out, const global input_t *A, const long lda,
                          const global input_t *B, const long ldb, const long k, const range my_rows,
                          const range my_columns)
{
    if (my_rows.first >= my_rows.end || my_columns.first >= my_columns.end)
        return;
    const int mc = block_size(my_rows, MR, MC), nc = block_size(my_columns, NR, NC);

    for (long j0 = my_columns.first; j0 < my_columns.end; j0 += nc)
        for (long i0 = my_rows.first; i0 < my_rows.end; i0 += mc)
            for (long l0 = 0; l0 < k; l0 += KC) {
                const int rows = min((long)mc, my_rows.end - i0), columns = min((long)nc, my_columns.end - j0);
                if (is_skipped(out, i0, j0, rows, columns))
                    break;
                const int depth = min((long)KC, k - l0);
                const bool last = l0 + KC >= k;
                const long next_i = !last ? i0 : i0 + mc < my_rows.end ? i0 + mc : my_rows.first;
                const long next_l = last ? 0 : l0 + KC;
                pack_x(own->panels, ${at(X, "i0", "l0")}, ${X.ld}, rows, depth);

                local number${VW} *tile = own->accumulators;
                for (int j = 0; j < columns; j += NR) {
                    const global input_t *y = ${at(Y, "j0 + j", "l0")};
                    const int next_j = j - j % STRIP + STRIP;
                    const global input_t *next_y =
                        next_j < columns ? ${at(Y, "j0 + next_j", "l0")} : ${at(Y, "j0", "next_l")};
@ if PACKY == 1 then
                    if (j % STRIP == 0)
                        pack_y(own->strip, y, ${Y.ld}, columns - j, depth);
@ end
                    for (int i = 0; i < rows; i += MR, tile += MV * NR) {
                        const int tile_rows = min(rows - i, (int)MR), tile_columns = min(columns - j, (int)NR);
                        if (is_skipped(out, i0 + i, j0 + j, tile_rows, tile_columns))
                            continue;
                        // The last tiles across fetch the next block of X, and the first ones down the next strip of Y.
                        const job work = {
                            .from = l0 > 0 ? tile : 0, .to = last ? own->finished : tile,
                            .x = own->panels + i / MR * PANEL, .depth = depth,
@ if PACKY == 1 then
                            .y = own->strip + j % STRIP,
@ else
                            .y = y, .y_ld = ${Y.ld}, .columns = columns - j,
@ end
                            .next_x = tracks_of_x(${at(X, "next_i + i", "next_l")}, ${X.ld}, (columns - 1 - j) / NR),
                            .next_y = tracks_of_y(next_y, ${Y.ld}, i / MR * (STRIP / NR) + j % STRIP / NR),
                        };
@ if PREFETCH == 2 then
                        if (k > KC)
                            fetch_accumulators(tile + MV * NR);
@ end
                        if (last)
                            fetch_tile(out, i0 + i, j0 + j);
                        multiply(work, rows - i);
                        if (last)
                            write_tile(out, own->finished, i0 + i, j0 + j, tile_rows, tile_columns);
                    }
                }
            }
}

${kernel "xgemm_packed"}
{
    local number${VW} panels[MC / MR * PANEL], accumulators[${BLOCK_VECTORS}], finished[MV * NR];
@ if PACKY == 1 then
    local number strip[${STRIP_NUMBERS}] __attribute__((aligned(64)));
@ end
    const workspace own = {panels, accumulators, finished, ${PACKY == 1 and "strip" or 0}};
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long matrix = get_group_id(1);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix);
    C += C_offset + matrix * C_stride + offset_of_c(&extra, matrix);
    const output out = {C, ldc, 0, 0, matrix, from_scalar(beta), from_scalar(alpha), extra};

    // Where just a triangle is kept, a core takes its parts in mirrored pairs, so that all have equal work.
    enum { FOLDS = ${extension.overrides "keeps" and 2 or 1} };
    const int core = get_group_id(0), cores = get_num_groups(0);
    const int down = row_ways(${X.extent}, ${Y.extent}, cores), across = cores / down;
    if (core >= down * across)
        return;
    #pragma nounroll
    for (int fold = 0; fold < FOLDS * FOLDS; fold++) {
        const int i = fold % 2 ? 2 * down - 1 - core % down : core % down;
        const int j = fold / 2 ? 2 * across - 1 - core / down : core / down;
        multiply_part(&own, &out, A, lda, B, ldb, k, part_of(${X.extent}, VW, FOLDS * down, i),
                      part_of(${Y.extent}, NR, FOLDS * across, j));
    }
}
