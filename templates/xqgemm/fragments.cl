@ -- How the forms for NVIDIA's tensor cores turn blocks into their first operand, and their sums into C. It takes how
@ -- many `copies` a work-item may have in flight. The macro `meet()` must wait for all the warps that multiply.
@ include("xqgemm/common.cl", { space = false })
@ include "common/inline.cl"
@ include("matrix/cp-async.cl", { instruction = instruction, capacity = copies })

// Each warp streams its own rows through its own ring of stages, a span of each row at a time. Blocks have odd sizes,
// so a span is copied as the aligned chunks of 16 bytes around it. The warps of a slice take every SLICES-th span.
enum { SPAN = ${SPAN}, SPAN_BYTES = ${SPAN_BYTES}, CHUNKS = ${CHUNKS}, PITCH = ${PITCH}, ALIGNMENT = ${ALIGNMENT} };
enum { ROWS = ${ROWS}, WARP_ROWS = ${WARP_ROWS}, WARPS = ROWS / WARP_ROWS, SLICES = ${SLICES}, STAGES = ${STAGES} };
enum { STAGE_CHUNKS = WARP_ROWS * PITCH, RING_CHUNKS = STAGES * STAGE_CHUNKS };

#define UNROLLED _Pragma("unroll")
#define LANE ((uint)get_local_id(0) % 32)

typedef struct { global const uchar *buffer; long offset, ld, m, k; } weights_t;

// A warp's rows. Places count bytes from `base`. Past the edge the last row is read again.
typedef struct {
    global const uchar *base;
    uint first, ld, last_row;
    int bytes; // of a row
} rows_t;

INLINE void find_rows(const weights_t *A, const long first_row, rows_t *rows)
{
    const long row = min(first_row, A->m - 1), first = A->offset + row * A->ld;
    rows->base = A->buffer + (first & ~15L);
    rows->first = first & 15;
    rows->ld = A->ld;
    rows->last_row = min(A->m - 1 - row, (long)WARP_ROWS);
    rows->bytes = (uint)A->k / ${BLOCK.elements} * ${BLOCK.bytes};
}

// A lane holds the instruction's rows i and i + 8. They stand for neighbouring rows, whose results it stores together.
static inline uint start_of(const rows_t *rows, const uint i, const uint span)
{
    return rows->first + min(i / 16 * 16 + i % 8 * 2 + i / 8 % 2, rows->last_row) * rows->ld + span * SPAN_BYTES;
}

// Weights are not needed again, so they are the first that the cache drops.
#define READ_ONCE(instruction) \
    "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0; " instruction ", policy; }"

INLINE void copy_once(copy_queue *queue, local uint4 *to, global const uchar *from)
{
@ if instruction.emulated then
    CP_ASYNC_UNCACHED(queue, to, from);
@ else
    __asm__ volatile(READ_ONCE("cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16")
                     :: "r"((uint)(size_t)to), "l"(from) : "memory");
@ end
}

// Starts to copy a span. What lies past the end of a row is not read, and becomes zeros.
INLINE void copy_span(copy_queue *queue, const rows_t *rows, const uint span, local uint4 *stage)
{
    const int left = rows->bytes - span * SPAN_BYTES;
@ for _, is_whole in ipairs { true, false } do
    ${is_whole and "if (left >= 16 * CHUNKS)" or "else"} {
        UNROLLED for (uint first = 0; first < WARP_ROWS * CHUNKS; first += 32) {
            const uint i = (first + LANE) / CHUNKS, chunk = (first + LANE) % CHUNKS;
            const uint start = start_of(rows, i, span), at = (start & ~15u) + 16 * chunk;
            if (first + 32 <= WARP_ROWS * CHUNKS || i < WARP_ROWS)
@   if is_whole then
                copy_once(queue, stage + i * PITCH + chunk, rows->base + at);
@   else
                CP_ASYNC(queue, stage + i * PITCH + chunk, rows->base + at, 16, clamp(left + (int)(start - at), 0, 16));
@   end
        }
    }
@ end
}

