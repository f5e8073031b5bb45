@ local unroll = "#pragma unroll " .. math.min(MWG * NWG // (WGS * VW), 16)
    // The tile goes through local memory, so that both matrices are accessed down their columns.
    local number tile[NWG][MWG + ${PAD}];
    const bool whole = in_runs && rows == MWG && columns == NWG;
    B += B_offset + first_column + first_row * ldb;

    if (whole) {
        ${unroll}
        for (uint step = 0; step < MWG * NWG; step += WGS * VW) {
            const uint i = (step + item * VW) % MWG, j = (step + item * VW) / MWG;
            store_local${VW}(scaled_run(factor, A + i + j * lda), &tile[j][i]);
        }
    } else {
        for (uint e = item; e < MWG * columns; e += WGS)
            if (e % MWG < rows)
                tile[e / MWG][e % MWG] = scaled(factor, A + e % MWG + e / MWG * lda);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (whole) {
        ${unroll}
        for (uint step = 0; step < MWG * NWG; step += WGS * VW) {
            const uint j = (step + item * VW) % NWG, i = (step + item * VW) / NWG;
            number across[VW];
            #pragma unroll
            for (int w = 0; w < VW; w++)
                across[w] = tile[j + w][i];
            store_run(load_private${VW}(across), B + j + i * ldb);
        }
    } else {
        for (uint e = item; e < NWG * rows; e += WGS)
            if (e % NWG < columns)
                store(tile[e % NWG][e / NWG], B + e % NWG + e / NWG * ldb);
    }
