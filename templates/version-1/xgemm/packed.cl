@ -- X is the operand that is read in vectors, and Y the one that is broadcast. An operand lies `along` if
@ -- its elements for one step of k are adjacent.
@ local X = { name = "A", ld = "lda", extent = "m", along = transa == "N", conjugated = transa == "C" }
@ local Y = { name = "B", ld = "ldb", extent = "n", along = transb ~= "N", conjugated = transb == "C" }
@ if SWAP == 1 then X, Y = Y, X end
@ -- A packed strip of Y that lies along holds whole vectors and whole tiles.
@ local strip = NR
@ while Y.along and strip % VW ~= 0 do strip = strip + NR end
@ local function conjugate(operand, width, value)
@   return operand.conjugated and ("conj%s(%s)"):format(width, value) or value
@ end
@ local function at(operand, index, step)
@   local fast, slow = index, step
@   if not operand.along then fast, slow = step, index end
@   return ("%s + %s + (%s) * %s"):format(operand.name, fast, slow, operand.ld)
@ end
// GEMM for CPUs, in BLIS's five loops. A work-group is one work-item, and stands for a core: its local memory
// is that core's cache. It sums a block of C there, from a packed block of X = ${X.name} and strips of Y = ${Y.name}.
${helpers}

enum {
    VW = ${VW}, MV = ${MV}, MR = MV * VW, NR = ${NR}, // a tile is MR x NR, in MV vectors to a column
    MC = ${MC}, NC = ${NC}, KC = ${KC}, KWI = ${KWI},
    LINE = ${64 // precision.input.bytes}, // elements of X or Y in a cache line
    PANEL = (KC + 1) * MV, // vectors for MR rows of X; the extra step keeps panels in different cache sets
    STRIP = ${strip}, // columns of Y that are packed at once
    PITCH = ${Y.along and "STRIP" or "KC + VW"} // between the lines of a packed strip
};

// For all that writes local memory, as PoCL loses the writes otherwise. Oclgrind cannot so inline a returned struct.
#define INLINE static inline __attribute__((always_inline))

@ include("cpu/fetch.cl")

@ include("xgemm/packed-pack.cl", { X = X, Y = Y, conjugate = conjugate })

@ include("xgemm/packed-fetch.cl", { X = X, Y = Y, strip = strip })

@ include("xgemm/packed-tile.cl", { X = X, Y = Y, conjugate = conjugate })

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

${kernel "xgemm_packed"}
{
    local number${VW} panels[MC / MR * PANEL], sums[MC / VW * (NC + NR)], finished[MV * NR];
@ if PACKY == 1 then
    local number strip[PITCH * ${Y.along and "KC" or "STRIP"}] __attribute__((aligned(64)));
@ end
    A += A_offset + get_group_id(1) * A_stride;
    B += B_offset + get_group_id(1) * B_stride;
    C += C_offset + get_group_id(1) * C_stride;

    const int core = get_group_id(0), cores = get_num_groups(0), ways = row_ways(${X.extent}, ${Y.extent}, cores);
    const range my_rows = part_of(${X.extent}, VW, ways, core % ways);
    const range my_columns = part_of(${Y.extent}, NR, cores / ways, core / ways);
    if (my_rows.first >= my_rows.end || my_columns.first >= my_columns.end)
        return;
    const int mc = block_size(my_rows, MR, MC), nc = block_size(my_columns, NR, NC);

    for (long j0 = my_columns.first; j0 < my_columns.end; j0 += nc)
        for (long i0 = my_rows.first; i0 < my_rows.end; i0 += mc)
            for (long l0 = 0; l0 < k; l0 += KC) {
                const int rows = min((long)mc, my_rows.end - i0), columns = min((long)nc, my_columns.end - j0);
                const int depth = min((long)KC, k - l0);
                const bool last = l0 + KC >= k;
                const long next_i = !last ? i0 : i0 + mc < my_rows.end ? i0 + mc : my_rows.first;
                const long next_l = last ? 0 : l0 + KC;
                pack_x(panels, ${at(X, "i0", "l0")}, ${X.ld}, rows, depth);

                local number${VW} *tile = sums;
                for (int j = 0; j < columns; j += NR) {
                    const global input_t *y = ${at(Y, "j0 + j", "l0")};
                    const int next_j = j - j % STRIP + STRIP;
                    const global input_t *next_y =
                        next_j < columns ? ${at(Y, "j0 + next_j", "l0")} : ${at(Y, "j0", "next_l")};
@ if PACKY == 1 then
                    if (j % STRIP == 0)
                        pack_y(strip, y, ${Y.ld}, columns - j, depth);
@ end
                    for (int i = 0; i < rows; i += MR, tile += MV * NR) {
                        // The last tiles across fetch the next block of X, and the first ones down the next strip of Y.
                        const job work = {
                            .from = l0 > 0 ? tile : 0, .to = last ? finished : tile,
                            .x = panels + i / MR * PANEL, .depth = depth,
@ if PACKY == 1 then
                            .y = strip + j % STRIP,
@ else
                            .y = y, .y_ld = ${Y.ld}, .columns = columns - j,
@ end
                            .next_x = tracks_of_x(${at(X, "next_i + i", "next_l")}, ${X.ld}, (columns - 1 - j) / NR),
                            .next_y = tracks_of_y(next_y, ${Y.ld}, i / MR * (STRIP / NR) + j % STRIP / NR),
                        };
@ local down, across = "i0 + i", "j0 + j"
@ if SWAP == 1 then down, across = across, down end
                        global output_t *c = C + ${down} + (${across}) * ldc;
@ if PREFETCH == 2 then
                        if (k > KC)
                            fetch_sums(tile + MV * NR);
@ end
                        if (last)
                            fetch_tile(c, ldc);
                        multiply(work, rows - i);
                        if (last)
                            update(c, ldc, finished, min(rows - i, (int)MR), min(columns - j, (int)NR),
                                   from_scalar(alpha), from_scalar(beta));
                    }
                }
            }
}
