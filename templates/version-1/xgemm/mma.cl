@ -- The instruction works on blocks of 8 by BLOCK_DEPTH, of which each lane of a warp holds one register: a pair of
@ -- 16-bit elements, or one wider number.
@ local BYTES, hardware = precision.input.bytes, precision.hardware.mma
@ local PAIRS, ITEMS = BYTES == 2, 32 * MWARPS * NWARPS
@ local BLOCK_DEPTH = PAIRS and 8 or 4
@ local HEIGHT, TERMS = SHAPE:match "m(%d+)n8k(%d+)"
@ local TALL, DEEP, STEPS = HEIGHT // 8, TERMS // BLOCK_DEPTH, KWG // TERMS
@ local MBLOCKS, NBLOCKS = MWG // MWARPS // 8, NWG // NWARPS // 8
@ block = { rows = 2 * MBLOCKS, row_run = 2, row_step = 8, columns = NBLOCKS, column_run = 1, column_step = 8 }
// GEMM on tensor cores. A work-group computes ${MWG} x ${NWG} of C, and a warp ${8 * MBLOCKS} x ${8 * NBLOCKS}.
// The instructions compute the transpose, so that a lane's pairs of sums lie down C's columns.
@ include "xgemm/tile.cl"
@ local a, b = operands[1], operands[2]
@ a.blocks, b.blocks = MBLOCKS, NBLOCKS

typedef ${PAIRS and "uint" or "number"} fragment;

INLINE uint address(local const void *p) { return (uint)(size_t)p; }

