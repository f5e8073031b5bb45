@ -- The two products of xattention/wgmma.cl. Tiles are boxes of 64 columns side by side, as the TMA swizzles them.
@ local function numbered(first, count)
@   local names = {}
@   for index = 1, count do names[index] = "%" .. first + index - 1 end
@   return table.concat(names, ",")
@ end
@ local function eights(count)
@   local calls = {}
@   for index = 0, count - 1, 8 do calls[#calls + 1] = ("EIGHT(c, d + %d)"):format(index) end
@   return table.concat(calls, ", ")
@ end
// Registers as operands, with the constraint c.
#define FOUR(c, d) c((d)[0]), c((d)[1]), c((d)[2]), c((d)[3])
#define EIGHT(c, d) FOUR(c, d), FOUR(c, d + 4)
#define SCORES(c, d) ${eights(KB // 2)}
#define SUMS(c, d) ${eights(D // 2)}

#define WGMMA(columns) "wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32.${FACTOR}.${FACTOR} "
#define COMMIT() __asm__ volatile(SM_90A("wgmma.commit_group.sync.aligned") ::: "memory")
// Waits until only so many products are under way. The operands are what must not be touched before.
#define FINISH(left, ...) __asm__ volatile(SM_90A("wgmma.wait_group.sync.aligned " #left) : __VA_ARGS__ :: "memory")

// Where 16 bytes of a warpgroup's tile of Q are.
INLINE uint chunk_of_q(const uint tile, const uint row, const uint chunk)
{
    return tile + chunk / 8 * Q_BOX_BYTES + row * 128 + (chunk ^ row) % 8 * 16;
}

@ local n = KB // 2
@ local q_terms = HOLDQ and "{" .. numbered(n + 1, 4) .. "}" or "%" .. n + 1
@ if HOLDQ then
typedef struct { uint terms[D / 16][4]; } q_operand;

INLINE void prepare_q(q_operand *q, const uint tile)
{
    const uint row = get_local_id(0) / 32 % 4 * 16 + lane_index() % 16;
    FOR(l, D / 16)
        __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : FOUR("=r", q->terms[l]) : "r"(chunk_of_q(tile, row, 2 * l + lane_index() / 16)) : "memory");
}

#define Q_TERMS(l) FOUR("r", q->terms[l])
@ else
typedef ulong q_operand;

INLINE void prepare_q(q_operand *q, const uint tile) { *q = describe(tile, 128, Q_BOX_BYTES); }

#define Q_TERMS(l) "l"(*q + (l / 4 * Q_BOX_BYTES + l % 4 * 32) / 16)
@ end

// Starts scores = Q * K'.
INLINE void start_scores(float scores[KB / 2], const q_operand *q, const uint k_tile)
{
#define MULTIPLY(l, adds, c) \
    __asm__ volatile(SM_90A(WGMMA(${KB}) "{${numbered(0, n)}}, " \
                            "${q_terms}, %${n}, " #adds ", 1, 1, ${HOLDQ and "0" or "0, 0"}") \
                     : SCORES(c, scores) : "l"(keys + (l / 4 * BOX_BYTES + l % 4 * 32) / 16), Q_TERMS(l) : "memory")
    const ulong keys = describe(k_tile, 128, BOX_BYTES);
    __asm__ volatile(SM_90A("wgmma.fence.sync.aligned") ::: "memory");
    MULTIPLY(0, 0, "=f");
    UNROLLED for (int l = 1; l < D / 16; l++)
        MULTIPLY(l, 1, "+f");
    COMMIT();
}

// Starts sums += weights * V, which reads V down its columns.
INLINE void start_sums(float sums[D / 2], uint weights[KB / 16][4], const uint v_tile)
{
    const ulong values = describe(v_tile, 128, BOX_BYTES);
    FOR(l, KB / 16)
        __asm__ volatile("" : FOUR("+r", weights[l])); // they must be written before the fence
    __asm__ volatile(SM_90A("wgmma.fence.sync.aligned") : SUMS("+f", sums) :: "memory");
    FOR(l, KB / 16)
        __asm__ volatile(SM_90A(WGMMA(${D}) "{${numbered(0, D // 2)}}, "
                                "{${numbered(D // 2 + 1, 4)}}, %${D // 2}, 1, 1, 1, 1")
                         : SUMS("+f", sums) : "l"(values + l * 128), FOUR("r", weights[l]) : "memory");
    COMMIT();
}
