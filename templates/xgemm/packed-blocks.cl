// How the cores share C, and how each cuts its part into blocks.
typedef struct { long first, end; } range;

static long divide_up(const long a, const long b) { return (a + b - 1) / b; }

// One of `count` nearly equal parts of an extent, in whole units.
static range part_of(const long extent, const long unit, const long count, const long index)
{
    const long units = divide_up(extent, unit);
    return (range){index * units / count * unit, min(extent, (index + 1) * units / count * unit)};
}

// How many ways the cores should divide the rows, for the least work each. The columns take the rest. Cores that
// share a column of C take cache lines from each other where their parts meet, which counts when terms are few.
static int row_ways(const long rows, const long columns, const long k, const int cores)
{
    const long contention = SWAP ? 0 : 1024 * VW / k; // in multiply-adds, for each column and term
    int best = 1;
    long least = LONG_MAX;
    for (int ways = 1; ways <= cores; ways++) {
        const long height = divide_up(rows, ways * VW) * VW, width = divide_up(columns, cores / ways * NR) * NR;
        const long arithmetic = height * width, packing = VW * (height + width);
        const long work = arithmetic + packing + (ways > 1 ? contention * width : 0);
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

// A band is the rows that go through k together, in one or more blocks. They use the same packed Y.
typedef struct { long band; int rows, columns, depth; } blocking;

// MC, NC and KC are the block of a large product. A thin one divides the same memory otherwise. `spare` is how many
// vectors of it are for accumulators${KEEPS_Y and "" or " and X"}.
static blocking blocking_for(const long rows, const long columns, const long k, const long spare)
{
    // Memory limits a product of few columns. If X lies along, tall and shallow blocks read it in long runs.
    enum { FEW = 64, SHALLOW = KC < 64 ? KC : 64 };
    const bool is_tall = ${X.along and "columns <= FEW && rows > 4 * FEW" or "false"};
@ if PACKY == 0 and PACKS_X then
    // Fewer rows leave room for more terms, and Y is then read in longer runs.
    const long deepest = max(MC / MR / divide_up(rows, MR), 1L) * KC;
@ else
    const long deepest = KC;
@ end
    const int depth = block_size(k, VW, is_tall ? SHALLOW : deepest), panel = panel_vectors(depth);

@ if KEEPS_Y then
    // One pass over k needs no accumulators, so its band has all the rows.
    const int width = block_size(columns, NR, NC), tallest = ROOM / panel * MR;
    const long held = min(spare / (width * MV) * MR, (long)(is_tall ? tallest : 2 * NC));
    const long band = depth >= k ? rows : block_size(rows, MR, held);
    return (blocking){band, block_size(band, MR, tallest), width, depth};
@ else
    // One pass over k needs no accumulators, so X is packed just once. The taller its block, the less often Y is.
    if (depth >= k) {
        const int height = block_size(rows, MR, max(ROOM / 2 / panel * MR, (int)MC));
        return (blocking){height, height, block_size(columns, NR, 1 << 20), depth};
    }
    const int tallest = is_tall ? ROOM * 3 / 4 / (panel + (columns + 2 * NR) * MV) * MR : 0;
    const int height = block_size(rows, MR, max(tallest, (int)MC));
    const int width = block_size(columns, NR, (spare - height / MR * panel) / (height / VW) - NR);
    return (blocking){height, height, width, depth};
@ end
}