INLINE int alignment_of(global const void *start, const long ld_bytes)
{
    return is_aligned(start, ld_bytes, 32) ? 32 : is_aligned(start, ld_bytes, 16) ? 16 : 1;
}
@ for _, x in ipairs(operands) do
@   -- A tile keeps its layout in local memory, with its columns padded so that a warp's reads fall in different banks.
@   local rows, columns = x.deep and KWG or x.side, x.deep and x.side or KWG
@   local pitch = rows + (BYTES == 16 and not x.deep and 2 or BLOCK_DEPTH)
@   local outer_step, depth_step = x.deep and pitch or 1, x.deep and 1 or pitch
@   x.size = pitch * columns
@   local function stand(run)
        const int row = get_local_id(0) % ${rows // run} * ${run}, column = get_local_id(0) / ${rows // run};
        to += column * ${pitch} + row;
        from += column * ld + row;
@     local wide = ITEMS // (rows // run)
@     return ("for (int j = 0; j < %d; j += %d, to += %d, from += %d * ld)"):format(columns, wide, wide * pitch, wide)
@   end

// Starts to copy a tile of ${x.buffer}, with zeros past its edges. Its columns are aligned to `alignment` bytes.
INLINE void copy_${x.name}(local input_t *to, global const input_t *from, const long ld,
                   const int outer, const int depth, const int alignment)
{
    const int rows = ${x.deep and "depth" or "outer"}, columns = ${x.deep and "outer" or "depth"};
    if (${BYTES == 16 and "true" or "alignment >= 16"}) {
@   local for_each_run = stand(16 // BYTES)
        // Going round the first-level cache pays only when whole sectors of 32 bytes are read.
        if (alignment == 32 && outer == ${x.side} && depth == ${KWG}) {
            UNROLLED ${for_each_run}
                __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                                 :: "r"(address(to)), "l"(from) : "memory");
        } else {
            const int bytes = clamp(rows - row, 0, ${16 // BYTES}) * ${BYTES};
            #pragma unroll 1
            ${for_each_run}
                __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
                                 :: "r"(address(to)), "l"(from), "r"(column + j < columns ? bytes : 0) : "memory");
        }
    } else {
@   local for_each_element = stand(1)
        #pragma unroll ${PAIRS and 8 or 1}
        ${for_each_element}
@   if PAIRS then
            *to = row < rows && column + j < columns ? *from : 0;
@   else
            __asm__ volatile("cp.async.ca.shared.global [%0], [%1], ${BYTES}, %2;"
                             :: "r"(address(to)), "l"(from), "r"(row < rows && column + j < columns ? ${BYTES} : 0)
                             : "memory");
@   end
    }
}

// Reads a warp's blocks of ${x.buffer} for one instruction's terms, from (outer, depth) in the tile.
INLINE void read_${x.name}(fragment blocks[${x.blocks}][${DEEP}], local const input_t *tile,
                   const int outer, const int depth)
{
    const int lane_id = get_local_id(0) % 32;
    tile += outer * ${outer_step} + depth * ${depth_step};
@   if PAIRS then
@     -- Each eight lanes point to one of four blocks, in the order in which the instruction wants their registers.
@     local near, far, order = depth_step, outer_step, "%0, %2, %1, %3"
@     if x == b then near, far, order = far, near, "%0, %1, %2, %3" end
    tile += lane_id % 8 * ${pitch} + lane_id / 8 % 2 * ${8 * near} + lane_id / 16 * ${8 * far};
    UNROLLED for (int i = 0; i < ${x.blocks}; i += 2)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4${x.deep and "" or ".trans"}.shared.b16 {${order}}, [%4];"
                         : "=r"(blocks[i][0]), "=r"(blocks[i + 1][0]), "=r"(blocks[i][1]), "=r"(blocks[i + 1][1])
                         : "r"(address(tile) + i * ${8 * outer_step * BYTES}) : "memory");
@   else
    tile += lane_id / 4 * ${outer_step} + lane_id % 4 * ${depth_step};
    UNROLLED for (int i = 0; i < ${x.blocks}; i++)
        UNROLLED for (int l = 0; l < ${DEEP}; l++) {
            const number x = loada_local((local const number *)tile + i * ${8 * outer_step} + l * ${4 * depth_step});
            blocks[i][l] = ${x.conjugated and "conj(x)" or "x"};
        }
@   end
}
@ end
@ local STAGE = a.size + b.size

typedef struct { fragment a[${MBLOCKS}][${DEEP}], b[${NBLOCKS}][${DEEP}]; } factors;

INLINE void add_terms(number sums[${block.columns}][${block.rows}], const factors *terms)
{
@ local SUM, FACTOR = hardware.sum == "f64" and '"+d"' or '"+f"', PAIRS and '"r"' or '"d"'
@ local types = table.concat({ hardware.sum, hardware.factor, hardware.factor, hardware.sum }, ".")
@ for _, product in ipairs(hardware.products or { {} }) do
@   -- The next `count` operands: their numbers in the instruction, and the part of each element that they are bound to.
@   local used = 0
@   local function registers(count, constraint, part, element)
@     local numbers, bindings = {}, {}
@     for r = 0, count - 1 do
@       numbers[r + 1] = "%" .. used + r
@       bindings[r + 1] = ("%s(%s%s)"):format(constraint, element(r), part and "." .. part or "")
@     end
@     used = used + count
@     return "{" .. table.concat(numbers, ", ") .. "}", table.concat(bindings, ", ")
@   end
@   local function sum(r) return ("sums[j + %d][2 * i + %d]"):format(r // 2, r % 2) end
@   local function of_b(r) return ("terms->b[j + %d][%d]"):format(r % TALL, r // TALL) end
@   local function of_a(r) return ("%sterms->a[i][%d]"):format(product.sign or "", r) end
@   local d, sums = registers(2 * TALL, SUM, product.sum, sum)
@   local left, bs = registers(TALL * DEEP, FACTOR, product.b, of_b)
@   local right, as = registers(DEEP, FACTOR, product.a, of_a)
    UNROLLED for (int j = 0; j < ${NBLOCKS}; j += ${TALL})
        UNROLLED for (int i = 0; i < ${MBLOCKS}; i++)
            __asm__ volatile("mma.sync.aligned.${SHAPE}.row.col.${types} ${d}, ${left}, ${right}, ${d};"
                             : ${sums}
                             : ${bs},
                               ${as});
@ end
}

// Waits for the oldest of the stages being copied.
INLINE void await_stage(void)
{
    __asm__ volatile("cp.async.wait_group ${STAGES - 2};" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
}
@ local function copy(x)
        if (uncopied > 0)
            copy_${x.name}(tiles + spare${x == b and " + " .. a.size or ""}, ${x.buffer}, ${x.ld},
                   ${x.name}_outer, min(uncopied, ${KWG}), ${x.name}_alignment);
        ${x.buffer} += ${KWG}${x.deep and "" or " * " .. x.ld};
@   if x == b then
        uncopied -= ${KWG};
        __asm__ volatile("cp.async.commit_group;" ::: "memory");
@   end
@ end
@ local function read(step)
        read_a(terms[${step % 2}].a, tiles + stage, x, ${step * TERMS});
        read_b(terms[${step % 2}].b, tiles + stage + ${a.size}, y, ${step * TERMS});
@ end

${kernel "xgemm_mma"}
{
    local input_t tiles[${STAGES * STAGE}] __attribute__((aligned(128)));
@ include "xgemm/locate.cl"
    const int a_alignment = alignment_of(A, lda * sizeof *A), b_alignment = alignment_of(B, ldb * sizeof *B);
    const int lane_id = get_local_id(0) % 32, warp = get_local_id(0) / 32;
    const int x = warp % ${MWARPS} * ${8 * MBLOCKS}, y = warp / ${MWARPS} * ${8 * NBLOCKS};

    // All stages but one are filled ahead; the spare one is filled while the others are multiplied.
    int stage = 0, spare = 0, uncopied = depth;
    #pragma unroll 1
    for (; spare < ${(STAGES - 1) * STAGE}; spare += ${STAGE}) {
@ copy(a) copy(b)
    }
    number sums[${block.columns}][${block.rows}];
    FOR_EACH_SUM(1)
        sums[j][i] = zero();
    factors terms[2];
    await_stage();
    read_a(terms[0].a, tiles, x, 0);
    read_b(terms[0].b, tiles + ${a.size}, y, 0);
    #pragma unroll 1
    for (int left = depth; left > 0; left -= ${KWG}) {
@ for step = 0, STEPS - 1 do
@   if step == STEPS - 1 then
        await_stage();
        spare = stage;
        stage = stage == ${(STAGES - 1) * STAGE} ? 0 : stage + ${STAGE};
@   end
@   read((step + 1) % STEPS)
        add_terms(sums, &terms[${step % 2}]);
@   if step == 0 then copy(a) end
@   if step == math.min(1, STEPS - 2) then copy(b) end
@ end
    }

    const long row = corner.s0 + x + lane_id % 4 * 2, column = corner.s1 + y + lane_id / 4;
@ include "xgemm/write.cl"
}
