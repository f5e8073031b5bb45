@ -- The start of a kernel that tiles.launch plans: moves A and B to the work-group's part of them.
    const long2 corner = tile_corner(get_group_id(0), m, n);
    const long matrix = get_group_id(2), start = get_group_id(1) * share;
    const int depth = clip(k - start, share);
@ for _, x in ipairs(operands) do
@   local row, column = x.deep and "start" or x.first, x.deep and x.first or "start"
    ${x.buffer} += ${x.buffer}_offset + matrix * ${x.buffer}_stride + ${column} * ${x.ld} + ${row};
    const int ${x.name}_outer = clip(${x.extent} - ${x.first}, ${x.side});
@ end
