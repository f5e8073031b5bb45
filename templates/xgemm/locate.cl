@ -- The start of a kernel that tiles.launch plans: moves A and B to the work-group's part of them.
    const long2 corner = tile_corner(get_group_id(0), m, n);
    const long matrix = get_group_id(2), start = get_group_id(1) * share;
    const int depth = clip(k - start, share);
@ for _, x in ipairs(operands) do
    ${x.buffer} += ${x.buffer}_offset + matrix * ${x.buffer}_stride + ${x.deep and x.first or "start"} * ${x.ld} + ${x.deep and "start" or x.first};
    const int ${x.name}_outer = clip(${x.extent} - ${x.first}, ${x.side});
@ end
