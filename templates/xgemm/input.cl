@ -- The accessors of A and B, and the kernels that copy an operand through one; see kernels/xgemm/accessors.lua.
@ for _, X in ipairs { "A", "B" } do
@   local x = X:lower()

// Element (row, column) of one matrix of ${X}, before any transposition.
static inline number read_${x}_at(const extra_arguments *extra, global const ${extension.type_of(X)} *${X}, const long ld${x},
                               const long row, const long column, const long matrix)
{
    ${extension.hook("read_" .. x, ("return load(%s + row + column * ld%s);"):format(X, x))}
}
@   if launches("xgemm_read_" .. x) then

${kernel("xgemm_read_" .. x)}
{
    const extra_arguments extra = EXTRA_ARGUMENTS;
    const long column = get_global_id(0) / rows, row = get_global_id(0) - column * rows, matrix = get_group_id(1);
    if (column < columns)
        store_input(read_${x}_at(&extra, from + from_offset + matrix * from_stride, from_ld, row, column, matrix),
                    to + to_offset + matrix * to_stride + column * to_ld + row);
}
@   end
@ end
