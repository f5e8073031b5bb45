@ -- The softmax of the forms for tensor cores, on fragments of 16 rows. It takes whether they are `emulated`.
// A work-item has two rows of a product, which it shares with the other three lanes of its quad. Its element
// 4 * j + 2 * h + i is 8 * h rows and 8 * j + i columns from its first.
#define FOR(i, count) ${emulated and "MATRIX_UNROLLED" or "UNROLLED"} for (int i = 0; i < (count); i++)

// The softmax of those rows, over the keys so far.
typedef struct {
@ if emulated then
    matrix_unit unit;
@ end
    float scale, largest[2], total[2], kept[2]; // the total is of this lane's keys alone
    bool has_mask, scales_first;
    int in_runs; // the keys below which the mask may be read in runs of four
    int seen[2]; // counted from this lane's first key, as the mask is
    global const output_t *mask[2];
} softmax;

@ local is_half = FACTOR == "f16"
@ if emulated then
INLINE float from_lane(const softmax *s, const float x, const int flipped)
{
    s->unit[get_local_id(0) % 32] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    const float other = s->unit[get_local_id(0) % 32 ^ flipped];
    barrier(CLK_LOCAL_MEM_FENCE);
    return other;
}

INLINE bool in_any_lane(const bool condition) { return true; } // it only ever saves work

INLINE uint pack_pair(const float low, const float high)
{
@   if is_half then
    uint pair;
    vstore_half2((float2)(low, high), 0, (half *)&pair);
    return pair;
@   else
    const uint2 bits = as_uint2((float2)(low, high));
    return as_uint(convert_ushort2((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
@   end
}

INLINE float fast_exp2(const float x) { return exp2(x); }
@ else
// The x of the lane whose number differs in the bits of `flipped`.
INLINE float from_lane(const softmax *s, float x, const int flipped)
{
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(x) : "r"(flipped));
    return x;
}

INLINE bool in_any_lane(const bool condition)
{
    uint any;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, -1; selp.u32 %0, 1, 0, p; }"
                     : "=r"(any) : "r"((uint)condition));
    return any;
}

