@ local BYTES = precision.accumulator.bytes
@ local WIDEST = BYTES <= 4 and 4 or BYTES <= 8 and 2 or 1
@ local MWI, NWI, TERMS, LAYER = MWG // MDIMC, NWG // NDIMC, KWG // KDIMC, MDIMC * NDIMC
@ local MRUN, NRUN, ITEMS = math.min(MWI, WIDEST), math.min(NWI, WIDEST), LAYER * KDIMC
@ block = {
@   rows = MWI, row_run = MRUN, row_step = MDIMC * MRUN, columns = NWI, column_run = NRUN, column_step = NDIMC * NRUN,
@ }
// GEMM through local memory. A work-group computes ${MWG} x ${NWG} of C, and a work-item ${MWI} x ${NWI}.
// While one stage of ${KWG} terms is multiplied the next is fetched into registers, so a step needs one barrier.
@ include "xgemm/tile.cl"
@ local a, b = operands[1], operands[2]
@ a.vector, b.vector = VWM, VWN
@ for _, x in ipairs(operands) do
@   -- Work-items stand `tall` down the stored columns and `wide` across them. Where that is down k, few do, so that
@   -- their transposing stores fall in different banks.
@   local V, W = x.vector, width(x.vector)
@   local rows, columns = x.deep and KWG or x.side, x.deep and x.side or KWG
@   local reach = x.deep and (KWG > 16 and 16 or 8) or rows
@   local tall = math.min(math.max(reach // V, ITEMS // columns), rows // V, ITEMS)
@   local wide = ITEMS // tall
@   local down, across = rows // (tall * V), math.max(columns // wide, 1)
@   local term = x.deep and "row" or "column"
@   x.pitch = x.side + (x.deep and WIDEST or 0)
@   local function for_each_piece()
@     if wide > columns then
    if (get_local_id(0) >= ${tall * columns})
        return;
@     end
    UNROLLED for (uint j = 0, column = get_local_id(0) / ${tall}; j < ${across}; j++, column += ${wide})
        UNROLLED for (uint i = 0, row = get_local_id(0) % ${tall} * ${V}; i < ${down}; i++, row += ${tall * V}) {
@   end

// A work-item's share of a tile of ${x.buffer}, on its way to local memory.
typedef struct { number${W} piece[${across}][${down}]; } ${x.name}_share;

// Past the depth are zeros. Past the outer edge the last elements are read again, for sums that are dropped.
INLINE void fetch_${x.name}(${x.name}_share *held, global const input_t *tile, const uint ld,
                    const uint outer, const uint depth)
{
@   for_each_piece()
@   if x.deep then
            global const input_t *from = tile + (min(column, outer - 1) * ld + row % ${tall * V}) + i * ${tall * V};
@   else
            global const input_t *from = tile + (column * ld + min(row, (outer - 1) / ${V} * ${V}));
@   end
            held->piece[j][i] = depth == ${KWG} || ${term} < depth ? loada${W}(from) : zero${W}();
        }
}

// In local memory the outer side is contiguous.
INLINE void stash_${x.name}(const ${x.name}_share *held, local number *tile)
{
@   for_each_piece()
            const number${W} piece = ${x.conjugated and "conj" .. W .. "(held->piece[j][i])" or "held->piece[j][i]"};
@   if x.deep then
            UNROLLED for (int l = 0; l < ${V}; l++)
                storea_local(lane${W}(piece, l), tile + (row + l) * ${x.pitch} + column);
@   else
            storea_local${W}(piece, tile + column * ${x.pitch} + row);
@   end
        }
}
@ end
@ local B_TILE, STAGE = KWG * a.pitch, KWG * (a.pitch + b.pitch)
@ local LOCAL_NUMBERS = math.max(2 * STAGE, KDIMC > 1 and MWG * NWG or 0)
@ local M, N = width(MRUN), width(NRUN)

// What one term of a work-item's sums is made from.
typedef struct { number a[${MWI}], b[${NWI}]; } factors;

INLINE void read_factors(factors *term, local const number *a, local const number *b, const int l)
{
    UNROLLED for (int i = 0; i < ${MWI}; i += ${MRUN})
        store_private${M}(loada_local${M}(a + l * ${a.pitch} + row_of(i)), term->a + i);
    UNROLLED for (int j = 0; j < ${NWI}; j += ${NRUN})
        store_private${N}(loada_local${N}(b + l * ${b.pitch} + column_of(j)), term->b + j);
}

// Goes to and fro, so that each product shares a factor with the one before.
INLINE void add_term(number sums[${NWI}][${MWI}], const factors *term)
{
@ local slow, slow_count, fast, fast_count = "j", NWI, "i", MWI
@ if SWEEP == "rows" then slow, slow_count, fast, fast_count = fast, fast_count, slow, slow_count end
    UNROLLED for (int ${slow} = 0; ${slow} < ${slow_count}; ${slow}++)
        UNROLLED for (int step = 0; step < ${fast_count}; step++) {
            const int ${fast} = ${slow} % 2 ? ${fast_count - 1} - step : step;
            sums[j][i] = mul_add(term->a[i], term->b[j], sums[j][i]);
        }
}
@ local function fetch(condition)
        if (${condition}) {
@ for _, x in ipairs(operands) do
            fetch_${x.name}(&${x.name}_held, ${x.buffer}, ${x.ld}, ${x.name}_outer, ${KWG});
            ${x.buffer} += ${KWG}${x.deep and "" or " * " .. x.ld};
@ end
        }
@ end

${kernel "xgemm_tiled"}
{
    local number tiles[${LOCAL_NUMBERS}] __attribute__((aligned(${WIDEST * BYTES})));
@ include "xgemm/locate.cl"
    const int id = get_local_id(0) % ${LAYER}, layer = ${KDIMC > 1 and "get_local_id(0) / " .. LAYER or 0};
@ if MDIMC > 1 and NDIMC > 1 then
    // Work-items stand in squares of four, whose reads of local memory pair up.
    const int x = id % 2 + id / 4 % ${MDIMC // 2} * 2, y = id / 2 % 2 + id / ${2 * MDIMC} * 2;
@ else
    const int x = id % ${MDIMC}, y = id / ${MDIMC};
@ end
    local const number *a = tiles + layer * ${TERMS * a.pitch} + x * ${MRUN};
    local const number *b = tiles + ${B_TILE} + layer * ${TERMS * b.pitch} + y * ${NRUN};

    // The last step, which alone may be short, is taken first.
    const int last = (depth - 1) / ${KWG} * ${KWG};
    a_share a_held;
    fetch_a(&a_held, A + last${a.deep and "" or " * lda"}, lda, a_outer, depth - last);
    b_share b_held;
    fetch_b(&b_held, B + last${b.deep and "" or " * ldb"}, ldb, b_outer, depth - last);
    stash_a(&a_held, tiles);
    stash_b(&b_held, tiles + ${B_TILE});
@ if FETCH == "early" then fetch("last > 0") end
    barrier(CLK_LOCAL_MEM_FENCE);

    number sums[${NWI}][${MWI}];
    FOR_EACH_SUM(1)
        sums[j][i] = zero();
    factors term, next;
    read_factors(&term, a, b, 0);
    #pragma unroll 1
    for (int stage = 0, left = last; left >= 0; left -= ${KWG}) {
@ if FETCH == "late" then fetch("left > 0") end
        #pragma unroll${KWI < TERMS and " " .. KWI or ""}
        for (int l = 1; l < ${TERMS}; l++) {
            read_factors(&next, a + stage, b + stage, l);
            add_term(sums, &term);
            term = next;
        }
        // The stage's last term is added after the barrier, while the next stage's first is read.
        stage ^= ${STAGE};
        stash_a(&a_held, tiles + stage);
        stash_b(&b_held, tiles + stage + ${B_TILE});
@ if FETCH == "early" then fetch("left > " .. KWG) end
        barrier(CLK_LOCAL_MEM_FENCE);
        read_factors(&next, a + stage, b + stage, 0);
        add_term(sums, &term);
        term = next;
    }
@ if KDIMC > 1 then

    // The upper half of the layers hands its sums to the lower, as many layers at once as there is room for.
@   local room = math.max(2 * STAGE // (MWG * NWG), 1)
    for (int layers = ${KDIMC}, giving; layers > 1; layers -= giving) {
        giving = min(layers / 2, ${room});
        const int giver = layer - (layers - giving);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (giver >= 0 && giver < giving)
            FOR_EACH_SUM(1)
                tiles[giver * ${MWG * NWG} + (j * ${MWI} + i) * ${LAYER} + id] = sums[j][i];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (layer < giving)
            FOR_EACH_SUM(1)
                sums[j][i] = add(sums[j][i], tiles[layer * ${MWG * NWG} + (j * ${MWI} + i) * ${LAYER} + id]);
    }
    if (layer > 0)
        return;
@ end

    const long row = corner.s0 + x * ${MRUN}, column = corner.s1 + y * ${NRUN};
@ include "xgemm/write.cl"
}
