@ -- How a warp takes its sums through the output function.
@ local PAIRS = { half = "f16x2", bfloat16 = "bf16x2" } -- that one instruction rounds
@ local PACKED = precision.accumulator.word == "float" and PAIRS[precision.output.format]
// A warp has a strip of 16 columns of the tile, which passes through buffers in local memory a chunk of rows at a time.
// The TMA stores the chunks where it can, and the warp then goes on to its next tile while they are stored.
enum {
    CHUNK_BYTES = ${CHUNK_BYTES}, CHUNK_ROWS = CHUNK_BYTES / sizeof(output_t), // of a column
    CHUNKS = MWG / CHUNK_ROWS, CHUNK_SUMS = REGISTERS / CHUNKS,
    BUFFERS = ${BUFFERS}, BUFFER_BYTES = 16 * CHUNK_BYTES
};
typedef ${precision.output.word}2 output_pair;

typedef struct {
    local uchar *buffers;
    global const uchar *map;
    ulong policy; // of the cache, for what is stored
} staging;

typedef struct {
    output out;
    int rows, columns; // that C has, from the strip's first element on
    bool by_tma;
} strip;

// All of C, and what else the output function takes.
typedef struct {
    global output_t *start;
    long ld, stride;
    number beta, alpha;
    extra_arguments extra;
} target;

INLINE bool has_map(const target *c)
{
    const long step_bytes = (c->ld | c->stride) * sizeof(output_t);
    return is_aligned(c->start, step_bytes, 16) && (c->ld | c->stride) < (1l << 40) / (long)sizeof(output_t);
}

// The TMA gets a strip only if all of it is kept, and its columns end on multiples of 16 bytes.
INLINE strip strip_at(const target *c, const int row, const int column, const int matrix, const int m, const int n)
{
    const long offset = offset_of_c(&c->extra, matrix);
    const int rows = min(m - row, (int)MWG), columns = min(n - column, 16);
    const bool by_tma = has_map(c) && offset == 0 && rows * sizeof(output_t) % 16 == 0
                     && kept_corners(&c->extra, row, column, rows, max(columns, 1)) == 4;
    global output_t *first = c->start + matrix * c->stride + offset + column * c->ld + row;
    return (strip){{first, c->ld, row, column, matrix, c->beta, c->alpha, c->extra}, rows, columns, by_tma};
}

// Where a lane's sum lies in its chunk.
INLINE int row_of(const int i) { return i / 4 * 8 + i % 2 + lane_index() % 4 * 2; }
INLINE int column_of(const int i) { return i / 2 % 2 * 8 + lane_index() / 4; }

INLINE local uchar *buffer_of(const staging *s, const int chunk) { return s->buffers + chunk % BUFFERS * BUFFER_BYTES; }

// An element of a chunk, swizzled as the TMA has it.
INLINE local output_t *staged(const staging *s, const int chunk, const uint row, const uint column)
{
    const uint swizzle = column * CHUNK_BYTES / 8 & (CHUNK_BYTES - 16);
    return (local output_t *)(buffer_of(s, chunk) + column * CHUNK_BYTES + (row * (uint)sizeof(output_t) ^ swizzle));
}

// A lane's sums lie in pairs. These move four of them, from sum i on, between its registers and a buffer.
@ if precision.output.bytes == 2 then
INLINE uint run_of(const staging *s, const int chunk, const int i)
{
    return address(staged(s, chunk, 2 * i + lane_index() / 16 * 8, lane_index() % 16));
}

INLINE void get_pairs(output_pair pairs[4], const staging *s, const int chunk, const int i)
{
    uint words[4];
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(run_of(s, chunk, i))
                     : "memory");
    UNROLLED for (int j = 0; j < 4; j++)
        pairs[j] = as_${precision.output.word}2(words[j]);
}

INLINE void put_pairs(const output_pair pairs[4], const staging *s, const int chunk, const int i)
{
    __asm__ volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};"
                     :: "r"(as_uint(pairs[0])), "r"(as_uint(pairs[1])), "r"(as_uint(pairs[2])), "r"(as_uint(pairs[3])),
                        "r"(run_of(s, chunk, i)) : "memory");
}
@ else
INLINE void get_pairs(output_pair pairs[4], const staging *s, const int chunk, const int i)
{
    UNROLLED for (int j = 0; j < 4; j++)
        pairs[j] = *(local const output_pair *)staged(s, chunk, row_of(i + 2 * j), column_of(i + 2 * j));
}

