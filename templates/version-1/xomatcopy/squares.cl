    // A block is a cache line each way, and is transposed in squares that fit in registers. To keep memory busy
    // meanwhile, each square fetches for the block below, and stores as much of the block before.
    enum { LINE = ${64 // precision.input.bytes}, SIDE = LINE > VW ? LINE : VW, RUNS = SIDE / VW };
    const uint down = in_runs ? rows / SIDE : 0, across = columns / SIDE;
    run blocks[2][SIDE * RUNS];
    B += B_offset + first_column + first_row * ldb;
    global output_t *to = B;
    for (uint b = 0; across > 0 && b <= down * across; b++) {
        const uint top = b / across * SIDE, left = b % across * SIDE;
        for (uint s = 0; s < RUNS * RUNS; s++) {
            const uint i = s % RUNS * VW, j = s / RUNS * VW;
            if (b < down * across) {
                const global input_t *from = A + top + i + (left + j) * lda;
                run square[VW];
                #pragma unroll
                for (int w = 0; w < VW; w++) {
                    if (i % LINE == 0)
                        FETCH(from + SIDE + w * lda);
                    square[w] = scaled_run(factor, from + w * lda);
                }
                transpose(square);
                #pragma unroll
                for (int w = 0; w < VW; w++)
                    blocks[b % 2][(i + w) * RUNS + j / VW] = square[w];
            }
            if (b > 0) {
                #pragma unroll
                for (uint w = 0; w < VW; w++) {
                    const uint r = s * VW + w;
                    global output_t *place = to + r % RUNS * VW + r / RUNS * ldb;
@ if UNCACHED == 0 then
                    FETCH(place + SIDE * ldb);
@ end
                    ${store_run}(blocks[1 - b % 2][r], place);
                }
            }
        }
        to = B + left + top * ldb;
    }
    for (uint i = 0; i < rows; i++)
        for (uint j = i < down * SIDE ? across * SIDE : 0; j < columns; j++)
            store(scaled(factor, A + i + j * lda), B + j + i * ldb);
