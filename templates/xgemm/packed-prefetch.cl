// While it multiplies, the micro-kernel prefetches what will be packed next. That is divided into tracks, which run
// along k, and one cache line of a track is fetched in every KWI steps. If the operand's rows are contiguous, a track
// is one row. If its columns are, a track covers LINE rows, and takes every KWI-th of their cache lines. It
// starts at the last of those rows, because where they straddle two lines, the rows before them have fetched the first.
typedef struct { const global input_t *first; long ld; } track;
@ ---@param rows integer that a row of tiles fetches
@ ---@param tiles integer in that row
@ local function fetcher(name, operand, rows, tiles)
@   local tracks, each = operand.along and KWI * -(-rows * precision.input.bytes // 64) or rows, 1
@   while each * tiles < tracks do each = 2 * each end

static inline long start_of_${name}(const uint t, const long ld) { return ${operand.along and (rows - 1) % (64 // precision.input.bytes) .. " + t / KWI * LINE + t % KWI * ld" or "t * ld"}; }

// The first track of the top tile, which is `tile` places across. A tile that has none stays at one place.
static inline track tracks_of_${name}(const global input_t *block, const long ld, const int tile)
{
    return tile * ${each} < ${tracks} ? (track){block + start_of_${name}(tile * ${each}, ld), ld} : (track){block, 0};
}

static inline void fetch_${name}(const track next, const long l)
{
    #pragma unroll
    for (int t = 0; t < ${each}; t++)
        FETCH(next.first + start_of_${name}(t, next.ld) + l${operand.along and " * next.ld" or ""});
}

// The tracks of a tile that is further down.
static inline void move_${name}(track *next, const int tiles)
{
    next->first += tiles * ${rows} * ${operand.along and "(next->ld != 0)" or "next->ld"};
}
@ end
@ local y_rows = Y.along and 64 // precision.input.bytes or -(-strip * MV * VW // MC)
@ fetcher("x", X, MV * VW, -(-NC // NR))
@ fetcher("y", Y, y_rows, strip // NR)

enum { Y_TILES = ${-(-strip // y_rows)} }; // that many down from the top fetch a whole strip