INLINE void put_pairs(const output_pair pairs[4], const staging *s, const int chunk, const int i)
{
    UNROLLED for (int j = 0; j < 4; j++)
        *(local output_pair *)staged(s, chunk, row_of(i + 2 * j), column_of(i + 2 * j)) = pairs[j];
}
@ end

INLINE number2 widen_pair(const output_pair pair) { return load_private_output2((const output_t *)&pair); }

INLINE output_pair narrow_pair(const number low, const number high)
{
@ if PACKED then
    uint pair;
    __asm__("cvt.rn.${PACKED}.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return as_ushort2(pair);
@ else
    output_pair pair;
    store_private_output2((number2)(low, high), (output_t *)&pair);
    return pair;
@ end
}

INLINE int3 corner_of(const strip *c, const int chunk)
{
    return (int3)((int)c->out.row + chunk * CHUNK_ROWS, (int)c->out.column, (int)c->out.matrix);
}

// A C that is too large for the cache would push all of itself out before its next update, so half of it is given up.
// What is read takes room in both halves of the cache.
INLINE ulong policy_for(const target *c, const uint tiles)
{
    enum { CACHED_TILES = (24 << 20) / (MWG * NWG * sizeof(output_t)) };
    ulong policy;
    __asm__ volatile("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, %1;"
                     : "=l"(policy) : "f"(is_zero(c->beta) || tiles <= CACHED_TILES ? 1.0f : 0.5f));
    return policy;
}

INLINE void store_box(const staging *s, const int chunk, const int3 at)
{
    __asm__ volatile("cp.async.bulk.tensor.3d.global.shared::cta.tile.bulk_group.L2::cache_hint "
                     "[%1, {%2, %3, %4}], [%0], %5;\n"
                     "cp.async.bulk.commit_group;"
                     :: "r"(address(buffer_of(s, chunk))), "l"(s->map), "r"(at.x), "r"(at.y), "r"(at.z), "l"(s->policy)
                     : "memory");
}

// The warp waits until the TMA has read all the boxes that it stored, but for the latest few.
#define AWAIT_STORES(latest) \
    __asm__ volatile("cp.async.bulk.wait_group.read " #latest ";\nbar.warp.sync -1;" ::: "memory")

// Where the TMA cannot copy a chunk, the lanes do so, along its columns.
enum { PASSES = CHUNK_ROWS / 32 };

INLINE bool is_written(const strip *c, const int chunk, const int row, const int column)
{
    return (row < c->rows - chunk * CHUNK_ROWS & column < c->columns)
        && is_kept(&c->out, chunk * CHUNK_ROWS + row, column);
}

INLINE void load_by_lanes(const staging *s, const strip *c, const int chunk)
{
    global const output_t *from = c->out.first + chunk * CHUNK_ROWS + lane_index();
    output_t held[16][PASSES];
    UNROLLED for (int j = 0; j < 16; j++, from += c->out.ld)
        UNROLLED for (int i = 0; i < PASSES; i++)
            held[j][i] = is_written(c, chunk, 32 * i + lane_index(), j) ? from[32 * i] : 0;
    UNROLLED for (int j = 0; j < 16; j++)
        UNROLLED for (int i = 0; i < PASSES; i++)
            *staged(s, chunk, 32 * i + lane_index(), j) = held[j][i];
}

INLINE void store_by_lanes(const staging *s, const strip *c, const int chunk)
{
    global output_t *to = c->out.first + chunk * CHUNK_ROWS + lane_index();
    #pragma unroll 1
    for (int first = 0; first < 16; first += 8) {
        output_t held[8][PASSES];
        UNROLLED for (int j = 0; j < 8; j++)
            UNROLLED for (int i = 0; i < PASSES; i++)
                held[j][i] = staged(s, chunk, 32 * i + lane_index(), j)[first * CHUNK_ROWS];
        UNROLLED for (int j = 0; j < 8; j++, to += c->out.ld)
            UNROLLED for (int i = 0; i < PASSES; i++)
                if (is_written(c, chunk, 32 * i + lane_index(), first + j))
                    to[32 * i] = held[j][i];
    }
}

// A fence would wait for the lanes' earlier stores, so only the TMA's chunks get one.
INLINE void store_chunk(const staging *s, const strip *c, const int chunk)
{
    if (c->by_tma) {
        fence_async();
        if (is_leader())
            store_box(s, chunk, corner_of(c, chunk));
    } else {
        sync_warp();
        store_by_lanes(s, c, chunk);
    }
}

// Starts to copy chunks whose columns are aligned, in runs of 16 bytes. Columns that start on odd multiples of that
// come faster through the first-level cache, unless local memory has taken nearly all of its room.
INLINE void load_by_runs(const staging *s, const strip *c, const int first)
{
    enum { RUNS = CHUNK_BYTES / 16, ABREAST = 32 / RUNS };
    const int row = lane_index() % RUNS * (CHUNK_ROWS / RUNS), left = lane_index() / RUNS;
    global const output_t *from = c->out.first + left * c->out.ld + row + first * CHUNK_ROWS;
    UNROLLED for (int j = 0; j < 16; j += ABREAST, from += ABREAST * c->out.ld)
        UNROLLED for (int i = 0; i < BUFFERS; i++)
            if ((first + i) * CHUNK_ROWS + row < c->rows && left + j < c->columns)
                __asm__ volatile("cp.async.${LOCAL_BYTES > 200 << 10 and "cg" or "ca"}.shared.global [%0], [%1], 16;"
                                 :: "r"(address(staged(s, i, row, left + j))), "l"(from + i * CHUNK_ROWS) : "memory");
}

// Starts to fill the buffers with what C holds, from a chunk on.
INLINE void load_old(const staging *s, const strip *c, const int first)
{
    AWAIT_STORES(0);
    if (c->by_tma) {
        load_by_runs(s, c, first);
    } else {
        #pragma unroll 1
        for (int chunk = first; chunk < min(first + BUFFERS, (int)CHUNKS); chunk++)
            load_by_lanes(s, c, chunk);
    }
}

INLINE void add_old(number *sums, const staging *s, const strip *c, const int chunk)
{
    if (chunk % BUFFERS == 0 && chunk > 0)
        load_old(s, c, chunk);
    if (chunk % BUFFERS == 0)
        __asm__ volatile("cp.async.wait_all;\nbar.warp.sync -1;" ::: "memory");
    output_pair pairs[CHUNK_SUMS / 2];
    UNROLLED for (int i = 0; i < CHUNK_SUMS; i += 8)
        get_pairs(pairs + i / 2, s, chunk, i);
    UNROLLED for (int i = 0; i < CHUNK_SUMS; i += 2) {
        const number2 old = widen_pair(pairs[i / 2]);
        sums[i] = plus_beta_times(&c->out, sums[i], old.s0);
        sums[i + 1] = plus_beta_times(&c->out, sums[i + 1], old.s1);
    }
}

// A sum that lies outside C is finished as if it were the nearest one inside, which takes no branches.
#define EACH(statements) \
    UNROLLED for (int i = 0; i < CHUNK_SUMS; i++) { \
        const long row = c->out.row + min(chunk * CHUNK_ROWS + row_of(i), c->rows - 1); \
        const long column = c->out.column + min(column_of(i), c->columns - 1); \
        number sum = sums[i]; \
        if (keeps(extra, row, column)) { statements; } \
        sums[i] = sum; \
    }

INLINE void finish_chunk(number *sums, const strip *c, const int chunk)
{
    const extra_arguments *extra = &c->out.extra;
    const long matrix = c->out.matrix;
    ${extension.hook("finish_block", "EACH(sum = finish(extra, sum, row, column, matrix))", { W = "" })}
}

// If beta is not zero, load_old has been called for the first chunk.
INLINE void write_strip(number d[REGISTERS], const staging *s, const strip *c)
{
    const bool reads_old = !is_zero(beta_for(&c->out));
    if (!c->by_tma)
        AWAIT_STORES(0);
@ -- Unrolled for all chunks, an extension's code would outgrow the instruction cache.
    #pragma unroll${extension.overrides "finish" and " 1" or ""}
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        number sums[CHUNK_SUMS];
        UNROLLED for (int i = 0; i < CHUNK_SUMS; i++)
            sums[i] = times_alpha(&c->out, d[i]);
        UNROLLED for (int i = CHUNK_SUMS; i < REGISTERS; i++)
            d[i - CHUNK_SUMS] = d[i];
        if (reads_old)
            add_old(sums, s, c, chunk);
        finish_chunk(sums, c, chunk);
        // The buffers are used in turn, except that a strip starts with the first.
        if (CHUNKS % BUFFERS != 0 && chunk == 0)
            AWAIT_STORES(0);
        else
            AWAIT_STORES(${BUFFERS - 1});
        output_pair pairs[CHUNK_SUMS / 2];
        UNROLLED for (int i = 0; i < CHUNK_SUMS; i += 2)
            pairs[i / 2] = narrow_pair(sums[i], sums[i + 1]);
        UNROLLED for (int i = 0; i < CHUNK_SUMS; i += 8)
            put_pairs(pairs + i / 2, s, chunk, i);
        store_chunk(s, c, chunk);
    }
}
