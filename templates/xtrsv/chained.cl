@ local banded = launches "xtbsv"
// The whole of trsv in one launch. A work-group takes a block of equations, eliminates the earlier blocks' unknowns as
// their groups post them, and then solves for its own. Each row is shared by the work-items of several k-slices.
${helpers}

enum { BLOCK = ${TRSV_BLOCK_SIZE}, PITCH = ${PITCH}, SLICES = ${LAYERS}, SLAB = ${SLAB}, SHARE = ${SHARE} };

@ if banded then include("xtrsv/band.cl", { widths = {} }) else include("common/triangle.cl") end

@ include("common/reciprocal.cl")

// A posted unknown is its own flag, so it needs no fence: each of its parts is one word, which is EMPTY until then.
typedef ${WORD} word;
enum { PARTS = ${precision.parts} };
typedef union { number value; word words[PARTS]; } message;
#define EMPTY (~(word)0) // a NaN, as is the word below it

// On NVIDIA's GPUs a volatile word is atomic, and many groups can read one at once.
#ifdef __NV_CL_C_VERSION
static inline word read_word(volatile global word *p) { return *p; }
static inline void write_word(const word value, volatile global word *p) { *p = value; }
#else
#pragma OPENCL EXTENSION ${ATOMICS} : enable
static inline word read_word(volatile global word *p) { return atom_add(p, (word)0); }
static inline void write_word(const word value, volatile global word *p) { atom_xchg(p, value); }
#endif

static inline void post(const number unknown, global number *to)
{
    const message sent = {unknown};
    #pragma unroll
    for (int part = 0; part < PARTS; part++)
        write_word(min(sent.words[part], EMPTY - 1), (global word *)to + part);
}

static inline number wait_for(global number *from)
{
    message received;
    bool is_whole;
    do {
        is_whole = true;
        #pragma unroll
        for (int part = 0; part < PARTS; part++) {
            received.words[part] = read_word((global word *)from + part);
            is_whole &= received.words[part] != EMPTY;
        }
    } while (!is_whole);
    return received.value;
}

${kernel "clear"}
{
    const long i = get_global_id(0);
    if (i == 0)
        *tickets = 0;
    for (int part = 0; i < n && part < PARTS; part++)
        ((global word *)(posted + i))[part] = EMPTY;
}

// A work-item's elements of a row: that in column j, and every SLICES-th after it.
static inline void fetch(number *share, const lower_triangle *L, const int i, const int j)
{
    #pragma unroll
    for (int e = 0; e < SHARE; e++)
        share[e] = entry(L, i, j + e * SLICES);
}

// Solves the slab that starts at `left`, and takes it out of this row. Every lane does the solving for itself, which
// is quicker than a barrier for each unknown. For a row in the slab, `rest` becomes its unknown.
INLINE void solve_slab(local number (*square)[PITCH], const local reciprocal *diagonal, const local number *rests,
                       const int left, const int row, number *rest)
{
    number known[SLAB];
    #pragma unroll
    for (int j = 0; j < SLAB; j++)
        known[j] = rests[left + j];
    #pragma unroll
    for (int j = 0; j < SLAB; j++) {
        const local number *column = square[left + j];
        known[j] = divided(known[j], diagonal[left + j]);
        #pragma unroll
        for (int r = 0; r < SLAB; r++)
            if (r > j)
                known[r] = mul_add(column[left + r], neg(known[j]), known[r]);
        const number reduced = mul_add(column[row], neg(known[j]), *rest);
        *rest = row > left + j ? reduced : row == left + j ? known[j] : *rest;
    }
}

${kernel(banded and "xtbsv" or "xtrsv")}
{
    local number square[BLOCK][PITCH] __attribute__((aligned(16))), rests[BLOCK] __attribute__((aligned(16)));
    local number negated[2][BLOCK], partial[SLICES][PITCH];
    local reciprocal diagonal[BLOCK] __attribute__((aligned(16)));
    local int ticket;
    const lower_triangle L = TRIANGLE_OF_ARGUMENTS;
    const int item = get_local_id(0);

    // Groups may start in any order. With blocks dealt as they start, one waits only for others that are running.
    if (item == 0)
        ticket = atomic_inc(tickets);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int top = ticket * BLOCK;

    // Neighbours read adjacent memory.
    const bool along_columns = ${banded and "!L.transposed" or "abs(L.down) == 1"};
    const int row = along_columns ? item % BLOCK : item / SLICES, slice = along_columns ? item / BLOCK : item % SLICES;
    const bool owns_row = item < BLOCK && top + item < L.order;
    x += x_offset + (top + item) * incx;

    number share[SHARE], rest = zero(), total = zero();
    fetch(share, &L, top + row, top + slice);
    if (owns_row)
        rest = load_output(x);
    if (item < BLOCK)
        diagonal[item] = reciprocal_of(entry(&L, top + item, top + item));
    #pragma unroll
    for (int e = 0; e < SHARE; e++)
        square[slice + e * SLICES][row] = share[e];

    for (int left = ${banded and "max(top - L.reach, 0) / BLOCK * BLOCK" or 0}; left < top; left += BLOCK) {
        const int stage = left / BLOCK % 2;
        fetch(share, &L, top + row, left + slice);
        if (item < BLOCK)
            negated[stage][item] = neg(wait_for(posted + left + item));
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int e = 0; e < SHARE; e++)
            total = mul_add(share[e], negated[stage][slice + e * SLICES], total);
    }
    partial[slice][row] = total;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (owns_row) {
        #pragma unroll
        for (int other = 0; other < SLICES; other++)
            rest = add(rest, partial[other][item]);
    }
    #pragma unroll 1
    for (int left = 0; left < min(L.order - top, (int)BLOCK); left += SLAB) {
        if (item >= left && item < left + SLAB)
            rests[item] = rest;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (owns_row && item >= left)
            solve_slab(square, diagonal, rests, left, item, &rest);
    }

    if (owns_row) {
        post(rest, posted + top + item);
        store(rest, x);
    }
}
