    // A block is a cache line each way, and is transposed in squares that fit in registers. A core cannot foresee
    // either stride, so each block fetches for the one below it.
    enum { SIDE = ${math.max(64 // precision.input.bytes, VW)}, RUNS = SIDE / VW };
    const uint whole_rows = in_runs ? rows / SIDE * SIDE : 0, whole_columns = columns / SIDE * SIDE;
    B += B_offset + first_column + first_row * ldb;
    for (uint i = 0; i < whole_rows; i += SIDE)
        for (uint j = 0; j < whole_columns; j += SIDE) {
            run block[RUNS][SIDE];
            for (int w = 0; w < SIDE; w++) {
                FETCH(A + i + SIDE + (j + w) * lda);
                #pragma unroll
                for (int r = 0; r < RUNS; r++)
                    block[r][w] = scaled_run(factor, A + i + r * VW + (j + w) * lda);
            }
            for (int r = 0; r < RUNS; r++)
                for (int w = 0; w < SIDE; w += VW)
                    transpose(&block[r][w]);
            for (int w = 0; w < SIDE; w++) {
                #pragma unroll
                for (int r = 0; r < RUNS; r++) {
                    FETCH(B + j + r * VW + (i + SIDE + w) * ldb);
                    store_run(block[w / VW][r * VW + w % VW], B + j + r * VW + (i + w) * ldb);
                }
            }
        }
    for (uint i = 0; i < rows; i++)
        for (uint j = i < whole_rows ? whole_columns : 0; j < columns; j++)
            store(scaled(factor, A + i + j * lda), B + j + i * ldb);
