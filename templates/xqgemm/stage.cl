@ -- How the forms for GPUs read A. Blocks have odd sizes, so a work-group copies a step of each of its ROWS rows to local
@ -- memory as aligned chunks of 16 bytes, and decodes from there. A row keeps its distance from such a boundary.
@ include("xqgemm/common.cl", { space = "local" })

enum { WGS = ${WGS}, ROWS = ${ROWS}, STEP = ${STEP}, STEP_BYTES = ${STEP_BYTES}, PITCH = ${PITCH} };
enum { LOADS = (ROWS * PITCH + WGS - 1) / WGS };

// The rows of a work-group, in bytes from the start of A's buffer. Past the edge the last row is read again.
typedef struct {
    long first, ld;
    long end; // of the whole matrix
    int last; // among the work-group's rows
} rows_t;

#define ROWS_FROM(row) \
    {A_offset + (row) * lda, lda, A_offset + (m - 1) * lda + k / BLOCK_ELEMENTS * BLOCK_BYTES, min(m - 1 - (row), (long)ROWS)}

static inline long start_of(const rows_t *rows, const int row, const int step)
{
    return rows->first + min(row, rows->last) * rows->ld + (long)step * STEP_BYTES;
}

static inline long place_of(const rows_t *rows, const uint chunk, const int step)
{
    return (start_of(rows, chunk / PITCH, step) & ~15L) + chunk % PITCH * 16;
}

// Starts to load this work-item's chunks of a step.
INLINE void fetch(global const uchar *A, const rows_t *rows, const int step, uint4 chunks[LOADS])
{
    #pragma unroll
    for (int i = 0; i < LOADS; i++) {
        const uint chunk = get_local_id(0) + i * WGS;
        const long at = place_of(rows, chunk, step);
        chunks[i] = chunk < ROWS * PITCH && at + 16 <= rows->end ? *(global const uint4 *)(A + at) : 0;
    }
}

// Stores them. The chunk in which the matrix ends may reach past its buffer, so that one is read by the byte.
INLINE void stage(global const uchar *A, const rows_t *rows, const int step, const uint4 chunks[LOADS], local uint4 *tile)
{
    #pragma unroll
    for (int i = 0; i < LOADS; i++)
        if (get_local_id(0) + i * WGS < ROWS * PITCH)
            tile[get_local_id(0) + i * WGS] = chunks[i];
    if (start_of(rows, ROWS - 1, step) + 16 * PITCH > rows->end)
        for (uint chunk = get_local_id(0); chunk < ROWS * PITCH; chunk += WGS) {
            const long at = place_of(rows, chunk, step), left = rows->end - at;
            for (int i = 0; left < 16 && i < left; i++)
                ((local uchar *)(tile + chunk))[i] = A[at + i];
        }
}

// The block that holds element i of a row's step.
INLINE block_t staged_block(local const uint4 *tile, const rows_t *rows, const int row, const int step, const uint i)
{
    return (block_t)(tile + row * PITCH) + (uint)start_of(rows, row, step) % 16 + i / BLOCK_ELEMENTS * BLOCK_BYTES;
}
