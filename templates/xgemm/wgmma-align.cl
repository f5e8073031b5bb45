@ -- The aligned copies of operands that the TMA cannot reach. They are made in pieces; see wgmma-counters.cl.
// An operand as it is stored, and the copy of it, whose leading dimension is 0 if there is none.
typedef struct {
    global const input_t *start;
    long ld, stride;
    uint rows, columns;
    global input_t *copy;
    long copy_ld;
} operand;

INLINE long copy_stride(const operand *x) { return x->copy_ld * x->columns; }

// What the TMA reads.
INLINE global const input_t *start_of(const operand *x) { return x->copy_ld ? x->copy : x->start; }

INLINE long2 steps_of(const operand *x)
{
    return x->copy_ld ? (long2)(x->copy_ld, copy_stride(x)) : (long2)(x->ld, x->stride);
}

// A lane copies runs of 16 bytes. A warp's patch has up to 32 of those down a column, or as many columns side by side
// as that leaves room for, and each lane takes its run in several columns.
enum { RUN = 16 / sizeof(input_t), PATCH_RUNS = ${NWG == 64 and 4 or 6} };

INLINE uint lane_bits_down(const operand *x) { return min(32 - clz((x->rows - 1) / RUN), 5u); }
INLINE uint patches_down(const operand *x) { return (x->rows - 1) / (32 * RUN) + 1; }
INLINE uint patches_across(const operand *x) { return ((x->columns - 1) >> (5 - lane_bits_down(x))) / PATCH_RUNS + 1; }
INLINE uint patches(const operand *x) { return x->copy_ld ? patches_down(x) * patches_across(x) : 0; }

// The 16 bytes that start so far into two aligned runs.
INLINE uint4 shifted(const uint4 low, const uint4 high, const uint bytes)
{
    uint8 words = (uint8)(low, high);
    words = bytes & 8 ? words.s23456767 : words;
    words = bytes & 4 ? words.s12345677 : words;
    return convert_uint4(upsample(words.s1234, words.s0123) >> (8 * bytes % 32));
}

// It reads only aligned runs that hold some of the operand. Lanes past the edges copy the last run again.
INLINE void copy_patch(const operand x, const uint index)
{
    const uint bits = lane_bits_down(&x), line = index / patches_down(&x);
    const uint matrix = line < patches_across(&x) ? 0 : line / patches_across(&x);
    const uint left = (line - matrix * patches_across(&x)) * (32 * PATCH_RUNS >> bits) + (lane_index() >> bits);
    const uint run = (index - line * patches_down(&x)) * 32 + (lane_index() & ((1 << bits) - 1));
    const uint row = min(run, (x.rows - 1) / RUN) * RUN, bytes = min(x.rows - row, (uint)RUN) * sizeof(input_t);
    uint4 low[PATCH_RUNS], high[PATCH_RUNS];
    uint columns[PATCH_RUNS], skipped[PATCH_RUNS];
    UNROLLED for (int i = 0; i < PATCH_RUNS; i++) {
        columns[i] = min(left + (32 * i >> bits), x.columns - 1);
        global const uchar *from = (global const uchar *)(x.start + matrix * x.stride + row + columns[i] * x.ld);
        skipped[i] = (size_t)from % 16;
        low[i] = *(global const uint4 *)(from - skipped[i]);
        high[i] = skipped[i] + bytes > 16 ? *(global const uint4 *)(from - skipped[i] + 16) : 0;
    }
    UNROLLED for (int i = 0; i < PATCH_RUNS; i++)
        *(global uint4 *)(x.copy + matrix * copy_stride(&x) + row + columns[i] * x.copy_ld) =
            shifted(low[i], high[i], skipped[i]);
}

// The patches of A and then of B are dealt out to the pieces.
INLINE void copy_piece(const operand a, const operand b, const uint batch, const uint piece, const uint pieces)
{
    const uint in_a = patches(&a) * batch, in_all = in_a + patches(&b) * batch;
    #pragma unroll 1
    for (uint index = warp_index() * pieces + piece; index < in_all; index += ${ITEMS // 32} * pieces)
        copy_patch(index < in_a ? a : b, index < in_a ? index : index - in_a);
}
