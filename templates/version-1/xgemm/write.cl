@ -- The end of a GPU kernel: writes `sums`, of which the first belongs at (`row`, `column`) of `matrix`.
@ local run, W = block.row_run, width(block.row_run)
    const int rows = clip(m - row, ${MWG}), columns = clip(n - column, ${NWG});
@ if launches "xgemm_reduce" then
    if (get_num_groups(1) > 1) {
        const long slice = matrix * get_num_groups(1) + get_group_id(1);
        partial += partial_offset + slice * partial_stride + column * partial_ld + row;
        FOR_EACH_SUM(${run})
            if (row_of(i) < rows & column_of(j) < columns)
                storea_global${W}(load_private${W}(&sums[j][i]), partial + column_of(j) * partial_ld + row_of(i));
        return;
    }
@ end
    global output_t *c = C + C_offset + matrix * C_stride + column * ldc + row;
    const number scale = from_scalar(beta);
    FOR_EACH_SUM(1)
        sums[j][i] = mul(from_scalar(alpha), sums[j][i]);
    // All of the block is read before any is written, so that the loads overlap.
    if (row_of(${block.rows - 1}) < rows && column_of(${block.columns - 1}) < columns
        && is_aligned(c, ldc * sizeof *c, ${run} * sizeof *c)) {
        if (!is_zero(scale))
            FOR_EACH_SUM(${run}) {
                const number${W} old = loada_output${W}(c + column_of(j) * ldc + row_of(i));
                UNROLLED for (int l = 0; l < ${run}; l++)
                    sums[j][i + l] = mul_add(scale, lane${W}(old, l), sums[j][i + l]);
            }
        FOR_EACH_SUM(${run})
            storea${W}(load_private${W}(&sums[j][i]), c + column_of(j) * ldc + row_of(i));
    } else {
        if (!is_zero(scale))
            FOR_EACH_SUM(1)
                if (row_of(i) < rows & column_of(j) < columns)
                    sums[j][i] = mul_add(scale, load_output(c + column_of(j) * ldc + row_of(i)), sums[j][i]);
        FOR_EACH_SUM(1)
            if (row_of(i) < rows & column_of(j) < columns)
                store(sums[j][i], c + column_of(j) * ldc + row_of(i));
    }