typedef local const uchar *block_t;

// The first block of row i of a span.
INLINE block_t staged_row(local const uint4 *stage, const rows_t *rows, const uint i, const uint span)
{
    return (block_t)(stage + i * PITCH) + (ALIGNMENT == 16 ? 0 : start_of(rows, i, span) % 16);
}

INLINE uint byte_at(block_t block, const uint at) { return block[at]; }

INLINE uint short_at(block_t block, const uint at)
{
    return ALIGNMENT >= 2 && at % 2 == 0 ? *(local const ushort *)(block + at) : block[at] | block[at + 1] << 8;
}

INLINE uint word_at(block_t block, const uint at)
{
    return ALIGNMENT >= 4 && at % 4 == 0 ? *(local const uint *)(block + at)
                                         : short_at(block, at) | short_at(block, at + 2) << 16;
}

// Of each 16 terms, the four lanes that share a row hold two of the first eight each, and the same two of the rest.
@ if BLOCK.bytewise then
// So a lane reads only those four bytes. They stand in for all the words, and the format's own text decodes them.
INLINE uint4 word4_at(block_t block, const uint at)
{
    return short_at(block + LANE % 4 * 2, at) | short_at(block + LANE % 4 * 2, at + 8) << 16;
}

static inline uint own_codes(const uint4 codes) { return codes.x; }
@ else
INLINE uint4 word4_at(block_t block, const uint at)
{
    return (uint4)(word_at(block, at), word_at(block, at + 4), word_at(block, at + 8), word_at(block, at + 12));
}

static inline uint own_codes(const uint4 codes)
{
    const uint2 words = (LANE & 2 ? codes.yw : codes.xz) >> LANE % 2 * 16;
    return (words.x & 0xffff) | words.y << 16;
}
@ end

INLINE uint8 word8_at(block_t block, const uint at) { return (uint8)(word4_at(block, at), word4_at(block, at + 16)); }

@ include "common/block-decoders.cl"

