@ -- op(X) at (i, j)
@ local function element(X, mode, i, j)
@   if mode ~= "N" then i, j = j, i end
@   local value = ("load(%s + %s + %s * ld%s)"):format(X, i, j, X:lower())
@   return mode == "C" and "conj(" .. value .. ")" or value
@ end
@ local MWG, NWG = MDIMCD * MWID, NDIMCD * NWID
// GEMM straight from global memory. A work-group computes ${MWG} x ${NWG} of C, and a work-item ${MWID} x ${NWID}.
${helpers}

${kernel "xgemm_direct"}
{
    // Groups are numbered along one dimension, as some devices allow few in the others.
    const long tiles_m = (m + ${MWG - 1}) / ${MWG}, tiles_n = (n + ${NWG - 1}) / ${NWG};
    const long tile = get_group_id(0), matrix = tile / (tiles_m * tiles_n);
    const long first_row = tile % tiles_m * ${MWG} + get_local_id(0);
    const long first_column = tile / tiles_m % tiles_n * ${NWG} + get_local_id(1) * ${NWID};
    A += A_offset + matrix * A_stride;
    B += B_offset + matrix * B_stride;
    C += C_offset + matrix * C_stride;

    // Past an edge the last row or column is read again, and the result is dropped.
@ for i = 0, MWID - 1 do
    const long row${i} = min(first_row + ${i * MDIMCD}, m - 1);
@ end
    long column[${NWID}];
    number sums[${NWID}][${MWID}];
    #pragma unroll
    for (int j = 0; j < ${NWID}; j++) {
        column[j] = min(first_column + j, n - 1);
        #pragma unroll
        for (int i = 0; i < ${MWID}; i++)
            sums[j][i] = zero();
    }

    const long depth = is_zero(from_scalar(alpha)) ? 0 : k;
    for (long l = 0; l < depth; l++) {
        const number a[${MWID}] = {
@ for i = 0, MWID - 1 do
            ${element("A", transa, "row" .. i, "l")},
@ end
        };
        #pragma unroll
        for (int j = 0; j < ${NWID}; j++) {
            const number b = ${element("B", transb, "l", "column[j]")};
            #pragma unroll
            for (int i = 0; i < ${MWID}; i++)
                sums[j][i] = mul_add(a[i], b, sums[j][i]);
        }
    }

    #pragma unroll
    for (int j = 0; j < ${NWID}; j++) {
        #pragma unroll
        for (int i = 0; i < ${MWID}; i++) {
            const long row = first_row + i * ${MDIMCD};
            if (row < m && first_column + j < n) {
                global output_t *c = C + row + column[j] * ldc;
                number result = depth > 0 ? mul(from_scalar(alpha), sums[j][i]) : zero();
                if (!is_zero(from_scalar(beta)))
                    result = mul_add(from_scalar(beta), load_output(c), result);
                store(result, c);
            }
        }
    }
}
