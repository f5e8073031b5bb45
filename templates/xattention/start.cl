@ -- The start of a kernel whose work-groups take blocks of `block_rows` rows. It moves the pointers, or with
@ -- `only_output` just O, to this work-group's sequence and the first of its heads.
@ local index = FORM == "general" and "long" or "int"
    // The heads that share one head of K and V are siblings. Row r is query r / siblings of sibling r % siblings.
    // Later rows see more keys, so their blocks start first.
    // Divisions of 64 bits would take many of a GPU's registers.
    const ${index} siblings = (u${index})heads / (u${index})kv_heads, rows = queries * siblings;
    const u${index} group = get_group_id(0), blocks = (rows + ${block_rows} - 1) / ${block_rows};
    const u${index} matrix = group / blocks;
    const ${index} first_row = (blocks - 1 - group % blocks) * ${block_rows};
    const long kv_matrix = matrix, sequence = matrix / (u${index})kv_heads, kv_head = matrix % (u${index})kv_heads;
@ for _, name in ipairs(only_output and { "O" } or { "Q", "K", "V", "mask", "O" }) do
@   local head = (name == "K" or name == "V") and "kv_head" or "kv_head * siblings"
    ${name} += ${name}_offset + sequence * ${name}_outer_stride + ${head} * ${name}_stride;
@ end