// Two numbers as a register holds them.
static inline uint pair_of(const float2 x)
{
@ if instruction.emulated then
    ushort2 pair;
    ${instruction.factor.narrow("pair", "x", 2)}
    return as_uint(pair);
@ else
    uint pair;
    __asm__("cvt.rn.${PTX_TYPE}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x.hi), "f"(x.lo));
    return pair;
@ end
}

@ local whole = 1 << precision.input.fraction_bits
@ if instruction.emulated or BLOCK.level or 1 << BLOCK.bits > whole or BLOCK.zero > whole then
// The weights of codes j and j + 1, which are in group g.
INLINE uint weights_of(block_t block, const uint g, const uint codes, const int j)
{
    const float2 levels = {levels_of(codes, j).s0, levels_of(codes, j + 1).s0};
    return pair_of(levels * scale_of(block, g) - offset_of(block, g));
}
@ else
@   -- A scale that is stored in the type of the activations needs no conversion.
@   local stored = false
@   for _, field in ipairs(BLOCK.fields) do
@     local is_scale = BLOCK.scale == ("return %s;"):format(field.name)
@     if is_scale and field.word.name == precision.input.format then stored = field end
@   end
INLINE uint scale_pair(block_t block, const uint g)
{
@   if stored then
    uint pair;
    __asm__("mov.b32 %0, {%1, %1};" : "=r"(pair) : "h"((ushort)short_at(block, ${stored.offset})));
    return pair;
@   else
    return pair_of(scale_of(block, g));
@   end
}

static inline uint pair_mul_add(uint a, const uint b, const uint c)
{
    __asm__("fma.rn.${PTX_TYPE}x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

// The weights of codes j and j + 1, which are in group g. As the low byte of ${whole}, a code adds itself to that.
INLINE uint weights_of(block_t block, const uint g, uint codes, const int j)
{
    __asm__("prmt.b32 %0, ${PTX_TYPE == "f16" and "0x64" or "0x43"}, %0, %1;" : "+r"(codes) : "r"(0x0504 + 0x101 * j));
    const uint levels = pair_mul_add(codes, pair_of(1.0f), pair_of(-${whole + BLOCK.zero}.0f));
    return pair_mul_add(levels, scale_pair(block, g), pair_of(-offset_of(block, g)));
}
@ end

// Decodes 64 terms of a lane's two rows, from `first` on. Each 16 fill the four registers of an instruction.
INLINE void decode_terms(const block_t rows[2], const uint first, uint a[16])
{
    UNROLLED for (uint i = 0; i < 64; i += 16)
        UNROLLED for (uint r = 0; r < 2; r++) {
            block_t block = rows[r] + (first + i) / BLOCK_ELEMENTS * BLOCK_BYTES;
            const uint at = (first + i) % BLOCK_ELEMENTS;
            const uint8 run = codes_of(block, at / 32 * 32);
            const uint codes = own_codes(at % 32 ? run.hi : run.lo);
            a[i / 4 + r] = weights_of(block, at / GROUP_ELEMENTS, codes, 0);
            a[i / 4 + r + 2] = weights_of(block, at / GROUP_ELEMENTS, codes, 2);
        }
}

// Adds the sums of the other slices to the first one's. They are handed on in `room`.
INLINE void add_slices(float *sums, const int count, local void *room, const uint warp, const uint slice)
{
@ if SLICES > 1 then
    local float *partial = (local float *)room + warp * 32 * count + LANE;
    meet();
    if (slice > 0)
        UNROLLED for (int i = 0; i < count; i++)
            partial[32 * ((slice - 1) * WARPS * count + i)] = sums[i];
    meet();
    if (slice == 0)
        for (int other = 1; other < SLICES; other++)
            UNROLLED for (int i = 0; i < count; i++)
                sums[i] += partial[32 * ((other - 1) * WARPS * count + i)];
@ end
}

// A lane's columns j of a band of C, whose upper sums are at i.
enum { BAND = ${math.min(NWG, 32)} };
#define FOR_BAND(j, i) UNROLLED for (int j = 0, i = 0; j < BAND; i += j % 2 ? 3 : 1, j += j % 2 ? 7 : 1)

// Writes a lane's sums in a band. From `c` on, C has `down` of its two rows and `across` columns.
INLINE void write_band(float *sums, global output_t *c, const long ldc, const int down, const int across,
                       const float alpha, const float beta)
{
    FOR_BAND(j, i)
        sums[i] *= alpha, sums[i + 2] *= alpha;
    if (beta != 0)
        FOR_BAND(j, i)
            UNROLLED for (int r = 0; r < 2; r++)
                if (j < across && r < down)
                    sums[i + 2 * r] = mul_add(beta, load_output(c + j * ldc + r), sums[i + 2 * r]);
    const bool stores_pairs = down == 2 && ((size_t)c | 2 * ldc) % 4 == 0;
    if (stores_pairs)
        FOR_BAND(j, i)
            if (j < across)
                *(global uint *)(c + j * ldc) = pair_of((float2)(sums[i], sums[i + 2]));
    _Pragma("unroll 1") for (int r = 0; r < down && !stores_pairs; r++)
        FOR_BAND(j, i)
            if (j < across)
                store(r ? sums[i + 2] : sums[i], c + j * ldc + r);
}

// Writes a warp's sums of 16 rows. From `c` on, C has so many `rows` and `columns`.
INLINE void write_sums(float *sums, global output_t *c, const long ldc, const long rows, const long columns,
                       const float alpha, const float beta)
{
    const int row = LANE / 4 * 2, column = LANE % 4 * 2;
    const int down = clamp(rows - row, 0L, 2L), across = min(columns, ${NWG}L) - column;
    c += column * ldc + row;
    UNROLLED for (int j = 0; j < ${NWG}; j += BAND, c += BAND * ldc)
        write_band(sums + j / 2, c, ldc, down, across - j, alpha, beta);
}
