@ -- Reads a warp's fragments of one operand from local memory. It takes the operand's `name`, its `tile` as mma.lua
@ -- derives it, the number of `fragments` along a warp's part of the tile, and the `step` from one to the next.
@ local X, x, BYTES = name, name:lower(), precision.input.bytes
@ local theirs = X == "A" and "b" or "a"
@ local layout = instruction[theirs]
@ local REGISTERS, SHARED = layout.registers, layout.elements // layout.registers
@
@ -- The outer index and the term at which register r of the first lane starts, counting through all the fragments.
@ local function start(r)
@   local row, column = layout.place(0, r % REGISTERS * SHARED)
@   if theirs == "b" then row, column = column, row end
@   return r // REGISTERS * step + row, column
@ end
// A tile of ${X} is ROWS by COLUMNS as it is stored. In local memory each PACKED columns are interleaved into one, and
// those are PITCH apart.
enum {
    ${X}_K_MAJOR = ${tile.k_major and 1 or 0}, ${X}_ROWS = ${tile.rows}, ${X}_COLUMNS = ${tile.columns},
    ${X}_PACKED = ${tile.packed}, ${X}_PITCH = ${tile.pitch},
    ${X}_FRAGMENTS = ${fragments}, ${X}_REGISTERS = ${REGISTERS}
};
@ if tile.packed > 1 then
#define ${x}_index(outer, term) ((outer) * ${X}_PACKED + (term) / ${X}_PACKED * ${X}_PITCH + (term) % ${X}_PACKED)
@ elseif tile.k_major then
#define ${x}_index(outer, term) ((outer) * ${X}_PITCH + (term))
@ else
#define ${x}_index(outer, term) ((outer) + (term) * ${X}_PITCH)
@ end

// A warp's fragments for the terms of one instruction.
typedef ${precision.parts > 1 and "number" or layout.register} ${x}_register;
typedef struct { ${x}_register at[${X}_FRAGMENTS * ${X}_REGISTERS]; } ${x}_fragments;

@ local count = math.min(fragments * REGISTERS, 4)
@ if tile.by_ldmatrix then
@   include("matrix/ldmatrix.cl", { name = "ldmatrix_" .. x, count = count, transposed = not tile.k_major })

@ end
// Reads those that start at `outer` and `term` in the tile.
INLINE void read_${x}(const matrix_unit unit, ${x}_fragments *to, local const input_t *tile, const int outer,
                   const int term)
{
    const int lane_id = get_local_id(0) % MATRIX_LANES;
    tile += ${x}_index(outer, term);
@ if tile.by_ldmatrix then
    // Each eight lanes point to what one register gets.
    tile += lane_id % 8 * ${X}_PITCH + lane_id / 8 % 2 * ${x}_index(${("%d, %d"):format(start(1))})
          + lane_id / 16 * ${count == 4 and ("%s_index(%d, %d)"):format(x, start(2)) or 0};
    UNROLLED for (int i = 0; i < ${X}_FRAGMENTS; i += ${count // REGISTERS})
        ldmatrix_${x}(unit, to->at + i * ${X}_REGISTERS, tile, ${x}_index(i * ${step}, 0) * ${BYTES});
@ else
@   local outer_axis, term_axis = theirs == "a" and "row" or "column", theirs == "a" and "column" or "row"
    tile += ${x}_index(matrix_${theirs}_${outer_axis}(lane_id, 0), matrix_${theirs}_${term_axis}(lane_id, 0));
@   -- A lane's registers go through the outer indices first, and then the terms. Adjacent ones are read as one vector.
@   local outers, width = 1, 1
@   while outers < REGISTERS and select(2, start(outers)) == 0 do outers = outers * 2 end
@   local term_step = select(2, start(outers))
@   if tile.k_major and BYTES < 4 and outers == 1 and term_step == SHARED then width = math.min(REGISTERS, 4) end
    enum { OUTERS = ${outers}, OUTER_STEP = ${step // outers} };
    enum { TERMS = ${REGISTERS // outers}, TERM_STEP = ${term_step} };
    UNROLLED for (int i = 0; i < ${X}_FRAGMENTS * OUTERS; i++)
        UNROLLED for (int l = 0; l < TERMS; l += ${width}) {
            local const input_t *from = tile + ${x}_index(i * OUTER_STEP, 0) + ${x}_index(0, l * TERM_STEP);
            ${x}_register *into = to->at + i / OUTERS * ${X}_REGISTERS + l * OUTERS + i % OUTERS;
@   if width > 1 then
            vstore${width}(*(local const uint${width} *)from, 0, into);
@   elseif precision.parts > 1 then
            *into = ${tile.conjugated and "conj" or ""}(loada_local((local const number *)from));
@   else
            *into = *(local const ${x}_register *)from;
@   end
        }
@ end
}