INLINE uint pack_pair(const float low, const float high)
{
    uint pair;
    __asm__("cvt.rn.${FACTOR}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

INLINE float fast_exp2(float x)
{
    __asm__ volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
@ end

// Scores are scaled only as they go into the exponential, unless a mask or the scale's sign forbids that.
#define START_SOFTMAX(s, first_mask, own_row) do { \
    (s).scale = from_scalar(scale), (s).has_mask = has_mask, (s).in_runs = has_mask && mask_in_runs ? keys : 0; \
    (s).scales_first = has_mask || !((s).scale >= FLT_MIN); \
    FOR(h, 2) { \
        (s).largest[h] = -FLT_MAX, (s).total[h] = 0; \
        (s).seen[h] = SEEN_BY(own_row + 8 * h) - get_local_id(0) % 4 * 2; \
        (s).mask[h] = first_mask + MASK_OFFSET(own_row + 8 * h) + get_local_id(0) % 4 * 2; \
    } \
} while (0)

INLINE float scale_to_come(const softmax *s) { return s->scales_first ? 1 : s->scale; }

INLINE float2 unpack_pair(const uint pair)
{
    return ${is_half and "vload_half2(0, (const half *)&pair)" or "as_float2((uint2)(pair << 16, pair & 0xffff0000))"};
}

// In global memory neighbouring lanes trade their pairs for runs of four, so that they move whole sectors of the cache.
// Of each 16 columns, a lane has the run that starts here.
INLINE int own_run(void) { return get_local_id(0) % 2 * 8 + get_local_id(0) / 2 % 2 * 4; }

INLINE uint2 trade(const softmax *s, const uint2 pairs)
{
    const bool is_odd = get_local_id(0) % 2;
    const uint other = as_uint(from_lane(s, as_float(is_odd ? pairs.s0 : pairs.s1), 1));
    return is_odd ? (uint2)(other, pairs.s1) : (uint2)(pairs.s0, other);
}

INLINE void add_runs_of_mask(float *row, const softmax *s, global const output_t *mask)
{
    global const uint2 *runs = (global const uint2 *)(mask - get_local_id(0) % 4 * 2 + own_run());
    uint2 read[KB / 16];
    FOR(j, KB / 16)
        read[j] = runs[4 * j];
    FOR(j, KB / 16) {
        const uint2 pairs = trade(s, read[j]);
        FOR(n, 2) {
            const float2 added = unpack_pair(n ? pairs.s1 : pairs.s0);
            float *own = row + 8 * j + 4 * n;
            own[0] = fma(own[0], s->scale, added.s0), own[1] = fma(own[1], s->scale, added.s1);
        }
    }
}

// Applies the mask to a block's scores, and hides the keys that a row does not see.
INLINE void hide_keys(float scores[KB / 2], const softmax *s, const int first_key)
{
    const bool is_at_edge = s->seen[0] - first_key <= KB - 7;
    if (!in_any_lane(is_at_edge | s->scales_first)) // most blocks take just this one branch
        return;
    if (first_key + KB <= s->in_runs) {
        FOR(h, 2)
            if (in_any_lane(first_key < s->seen[h])) // the branch also keeps both rows from taking registers at once
                add_runs_of_mask(scores + 2 * h, s, s->mask[h] + first_key);
    } else if (s->scales_first) {
        FOR(e, KB / 2)
            scores[e] *= s->scale;
        FOR(h, 2)
            if (s->has_mask && first_key < s->seen[h])
                FOR(j, KB / 8) FOR(i, 2)
                    scores[4 * j + 2 * h + i] +=
                        8 * j + i < s->seen[h] - first_key ? load_output(s->mask[h] + first_key + 8 * j + i) : 0;
    }
    if (is_at_edge)
        FOR(h, 2) FOR(j, KB / 8) FOR(i, 2)
            if (8 * j + i >= s->seen[h] - first_key)
                scores[4 * j + 2 * h + i] = -INFINITY;
}

// Turns a block's scores into weights, and notes what share of the earlier sums is kept. A score takes the place of
// the largest only if its weight would be above 64, so the sums seldom have to be rescaled.
INLINE void weigh(float scores[KB / 2], softmax *s)
{
    const float to_exponent = scale_to_come(s) * M_LOG2E_F;
    float best[2];
    FOR(h, 2) {
        float bests[2] = {scores[2 * h], scores[2 * h + 1]};
        FOR(j, KB / 8 - 1) FOR(i, 2)
            bests[i] = fmax(bests[i], scores[4 * j + 4 + 2 * h + i]);
        best[h] = fmax(bests[0], bests[1]);
    }
    FOR(bit, 2) FOR(h, 2)
        best[h] = fmax(best[h], from_lane(s, best[h], 1 << bit));
    FOR(h, 2) {
        const float largest = (best[h] - s->largest[h]) * to_exponent > 6 ? best[h] : s->largest[h];
        s->kept[h] = fast_exp2((s->largest[h] - largest) * to_exponent);
        s->largest[h] = largest;
        s->total[h] *= s->kept[h];
        // The rounding error of a huge offset would overflow the weights. A power of two makes none, and beside so
        // large a score any smaller one has next to no weight either way.
        const bool is_huge = fabs(largest * to_exponent) >= 0x1p28f;
        const float factor = is_huge ? as_float(as_uint(to_exponent) & 0x7f800000) : to_exponent;
        const float offset = fmin(-largest * factor, FLT_MAX);
        FOR(j, KB / 8) FOR(i, 2)
            scores[4 * j + 2 * h + i] = fma(scores[4 * j + 2 * h + i], factor, offset);
    }
    FOR(e, KB / 2)
        s->total[e / 2 % 2] += scores[e] = fast_exp2(scores[e]);
}

INLINE void rescale(float sums[D / 2], const softmax *s)
{
    if (in_any_lane(s->kept[0] != 1 || s->kept[1] != 1))
        FOR(e, D / 2)
            sums[e] *= s->kept[e / 2 % 2];
}

// The weights of 16 keys come out of one product laid out as the next takes them.
INLINE void pack_weights(uint weights[4], const float scores[8])
{
    FOR(r, 4)
        weights[r] = pack_pair(scores[2 * r], scores[2 * r + 1]);
}

INLINE float total_of_row(const softmax *s, const int h)
{
    float total = s->total[h];
    FOR(bit, 2)
        total += from_lane(s, total, 1 << bit);
    return total;
}

INLINE void write_row(const float sums[D / 2], const softmax *s, const int h, global output_t *o, const int length)
{
    const float total = total_of_row(s, h), reciprocal = total == 0 ? 0 : native_recip(total);
    uint2 runs[D / 16];
    FOR(j, D / 16) {
        const float *own = sums + 8 * j + 2 * h;
        runs[j] = trade(s, (uint2)(pack_pair(own[0] * reciprocal, own[1] * reciprocal),
                                   pack_pair(own[4] * reciprocal, own[5] * reciprocal)));
    }
    global uint2 *to = (global uint2 *)(o + own_run());
    if (length == D) {
        FOR(j, D / 16)
            to[4 * j] = runs[j];
    } else {
        FOR(j, D / 16)
            if (16 * j + own_run() < length)
                to[4 * j] = runs[j];
    }
}

INLINE void write_record(const float sums[D / 2], const softmax *s, const int h, global float *record, const int length)
{
    const int first = get_local_id(0) % 4 * 2;
    const float total = total_of_row(s, h);
    FOR(j, D / 8)
        if (8 * j < length)
            *(global float2 *)(record + first + 8 * j) = (float2)(sums[4 * j + 2 * h], sums[4 * j + 2 * h + 1]);
    if (first == 0 && length > 0)
        *(global float2 *)(record + length) = (float2)(s->largest[h] * scale_to_come(s), total);
}

// The keys of one slice of those below `end`, in whole blocks. It may be empty.
INLINE int2 slice_of(const int end, const uint slice, const uint slices)
{
    if (slices == 1)
        return (int2)(0, end);
    const int share = ((end + KB - 1) / KB + slices - 1) / slices * KB;
    return (int2)(slice * share, min((int)(slice + 1) * share, end));
}
