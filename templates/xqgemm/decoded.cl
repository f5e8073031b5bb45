// Decodes m rows of A into dense rows of the input's type. Each work-item decodes a run. The runs change hands in local
// memory, so that neighbouring work-items write neighbouring addresses.
@ include "xqgemm/stage.cl"

enum { LANES = ${LANES} };

${kernel "xqgemm_decode"}
{
    local uint4 tile[ROWS * PITCH];
    local float8 parts[WGS * 5];
    const uint item = get_local_id(0), lane = item % LANES, team = item / LANES;
    const uint steps = (k + STEP - 1) / STEP, step = (uint)get_group_id(0) % steps;
    const long first_row = (long)((uint)get_group_id(0) / steps) * ROWS, first = (long)step * STEP;
    rows_t rows;
    find_rows(A, A_offset + first_row * lda, lda, m - first_row, k, &rows);
    uint4 chunks[LOADS];
    fetch(&rows, step, chunks);
    stage(&rows, step, chunks, tile);
    barrier(CLK_LOCAL_MEM_FENCE);

    float8 elements[4];
    decode_run(staged_block(tile, &rows, team, step, 32 * lane), 32 * lane % BLOCK_ELEMENTS, elements);
    #pragma unroll
    for (int part = 0; part < 4; part++)
        parts[5 * item + part] = elements[part];
    barrier(CLK_LOCAL_MEM_FENCE);

    #pragma unroll
    for (uint part = lane; part < 4 * LANES; part += LANES)
        if (first_row + team < m && first + 8 * part < k)
            storea_input8(parts[5 * (team * LANES + part / 4) + part % 4],
                          dense + dense_offset + (first_row + team) * dense_ld + first + 8 * part);
}
