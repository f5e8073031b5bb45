// Writes out the whole matrix that a triangle stands for. A work-group writes one tile.
${helpers}

enum { WGS = ${WGS}, SIDE = ${SIDE} };

@ include("level3/accessor.cl", { triangle = triangle, structure = structure })
@ if FORM == "cpu" then

enum { VW = ${VW} };

@   include("cpu/transpose.cl")

// Writes the square of VW by VW at (i, j), which lies wholly on one side of the diagonal.
INLINE void write_square(global const input_t *A, const long lda, global input_t *B, const long ldb, const long i,
                         const long j)
{
    number${VW} square[VW];
    if (is_stored(i, j)) {
        #pragma unroll
        for (int r = 0; r < VW; r++)
            square[r] = load${VW}(A + i + (j + r) * lda);
    } else {
        #pragma unroll
        for (int r = 0; r < VW; r++)
            square[r] = IS_MIRRORED ? ${structure == "hermitian" and "conj" .. VW or ""}(load${VW}(A + j + (i + r) * lda)) : zero${VW}();
        if (IS_MIRRORED)
            transpose(square);
    }
    #pragma unroll
    for (int r = 0; r < VW; r++)
        store_input${VW}(square[r], B + i + (j + r) * ldb);
}
@ end

${kernel "xexpand"}
{
    // Dividing longs is slow, and 32 bits are enough: no device has the memory for 2^32 tiles.
    const uint tiles_down = (n + (SIDE - 1)) / SIDE, tile = get_group_id(0);
    const long top = (long)(tile % tiles_down) * SIDE, left = (long)(tile / tiles_down) * SIDE;
    A += A_offset;
    B += B_offset;
@ if FORM == "cpu" then
    for (long j = left; j < min(left + SIDE, n); j += VW)
        for (long i = top; i < min(top + SIDE, n); i += VW) {
            if (i != j && i + VW <= n && j + VW <= n) {
                write_square(A, lda, B, ldb, i, j);
                continue;
            }
            for (long column = j; column < min(j + VW, n); column++)
                for (long row = i; row < min(i + VW, n); row++)
                    store_input(element(A, lda, row, column), B + row + column * ldb);
        }
@ else
    #pragma unroll 4
    for (uint e = get_local_id(0); e < SIDE * SIDE; e += WGS) {
        const long i = top + e % SIDE, j = left + e / SIDE;
        if (i < n && j < n)
            store_input(element(A, lda, i, j), B + i + j * ldb);
    }
@ end
}
