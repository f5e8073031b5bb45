// A first launch packs B into panels of NR columns. Then each work-item decodes MC by KC weights at a time into its
// cache, and runs a micro-kernel over them whose vectors lie along n, so that no weight has to be transposed.
@ include "xqgemm/cpu.cl"
@ -- From the vectors of a block's scales or offsets, the one whose lanes go with those of a run.
@ local function for_run(array, run)
@   if BLOCK.group == BLOCK.elements then return array .. "[0]" end
@   local lanes, share = {}, BLOCK.elements // (8 * SCALE_VECTORS)
@   for lane = 0, 7 do lanes[lane + 1] = (32 * run + 4 * lane) // share % 8 end
@   return ("%s[%d].s%s"):format(array, 32 * run // share // 8, table.concat(lanes))
@ end

enum { MR = ${MR}, NV = ${NV}, NR = ${NR}, MC = ${MC}, NC = ${NC}, KC = ${KC}, PITCH = ${PITCH} };

// Work-item (i, j) packs run i of panel j. Past the edge the last column is packed again.
${kernel "xqgemm_pack"}
{
    const long first = get_global_id(0) * 32, first_column = get_global_id(1) * NR;
    global float *to = panels + first_column * k + first * NR;
    for (int c = 0; c < NR; c++) {
        float8 parts[4];
        load_run(B + B_offset + min(first_column + c, n - 1) * ldb + first, parts);
        #pragma unroll
        for (int i = 0; i < 32; i++)
            to[i * NR + c] = lane8(parts[i / 8], i % 8);
    }
}

INLINE void decode_block(block_t block, local float8 *to)
{
    float8 scales[${SCALE_VECTORS}], offsets[${SCALE_VECTORS}];
@ for v = 0, SCALE_VECTORS - 1 do
    scales[${v}] = scale_of8(block, ${groups_in(v)});
    offsets[${v}] = offset_of8(block, ${groups_in(v)});
@ end
@ for run = 0, BLOCK.elements // 32 - 1 do
    #pragma unroll
    for (int j = 0; j < 4; j++)
        to[${4 * run} + j] = levels_of(codes_of(block, ${32 * run}), j) * ${for_run("scales", run)}${BLOCK.offset and " - " .. for_run("offsets", run) or ""};
@ end
}

// Adds the product of MR rows of weights and a panel to a tile of sums.
INLINE void micro_kernel(local const float *weights, global const float${VW} *panel, const int depth,
                         local float${VW} *tile)
{
    float${VW} sums[MR * NV];
    #pragma unroll
    for (int i = 0; i < MR * NV; i++)
        sums[i] = tile[i];
    for (int l = 0; l < depth; l += 4, weights += 4, panel += 4 * NV)
        #pragma unroll
        for (int u = 0; u < 4; u++)
            #pragma unroll
            for (int i = 0; i < MR * NV; i++)
                sums[i] = mul_add${VW}(splat${VW}(weights[i / NV * PITCH + u]), panel[u * NV + i % NV], sums[i]);
    #pragma unroll
    for (int i = 0; i < MR * NV; i++)
        tile[i] = sums[i];
}

${kernel "xqgemm"}
{
    local float8 weights[MC * PITCH / 8];
    local float${VW} sums[NC / NR * MC * NV];
    const long first_row = get_group_id(0) * share, first_column = get_group_id(1) * NC;
    const int rows = min(share, m - first_row), columns = min((long)NC, n - first_column);
    const int panel_count = (columns + NR - 1) / NR, padded_rows = (rows + MR - 1) / MR * MR;
    for (int i = 0; i < panel_count * MC * NV; i++)
        sums[i] = 0;

    for (long l = 0; l < k; l += KC) {
        const int depth = min((long)KC, k - l);
        for (int r = 0; r < padded_rows; r++) {
            block_t row = A + A_offset + (first_row + min(r, rows - 1)) * lda + l / BLOCK_ELEMENTS * BLOCK_BYTES;
            for (int at = 0; at < ${KC // BLOCK.elements * BLOCK.bytes + 63}; at += 64)
                FETCH(row + ${KC // BLOCK.elements * BLOCK.bytes} + at);
            for (int b = 0; b < depth / BLOCK_ELEMENTS; b++)
                decode_block(row + b * BLOCK_BYTES, weights + (r * PITCH + b * BLOCK_ELEMENTS) / 8);
        }
        for (int p = 0; p < panel_count; p++) {
            global const float *panel = panels + (first_column + p * NR) * k + l * NR;
            for (int r = 0; r < padded_rows; r += MR)
                micro_kernel((local const float *)weights + r * PITCH, (global const float${VW} *)panel, depth,
                             sums + (p * MC + r) * NV);
        }
    }

    for (int c = 0; c < columns; c++)
        for (int r = 0; r < rows; r++)
            update(C + C_offset + (first_column + c) * ldc + first_row + r,
                   ((local const float *)sums)[(c / NR * MC + r) * NR + c % NR], alpha, beta);
}
