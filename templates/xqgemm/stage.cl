@ -- How the forms for GPUs read A. Blocks have odd sizes, so a work-group copies a step of each of its ROWS rows to local
@ -- memory as aligned chunks of 16 bytes, and decodes from there. A row keeps its distance from such a boundary.
@ include("xqgemm/common.cl", { space = "local" })

enum { WGS = ${WGS}, ROWS = ${ROWS}, STEP = ${STEP}, STEP_BYTES = ${STEP_BYTES}, PITCH = ${PITCH} };
enum { LOADS = (ROWS * PITCH + WGS - 1) / WGS };

// The rows of a work-group. Places count bytes from `base`, and have 32 bits. Past the edge the last row is read again.
typedef struct {
    global const uchar *base;
    uint first, ld, last_row;
    uint end; // of the whole matrix, if that is in reach
} rows_t;

INLINE void find_rows(global const uchar *A, const long first, const long ld, const long count, const long k, rows_t *rows)
{
    const long end = (first & 15) + (count - 1) * ld + k / BLOCK_ELEMENTS * BLOCK_BYTES;
    rows->base = A + (first & ~15L);
    rows->first = first & 15;
    rows->ld = ld;
    rows->last_row = min(count - 1, (long)ROWS);
    rows->end = min(end, (long)INT_MAX);
}

static inline uint start_of(const rows_t *rows, const uint row, const uint step)
{
    return rows->first + min(row, rows->last_row) * rows->ld + step * STEP_BYTES;
}

static inline uint place_of(const rows_t *rows, const uint chunk, const uint step)
{
    return (start_of(rows, chunk / PITCH, step) & ~15u) + chunk % PITCH * 16;
}

// Starts to load this work-item's chunks of a step.
INLINE void fetch(const rows_t *rows, const uint step, uint4 chunks[LOADS])
{
    #pragma unroll
    for (uint i = 0; i < LOADS; i++) {
        const uint chunk = (uint)get_local_id(0) + i * WGS, at = place_of(rows, chunk, step);
        chunks[i] = chunk < ROWS * PITCH && at + 16 <= rows->end ? *(global const uint4 *)(rows->base + at) : 0;
    }
}

// Stores them. The chunk in which the matrix ends may reach past its buffer, so that one is read by the byte.
INLINE void stage(const rows_t *rows, const uint step, const uint4 chunks[LOADS], local uint4 *tile)
{
    const uint item = get_local_id(0);
    #pragma unroll
    for (uint i = 0; i < LOADS; i++)
        if (item + i * WGS < ROWS * PITCH)
            tile[item + i * WGS] = chunks[i];
    if (start_of(rows, ROWS - 1, step) + 16 * PITCH > rows->end)
        for (uint chunk = item; chunk < ROWS * PITCH; chunk += WGS) {
            const uint at = place_of(rows, chunk, step);
            for (uint i = 0; at + 16 > rows->end && at + i < rows->end; i++)
                ((local uchar *)(tile + chunk))[i] = rows->base[at + i];
        }
}

// The block that holds element i of a row's step.
INLINE block_t staged_block(local const uint4 *tile, const rows_t *rows, const uint row, const uint step, const uint i)
{
    return (block_t)tile + (16 * PITCH * row + start_of(rows, row, step) % 16 + i / BLOCK_ELEMENTS * BLOCK_BYTES);
}
