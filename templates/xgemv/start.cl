@ -- The start of the main kernel. In a batch, it moves the buffers to the work-group's product.
${kernel(launches "xgemv_batched" and "xgemv_batched" or "xgemv")}
{
@ if launches "xgemv_batched" then
    A += get_group_id(2) * A_stride;
    x += get_group_id(2) * x_stride;
    y += get_group_id(2) * y_stride;
    if (get_num_groups(1) > 1)
        partial += get_group_id(2) * get_num_groups(1) * length;
@ end
