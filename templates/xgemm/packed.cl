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
    ROOM = ${ROOM}, // vectors for a block of X and the accumulators
    STRIP = ${STRIP}, // columns of Y that are packed at once
    PITCH = ${PITCH} // between the columns of a packed strip, or between its tiles if Y lies along
};

@ include("common/inline.cl")

@ include("cpu/fetch.cl")

@ include("xgemm/output.cl", { W = VW })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end

@ include("xgemm/packed-operands.cl", { X = X, Y = Y, conjugate = conjugate })

@ include("xgemm/packed-prefetch.cl", { X = X, Y = Y, strip = STRIP })

@ include("xgemm/packed-kernel.cl", { X = X, Y = Y, conjugate = conjugate })

@ include("xgemm/packed-write.cl")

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

// The size of equal blocks that cover a length: whole units where that stays within the limit.
static long block_size(const long length, const int unit, const long limit)
{
    return divide_up(length, divide_up(length, limit) * unit) * unit;
}

typedef struct { int rows, columns, depth; } block;

// MC, NC and KC are the block of a large product. A thin one divides the same room otherwise.
static block block_for(const long rows, const long columns, const long k)
{
    // Memory limits a product of few columns. If X lies along, tall and shallow blocks read it in long runs.
    enum { FEW = 64, SHALLOW = KC < 64 ? KC : 64 };
    const bool is_tall = ${X.along and "columns <= FEW && rows > 4 * FEW" or "false"};
    const int depth = block_size(k, VW, is_tall ? SHALLOW : KC), panel = panel_vectors(depth);

    // One pass over k needs no accumulators, so X is packed just once. The taller its block, the less often Y is.
    if (depth >= k)
        return (block){block_size(rows, MR, max(ROOM / 2 / panel * MR, (int)MC)), block_size(columns, NR, 1 << 20), depth};
    const int tallest = is_tall ? ROOM * 3 / 4 / (panel + (columns + 2 * NR) * MV) * MR : 0;
    const int height = block_size(rows, MR, max(tallest, (int)MC)), spare = ROOM - height / MR * panel;
    return (block){height, block_size(columns, NR, spare / (height / VW) - NR), depth};
}

// A core's local memory.
typedef struct {
    local number${VW} *room, *finished;
    local number *strip;
} workspace;

// One pass over k, down NR columns of a block. `work` is that of all its rows. The tiles share the fetching of the
// next strip of Y, in which `y_tile` others have gone before them.
INLINE void multiply_columns(job work, const workspace *own, const output *out, const global input_t *next_y,
                             const long y_ld, uint y_tile)
{
    const long end = work.row + work.rows;
    for (local number${VW} *tile = work.to; work.row < end; work.row += MR, tile += MV * NR, y_tile += STRIP / NR) {
        work.rows = min(end - work.row, (long)MR);
        if (!is_skipped(out, work.row, work.column, work.rows, work.columns)) {
            work.from = work.from ? tile : 0;
            work.to = work.is_last ? own->finished : tile;
            work.next_y = tracks_of_y(next_y, y_ld, y_tile);
            if (work.is_last)
                fetch_tile(out, work.row, work.column);
@ if PREFETCH == 2 then
            if (work.from || !work.is_last)
                fetch_accumulators(tile + MV * NR);
@ end
            if (!multiply(work, out) && work.is_last)
                write_tile(out, own->finished, work.row, work.column, work.rows, work.columns);
        }
        work.x += ${PACKS_X and "panel_vectors(work.depth)" or "MR"};
        work.next_x.first += MR * ${X.along and "(work.next_x.ld != 0)" or "work.next_x.ld"};
    }
}

// Computes the part of C that these rows of X and columns of Y make.
INLINE void multiply_part(const workspace *own, const output *out, const global input_t *A, const long lda,
                          const global input_t *B, const long ldb, const long k, const range my_rows,
                          const range my_columns)
{
    if (my_rows.first >= my_rows.end || my_columns.first >= my_columns.end)
        return;
    const block size = block_for(my_rows.end - my_rows.first, my_columns.end - my_columns.first, k);
    local number${VW} *accumulators = own->room + size.rows / MR * panel_vectors(size.depth);

    for (long j0 = my_columns.first; j0 < my_columns.end; j0 += size.columns)
        for (long i0 = my_rows.first; i0 < my_rows.end; i0 += size.rows)
            for (long l0 = 0; l0 < k; l0 += size.depth) {
                const int rows = min((long)size.rows, my_rows.end - i0);
                const int columns = min((long)size.columns, my_columns.end - j0), depth = min((long)size.depth, k - l0);
                if (is_skipped(out, i0, j0, rows, columns))
                    break;
                const bool last = l0 + depth == k;
                const long next_i = !last ? i0 : i0 + rows < my_rows.end ? i0 + rows : my_rows.first;
                const long next_l = last ? 0 : l0 + depth;
@ if PACKS_X then
                pack_x(own->room, ${at(X, "i0", "l0")}, ${X.ld}, rows, depth);
@ end

                for (int j = 0; j < columns; j += NR) {
                    const global input_t *y = ${at(Y, "j0 + j", "l0")};
                    const int in_strip = j % STRIP / NR, next_j = j - j % STRIP + STRIP;
                    if (is_skipped(out, i0, j0 + j - j % STRIP, rows, STRIP))
                        continue;
@ if PACKY == 1 then
                    if (in_strip == 0)
                        pack_y(own->strip, y, ${Y.ld}, columns - j, depth);
@ end
                    // The last tiles across fetch the next block of X, and the first ones down the next strip of Y.
                    local number${VW} *tiles = accumulators + (size.depth < k ? j * (size.rows / VW) : 0);
                    const job work = {
                        .from = l0 > 0 ? tiles : 0, .to = tiles, .is_last = last, .row = i0, .column = j0 + j,
                        .rows = rows, .columns = min(columns - j, (int)NR), .depth = depth,
                        ${PACKS_X and ".x = own->room" or (".x = %s, .x_ld = %s"):format(at(X, "i0", "l0"), X.ld)},
                        ${PACKY == 1 and ".y = own->strip + in_strip * PITCH" or ".y = y, .y_ld = " .. Y.ld},
                        .next_x = tracks_of_x(${at(X, "next_i", "next_l")}, ${X.ld}, (columns - 1 - j) / NR),
                    };
                    const global input_t *next_y =
                        next_j < columns ? ${at(Y, "j0 + next_j", "l0")} : ${at(Y, "j0", "next_l")};
                    multiply_columns(work, own, out, next_y, ${Y.ld}, in_strip);
                }
            }
}

${kernel "xgemm_packed"}
{
    local number${VW} room[ROOM], finished[MV * NR];
@ if PACKY == 1 then
    local number strip[${STRIP_NUMBERS}] __attribute__((aligned(64)));
@ end
    const workspace own = {room, finished, ${PACKY == 1 and "strip" or 0}};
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
