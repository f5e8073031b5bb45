@ -- The start of a kernel whose work-groups take blocks of `block_rows` rows. It moves the pointers, or with
@ -- `only_output` just O, to this work-group's sequence and the first of its heads.
@ local index = FORM == "general" and "long" or "int"
    // The heads that share one head of K and V are siblings. Row r is query r / siblings of sibling r % siblings.
    // Later rows see more keys, so their blocks start first.
    const ${index} siblings = heads / kv_heads, rows = queries * siblings;
    const size_t blocks = (rows + ${block_rows} - 1) / ${block_rows}, kv_matrix = get_group_id(0) / blocks;
    const ${index} first_row = (blocks - 1 - get_group_id(0) % blocks) * ${block_rows};
    const long sequence = kv_matrix / kv_heads, kv_head = kv_matrix % kv_heads;
@ for _, name in ipairs(only_output and { "O" } or { "Q", "K", "V", "mask", "O" }) do
@   local head = (name == "K" or name == "V") and "kv_head" or "kv_head * siblings"
    ${name} += ${name}_offset + sequence * ${name}_outer_stride + ${head} * ${name}_stride;
@ end
