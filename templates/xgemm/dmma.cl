@ local I = instruction
@ local height, width = MWG // MWARPS, NWG // NWARPS
@ local function suffix(part) return part and "." .. part or "" end
@ local parts, is_part = {}, {}
@ for _, product in ipairs(products) do is_part[suffix(product.sum)] = true end
@ for part in sorted(is_part) do parts[#parts + 1] = part end
// GEMM on NVIDIA's tensor cores for double. A work-group takes ${MWG} x ${NWG} of C, and a warp ${height} x ${width}.
// Floats are widened on their way from local memory, so their products are exact and their sums are doubles.
// The instructions compute the transpose of the tile, so their A is a fragment of our B, and their B one of our A.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
${helpers}

@ include("xgemm/gpu.cl", { W = 1 })

enum {
    KWG = ${KWG}, STAGES = ${STAGES}, // terms in a stage, and stages in flight
    MWARPS = ${MWARPS}, NWARPS = ${NWARPS}, KWARPS = ${KWARPS}, ITEMS = ${ITEMS},
    STEPS = KWG / KWARPS / ${I.k}, // in each of which a warp takes the terms of one instruction
    B_TILE = ${a_tile.size}, STAGE = ${a_tile.size + b_tile.size}, // a stage holds a tile of A and then one of B
    RUN = 16 / sizeof(input_t),
    MOST_PREFETCHED_TERMS = 1024 // after more, C would have left the cache again
};

@ include("common/matrix.cl", { instruction = I, items = ITEMS })
@ include("matrix/cp-async-if.cl", { capacity = STAGES * (a_tile.parts + b_tile.parts) * 16 // precision.input.bytes })
#undef UNROLLED
#define UNROLLED MATRIX_UNROLLED

// What a work-item has yet to copy of A or B.
typedef struct {
    global const input_t *next; // its first element in the next tile
    long ld;
    int row, column, outer; // that element's place in the tile; and how many of the tile's outer indices exist
    bool in_runs;
} operand;

@ include("xgemm/dmma-operand.cl", { name = "A", tile = a_tile, fragments = height // I.n })

@ include("xgemm/dmma-operand.cl", { name = "B", tile = b_tile, fragments = width // I.m })

// Starts the copies of one of `turns` equal shares of a stage. After the last, the operands go on to the next.
INLINE void copy_share(copy_queue *copies, local number *stage, operand *a, operand *b, const int terms_left,
                       const int turn, const int turns)
{
    enum { PARTS = A_PARTS + B_PARTS };
    UNROLLED for (int part = 0; part < PARTS; part++) {
        if (part * turns / PARTS == turn && part < A_PARTS)
            copy_a(copies, stage, a, terms_left, part);
        else if (part * turns / PARTS == turn)
            copy_b(copies, stage + B_TILE, b, terms_left, part - A_PARTS);
    }
    if (turn == turns - 1) {
        CP_ASYNC_COMMIT(copies);
        a->next += operand_index(A_K_MAJOR, 0, KWG, a->ld);
        b->next += operand_index(B_K_MAJOR, 0, KWG, b->ld);
    }
}

typedef struct { a_fragments a; b_fragments b; } factors;
@ if #parts > 1 then
typedef struct { matrix_c ${(table.concat(parts, ", "):gsub("%.", ""))}; } warp_sums[B_FRAGMENTS][A_FRAGMENTS];
@ else
typedef matrix_c warp_sums[B_FRAGMENTS][A_FRAGMENTS];
@ end

// Adds one instruction's terms to the sums under fragment j of B. A number with parts takes several instructions.
INLINE void add_terms(const matrix_unit unit, warp_sums sums, const factors *terms, const int j)
{
    matrix_a left;
    matrix_b right;
@ for _, product in ipairs(products) do
    UNROLLED for (int r = 0; r < MATRIX_A_ELEMENTS; r++)
        left[r] = ${product.sign or ""}(double)terms->b[j][r]${suffix(product.b)};
    UNROLLED for (int i = 0; i < A_FRAGMENTS; i++) {
        UNROLLED for (int r = 0; r < MATRIX_B_ELEMENTS; r++)
            right[r] = terms->a[i][r]${suffix(product.a)};
        matrix_mul_add(unit, sums[j][i]${suffix(product.sum)}, left, right);
    }
@ end
}

@ include("xgemm/dmma-output.cl", { parts = parts })

// The first `whole` work-groups take a tile each. The others share the remaining `cut` tiles, in slices of k.
MATRIX_KERNEL
${kernel "xgemm_dmma"}
{
    local number tiles[${LOCAL_NUMBERS}] __attribute__((aligned(128)));
    local uint earlier;
    MATRIX_UNIT(unit);
    uint tile = get_group_id(0), slice = 0, slices = 1;
    long start = 0;
    int depth = k;
    if (tile >= whole) {
        slices = ((uint)get_num_groups(0) - (uint)whole) / (uint)cut;
        slice = (tile - (uint)whole) / (uint)cut;
        tile -= slice * (uint)cut;
        const uint stages = ((uint)k + (KWG - 1)) / KWG, each = stages / slices, longer = stages - each * slices;
        start = (slice * each + min(slice, longer)) * KWG;
        depth = clip(k - start, (each + (slice < longer)) * KWG);
    }
    const uint count = ((uint)m + (MWG - 1)) / MWG * (((uint)n + (NWG - 1)) / NWG);
    const long matrix = tile < count ? 0 : tile / count;
    const long2 corner = tile_corner(tile - (uint)matrix * count, m, n);
    const extra_arguments extra = EXTRA_ARGUMENTS;
    if (is_skipped(&extra, corner, m, n))
        return;
    const int rows = clip(m - corner.s0, MWG), columns = clip(n - corner.s1, NWG);
    A += A_offset + matrix * A_stride + offset_of_a(&extra, matrix) + operand_index(A_K_MAJOR, corner.s0, start, lda);
    B += B_offset + matrix * B_stride + offset_of_b(&extra, matrix) + operand_index(B_K_MAJOR, corner.s1, start, ldb);
    C += C_offset + matrix * C_stride + offset_of_c(&extra, matrix) + corner.s1 * ldc + corner.s0;
    operand a = open_a(A, lda, A_K_MAJOR ? k : m, rows), b = open_b(B, ldb, B_K_MAJOR ? k : n, columns);

    // All stages but one are filled ahead. The spare one is filled while the others are multiplied.
    copy_queue copies = {0};
    int stage = 0, spare = 0, uncopied = depth;
    #pragma unroll 1
    for (; spare < (STAGES - 1) * STAGE; spare += STAGE, uncopied -= KWG)
        copy_share(&copies, tiles + spare, &a, &b, uncopied, 0, 1);
    if (slice == 0 && depth <= MOST_PREFETCHED_TERMS && !is_zero(beta_of(&extra, from_scalar(beta), matrix)))
        prefetch_c(C, ldc, rows, columns);

    const int lane_id = get_local_id(0) % MATRIX_LANES, warp = get_local_id(0) / MATRIX_LANES;
    const int x = warp % MWARPS * ${height}, y = warp / MWARPS % NWARPS * ${width};
    const int z = KWARPS > 1 ? warp / (MWARPS * NWARPS) : 0;
    local const number *own_a = tiles + place_in_a(lane_id, 0, x, z * (KWG / KWARPS));
    local const number *own_b = tiles + B_TILE + place_in_b(lane_id, 0, y, z * (KWG / KWARPS));
    warp_sums sums = {0};
    factors terms[2];
    CP_ASYNC_WAIT(&copies, ${STAGES - 2});
    barrier(CLK_LOCAL_MEM_FENCE);
    read_a(terms[0].a, own_a, 0);
    read_b(terms[0].b, own_b, 0);

    // Each step reads the next one's fragments before it multiplies its own. The copies start between the instructions,
    // and the loop has no branch, so the tensor cores never wait for them.
    #pragma unroll 1
    for (; uncopied > -(STAGES - 1) * KWG; uncopied -= KWG)
        UNROLLED for (int step = 0; step < STEPS; step++) {
            if (step == STEPS - 1) {
                CP_ASYNC_WAIT(&copies, ${STAGES - 2});
                barrier(CLK_LOCAL_MEM_FENCE);
                spare = stage;
                stage = stage == (STAGES - 1) * STAGE ? 0 : stage + STAGE;
            }
            read_a(terms[(step + 1) % 2].a, own_a + stage, (step + 1) % STEPS);
            read_b(terms[(step + 1) % 2].b, own_b + stage, (step + 1) % STEPS);
            UNROLLED for (int j = 0; j < B_FRAGMENTS; j++) {
                add_terms(unit, sums, &terms[step % 2], j);
                if (step < STEPS - 1)
                    copy_share(&copies, tiles + spare, &a, &b, uncopied, step * B_FRAGMENTS + j,
                               (STEPS - 1) * B_FRAGMENTS);
            }
        }
    CP_ASYNC_WAIT(&copies, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_sums(sums, tiles + z * SUMS + y * SUMS_PITCH + x, lane_id);
    barrier(CLK_LOCAL_MEM_FENCE);

    const int row = get_local_id(0) % C_DOWN;
    block part, old;
    if (slices > 1) {
        partial += (tile - whole) * slices * (MWG * NWG) + row;
        FOR_BLOCKS(column, columns) {
            add_warps(part, tiles + column * SUMS_PITCH + row);
            FOR_BLOCK(i, j)
                storea_global(part[j][i], partial + (slice * NWG + column) * MWG + place_in_block(i, j, MWG));
        }
        if (!arrives_last(arrivals + (tile - whole), slices, &earlier))
            return;
    }
    FOR_BLOCKS(column, columns) {
        const output out = {C + column * ldc + row, ldc, corner.s0 + row, corner.s1 + column, matrix,
                            from_scalar(beta), from_scalar(alpha), extra};
        read_block(old, &out, rows - row, columns - column);
        if (slices > 1)
            add_slices(part, partial + column * MWG, slices);
        else
            add_warps(part, tiles + column * SUMS_PITCH + row);
        write_block(part, old, &out, rows - row, columns - column);
    }
}
