@ -- X is the operand that is read in vectors, and Y the one that is broadcast. An operand lies `along` if
@ -- its elements for one step of k are adjacent.
@ local X = { name = "A", ld = "lda", extent = "m", along = transa == "N", conjugated = transa == "C" }
@ local Y = { name = "B", ld = "ldb", extent = "n", along = transb ~= "N", conjugated = transb == "C" }
@ if SWAP == 1 then X, Y = Y, X end
@ local function conjugate(operand, width, value)
@   return operand.conjugated and ("conj%s(%s)"):format(width, value) or value
@ end
@ local splits = launches "xgemm_reduce"
@ local writes_from_registers = SWAP == 0 and not splits and not extension.overrides "finish"
@ local space = KEEPS_Y and "global" or "local"
// GEMM for CPUs, in BLIS's five loops. A work-group is one work-item, and stands for a core: its local memory
// is that core's cache. It accumulates a block of C from a packed block of one operand, X, and strips of the
// other, Y. Here X is ${X.name} and Y is ${Y.name}.
${helpers}

enum {
    VW = ${VW}, MV = ${MV}, MR = MV * VW, NR = ${NR}, // a tile is MR x NR, in MV vectors to a column
    MC = ${MC}, NC = ${NC}, KC = ${KC}, KWI = ${KWI}, SWAP = ${SWAP},
    LINE = ${64 // precision.input.bytes}, // elements of X or Y in a cache line
    ROOM = ${ROOM}, // vectors for a block of X${KEEPS_Y and "" or " and the accumulators"}
    STRIP = ${STRIP}, // columns of Y that are packed at once
    STRIP_NUMBERS = ${STRIP_NUMBERS},
    PITCH = ${PITCH} // between the columns of a packed strip, or between its tiles if Y lies along
};

// Where the accumulators and the packed strips are.
#define WORKSPACE ${space}

@ include("common/inline.cl")

@ include("cpu/fetch.cl")

@ include("xgemm/output.cl", { W = VW })
@ if launches "xgemm_read_a" or launches "xgemm_read_b" then include "xgemm/input.cl" end

@ include("xgemm/packed-operands.cl", { X = X, Y = Y, conjugate = conjugate, space = space })

@ include("xgemm/packed-prefetch.cl", { X = X, Y = Y, strip = STRIP })

@ include("xgemm/packed-write.cl", { splits = splits })

@ include("xgemm/packed-kernel.cl",
@   { X = X, Y = Y, conjugate = conjugate, writes_from_registers = writes_from_registers })

@ include("xgemm/packed-blocks.cl", { X = X })

typedef struct {
    const global input_t *x, *y;
    long x_ld, y_ld, k;
} operands;

@ for name, operand in sorted { x = X, y = Y } do
static inline const global input_t *${name}_at(const operands *in, const long index, const long term)
{
    return in->${name} + ${(operand.along and "index + term" or "term + index")} * in->${name}_ld;
}

@ end
// A core's memory.
typedef struct {
    local number${VW} *x;
    WORKSPACE number${VW} *finished, *accumulators;
    WORKSPACE number *strips;
    long spare; // see blocking_for
@ if splits then
    global number *partial; // the sums of its slice of k
    long partial_ld;
@ end
} workspace;

// One pass over k, down NR columns of a block. `work` is that of all its rows, and `to` their accumulators.
INLINE void multiply_columns(job work, const workspace *own, const output *out)
{
    if (work.is_last)
        fetch_top_tile(out, work.row, work.column + NR);
    const long end = work.row + work.rows, y_end = work.row + Y_TILES * MR;
    const track no_track = {work.next_y.first, 0};
    for (WORKSPACE number${VW} *tile = work.to; work.row < end;) {
        work.rows = min(end - work.row, (long)MR);
        if (work.row >= y_end)
            work.next_y = no_track;
        work.tiles = ${writes_from_registers and "alike_tiles(&work, out, work.next_y.ld ? min(y_end, end) : end)" or 1};
        work.from = work.from ? tile : 0;
        work.to = work.is_last ? own->finished : tile;
        if (!is_skipped(out, work.row, work.column, work.rows, work.columns) && !multiply(work, out) && work.is_last)
@ if splits then
            write_partial(own->partial, own->partial_ld, own->finished, work.row, work.column, work.rows, work.columns);
@ else
            write_tile(out, own->finished, work.row, work.column, work.rows, work.columns);
@ end
        tile += work.tiles * MV * NR;
        move_down(&work, work.tiles);
    }
}

// Some rows of X and columns of Y, in one pass over k.
typedef struct {
    long row, column, term;
    int rows, columns, depth;
    long above; // rows of the band that have had this pass already
    long next_row, next_term; // of the block after it
    bool is_lowest; // in its band
    WORKSPACE number${VW} *accumulators;
} block;

INLINE void multiply_block(const workspace *own, const output *out, const operands *in, const block b)
{
@ if PACKS_X then
    pack_x(own->x, x_at(in, b.row, b.term), in->x_ld, b.rows, b.depth);
@ end
    const int height = b.depth < in->k ? divide_up(b.rows, MR) * MV : 0; // vectors in a column of accumulators
    for (int j = 0; j < b.columns; j += NR) {
        const int in_strip = j % STRIP / NR, left = j - j % STRIP, width = min(b.columns - left, (int)STRIP);
        if (is_skipped(out, b.row, b.column + left, b.rows, width))
            continue;
        const global input_t *y = y_at(in, b.column + j, b.term);
        // The first block of a band that needs a strip packs it.
        const bool is_new = b.above == 0 || is_skipped(out, b.row - b.above, b.column + left, b.above, width);
@ if PACKY > 0 then
        // A strip that no other block will use takes the place of the last one, which is in the cache.
        WORKSPACE number *strip = own->strips + (b.above == 0 && b.is_lowest ? 0 : j / STRIP * STRIP_NUMBERS);
        if (in_strip == 0 && is_new)
            pack_y(strip, y, in->y_ld, b.columns - j, b.depth);
@ end
        WORKSPACE number${VW} *tiles = b.accumulators + j * height;
        // The last tiles across fetch the next block of X, and the first ones down the next strip to be packed.
        const job work = {
            .from = b.term > 0 ? tiles : 0, .to = tiles, .is_last = b.term + b.depth == in->k,
            .row = b.row, .column = b.column + j,
            .rows = b.rows, .columns = min(b.columns - j, (int)NR), .depth = b.depth,
            ${PACKS_X and ".x = own->x" or ".x = x_at(in, b.row, b.term), .x_ld = in->x_ld"},
            ${PACKY > 0 and ".y = strip + in_strip * PITCH" or ".y = y, .y_ld = in->y_ld"},
            .next_x = tracks_of_x(x_at(in, b.next_row, b.next_term), in->x_ld, (b.columns - 1 - j) / NR),
            .next_y = left + STRIP < b.columns
                ? tracks_of_y(y_at(in, b.column + left + STRIP, b.term), is_new ? in->y_ld : 0, in_strip)
                : tracks_of_y(y_at(in, b.column, b.next_term), b.is_lowest ? in->y_ld : 0, in_strip),
        };
        multiply_columns(work, own, out);
    }
}

// Computes the part of C that these rows of X and columns of Y make.
INLINE void multiply_part(const workspace *own, const output *out, const operands *in, const range rows,
                          const range columns)
{
    if (rows.first >= rows.end || columns.first >= columns.end)
        return;
    const blocking size = blocking_for(rows.end - rows.first, columns.end - columns.first, in->k, own->spare);
    WORKSPACE number${VW} *accumulators = own->accumulators${KEEPS_Y and "" or " + size.rows / MR * panel_vectors(size.depth)"};

    for (long j = columns.first; j < columns.end; j += size.columns)
        for (long top = rows.first; top < rows.end; top += size.band)
            for (long l = 0; l < in->k; l += size.depth) {
                const long bottom = min(top + size.band, rows.end), next_top = bottom < rows.end ? bottom : rows.first;
                for (long i = top; i < bottom; i += size.rows) {
                    const bool is_last = l + size.depth >= in->k, is_lowest = ${KEEPS_Y and "i + size.rows >= bottom" or "true"};
                    const block b = {
                        i, j, l, min(bottom - i, (long)size.rows), min(columns.end - j, (long)size.columns),
                        min(in->k - l, (long)size.depth), .above = ${KEEPS_Y and "i - top" or 0}, .is_lowest = is_lowest,
                        .next_row = !is_lowest ? i + size.rows : is_last ? next_top : top,
                        .next_term = !is_lowest ? l : is_last ? 0 : l + size.depth,
                        .accumulators = accumulators + (size.depth < in->k ? (i - top) / VW * size.columns : 0),
                    };
                    if (!is_skipped(out, i, j, b.rows, b.columns))
                        multiply_block(own, out, in, b);
                }
            }
}

@ if not splits then
// Where just a triangle is kept, a core takes a second part that mirrors its first, so that all have equal work.
static inline int folds(const int ways) { return ${extension.overrides "keeps" and "min(ways, 2)" or 1}; }

// Computes a core's share of one matrix.
INLINE void multiply_share(const workspace *own, const output *out, const operands *in, const long rows,
                           const long columns)
{
    const int core = get_group_id(0), cores = get_num_groups(0);
    const int down = row_ways(rows, columns, in->k, cores), across = cores / down;
    #pragma nounroll
    for (int fold = 0; fold < folds(down) * folds(across) && core < down * across; fold++) {
        const int i = fold % folds(down) ? 2 * down - 1 - core % down : core % down;
        const int j = fold / folds(down) ? 2 * across - 1 - core / down : core / down;
        multiply_part(own, out, in, part_of(rows, VW, folds(down) * down, i),
                      part_of(columns, NR, folds(across) * across, j));
    }
}

@ end
${kernel "xgemm_packed"}
{
    local number${VW} room[ROOM];
@ if KEEPS_Y then
    const long group = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    global number${VW} *finished = (global number${VW} *)workspaces + group * workspace_vectors;
    global number${VW} *accumulators = finished + MV * NR, *strips = accumulators + accumulator_vectors;
    const workspace own = {room, finished, accumulators, (global number *)strips, accumulator_vectors};
@ else
    local number${VW} finished[MV * NR];
@   if PACKY == 1 then
    local number strip[STRIP_NUMBERS] __attribute__((aligned(64)));
@   end
@   if splits then
    partial += partial_offset + (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * partial_stride;
@   end
    const workspace own = {room, finished, room, ${PACKY == 1 and "strip" or 0}, ROOM${splits and ", partial, partial_ld" or ""}};
@ end
    const extra_arguments extra = EXTRA_ARGUMENTS;
    for (long matrix = get_group_id(1); matrix < batch; matrix += get_num_groups(1)) {
        const operands in = {
@ for _, operand in ipairs { X, Y } do
            ${operand.name} + ${operand.name}_offset + matrix * ${operand.name}_stride + offset_of_${operand.name:lower()}(&extra, matrix),
@ end
            ${X.ld}, ${Y.ld}, k,
        };
        global output_t *first = C + C_offset + matrix * C_stride + offset_of_c(&extra, matrix);
        const output out = {first, ldc, 0, 0, matrix, from_scalar(beta), from_scalar(alpha), extra};
@ if splits then
        const long term = get_group_id(0) * share;
        const operands slice = {x_at(&in, 0, term), y_at(&in, 0, term), in.x_ld, in.y_ld, min(k - term, share)};
        multiply_part(&own, &out, &slice, (range){0, ${X.extent}}, (range){0, ${Y.extent}});
@ else
        multiply_share(&own, &out, &in, ${X.extent}, ${Y.extent});
@ end
    }
}
@ if splits then include "xgemm/reduce.cl" end
