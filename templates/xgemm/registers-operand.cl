@ -- How a work-item reads one operand of registers.cl, and how that is packed. It takes `it`, as registers.lua derives it.
@ local X, x, W = it.name, it.name:lower(), it.run > 1 and it.run or ""
@ -- The helpers convert halves through a private variable, which Mesa keeps in memory.
@ local function load(address, width, aligned)
@   local suffix, a = width > 1 and width or "", aligned and width > 1 and "a" or ""
@   if not IS_HALF then return ("load%s%s(%s)"):format(a, suffix, address) end
@   return ("vload%s_half%s(0, (global const half *)%s)"):format(a, suffix, address)
@ end
@ local along_k = it.k_major and not it.shuffled
@ local source = it.image and "read_only image1d_buffer_t " or "global const input_t *"
@ local formals = "number *to, " .. source .. X .. ", const long tile,\nconst uint ld, const uint first, const uint last"
// A work-item has COUNT of a tile's SIDE ${X == "A" and "rows" or "columns"}, in runs that start STEP apart.
enum {
    ${X}_K_MAJOR = ${it.k_major and 1 or 0}, ${X}_SIDE = ${it.side},
    ${X}_COUNT = ${it.count}, ${X}_RUN = ${it.run}, ${X}_STEP = ${it.step},
    // In registers, elements keep the order in which they were loaded.
    ${X}_NEXT_OUTER = ${along_k and "TERMS" or 1}, ${X}_NEXT_TERM = ${along_k and 1 or X .. "_COUNT"}
};
@ if not it.k_major then

// Reads term t, a run at a time.
INLINE void read_runs_of_${x}(
    ${formals}, const uint t)
{
    UNROLLED for (uint i = 0, ahead = 0; i < ${X}_COUNT; i += ${X}_RUN, ahead += ${X}_STEP) {
@   if it.image then
        const number4 run = read_imagef(${X}, (int)((ulong)tile / 4) + (int)((t * ${X}_SIDE + ahead) / 4 + first / 4));
@   elseif it.packed then
        global const input_t *from = past(${X} + tile, first) + (t * ${X}_SIDE + ahead);
        const number${W} run = ${load("from", it.run, true)};
@   else
        global const input_t *from = past(${X} + tile, t * ld + min(first + ahead, last / ${X}_RUN * ${X}_RUN));
        const number${W} run = ${load("from", it.run, ALIGNED)};
@   end
        store_private${W}(run, to + i);
    }
}
@ end

// Reads term t, and nothing past an edge.
INLINE void read_term_of_${x}(
    ${formals}, const uint t)
{
@ if it.packed then
    read_runs_of_${x}(to, ${X}, tile, ld, first, last, t);
@ else
    UNROLLED for (uint i = 0; i < ${X}_COUNT; i++) {
        const uint outer = min(first + i / ${X}_RUN * ${X}_STEP + i % ${X}_RUN, last);
        global const input_t *from = past(${X} + tile, ${it.k_major and "outer * ld + t" or "t * ld + outer"});
        to[i * ${X}_NEXT_OUTER] = ${load("from", 1)};
    }
@ end
}
@ if not it.shuffled then

// Reads TERMS terms from t on, with the widest loads.
INLINE void read_terms_of_${x}(
    ${formals}, const uint t)
{
@   if it.k_major then
@     local T = TERMS > 1 and TERMS or ""
    UNROLLED for (uint i = 0; i < ${X}_COUNT; i++) {
        const uint outer = min(first + i / ${X}_RUN * ${X}_STEP + i % ${X}_RUN, last);
        global const input_t *from = past(${X} + tile, outer * ld) + t;
        store_private${T}(${load("from", TERMS, ALIGNED)}, to + i * TERMS);
    }
@   else
    UNROLLED for (uint l = 0; l < TERMS; l++)
        read_runs_of_${x}(to + l * ${X}_COUNT, ${X}, tile, ld, first, last, t + l);
@   end
}
@ end
@ if it.packed then

// Copies ${X} into panels of SIDE by k. Past the edge, the last ${X == "A" and "row" or "column"} is repeated.
${kernel("xgemm_pack_" .. x)}
{
    enum { RUN = ${X}_RUN, SIDE = ${X}_SIDE, PACK_TERMS = ${PACK_TERMS}, K_MAJOR = ${it.stored_k_major and 1 or 0} };
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long runs = (outer + (SIDE - 1)) / SIDE * (SIDE / RUN), matrix = get_group_id(1);
    const long start = get_global_id(0) / runs * PACK_TERMS, first = get_global_id(0) % runs * RUN;
    if (start >= k)
        return;
    from += from_offset + matrix * from_stride + offset_of_${x}(&extra, matrix);
    to += to_offset + matrix * to_stride + first / SIDE * SIDE * k + first % SIDE;
    for (long l = start; l < min(start + PACK_TERMS, k); l++) {
        number run[RUN];
        UNROLLED for (int i = 0; i < RUN; i++)
            run[i] = load(from + operand_index(K_MAJOR, min(first + i, outer - 1), l, from_ld));
        storea_input${W}(load_private${W}(run), to + l * SIDE);
    }
}
@ end
