    enum { LANES = ${math.min(WGS, MWG // VW)} }; // work-items down a column
    const uint lane = item % LANES, whole = in_runs ? rows / VW * VW : 0;
    B += B_offset + first_row + first_column * ldb;
    for (uint j = item / LANES; j < columns; j += WGS / LANES) {
        for (uint i = lane * VW; i < whole; i += LANES * VW)
            ${store_run}(scaled_run(factor, A + i + j * lda), B + i + j * ldb);
        for (uint i = whole + lane; i < rows; i += LANES)
            store(scaled(factor, A + i + j * lda), B + i + j * ldb);
    }
