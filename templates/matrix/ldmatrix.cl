@ -- NVIDIA's ldmatrix, or its emulation, as the function `name`. It comes after common/matrix.cl, and takes the
@ -- `instruction`, the `count` of matrices (2 or 4), and whether they are `transposed`.
@ local qualifiers = ("x%d%s"):format(count, transposed and ".trans" or "")
// ldmatrix.${qualifiers} loads matrices of 8 x 8 shorts, each into one register of every lane. Lane l says where row
// l % 8 of matrix l / 8 is: `offset` bytes past `row`.
INLINE void ${name}(const matrix_unit unit, uint *to, local const void *row, const int offset)
{
@ if not instruction.emulated then
@   local numbers, bound = {}, {}
@   for r = 1, count do numbers[r], bound[r] = "%" .. r - 1, ('"=r"(to[%d])'):format(r - 1) end
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.${qualifiers}.shared.b16 "
                     "{${table.concat(numbers, ", ")}}, [%${count}];"
                     : ${table.concat(bound, ", ")}
                     : "r"((uint)(size_t)row + offset) : "memory");
@ else
    const int lane_id = get_local_id(0) % 32, outer = lane_id / 4, inner = lane_id % 4 * 2;
    local const ushort *from = (local const ushort *)row + offset / 2;
    local ushort *matrices = (local ushort *)unit;
    MATRIX_UNROLLED for (int i = 0; i < 8; i++)
        matrices[lane_id * 8 + i] = (size_t)from % 16 == 0 ? from[i] : 0xffff; // the hardware would fault
    barrier(CLK_LOCAL_MEM_FENCE);
    enum { OUTER_STEP = ${transposed and 1 or 8}, INNER_STEP = ${transposed and 8 or 1} };
    MATRIX_UNROLLED for (int r = 0; r < ${count}; r++) {
        local const ushort *pair = matrices + r * 64 + outer * OUTER_STEP + inner * INNER_STEP;
        to[r] = upsample(pair[INNER_STEP], pair[0]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
@ end
}
