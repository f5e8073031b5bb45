// Puts the slices of a row on one scale, and adds them up in order.
${kernel "xattention_combine"}
{
@ include("xattention/start.cl", { block_rows = 1, only_output = true })
    const global number *records = RECORD(first_row, 0, slices);
    const int pitch = value_size + 2;
    number overall = -FLT_MAX;
    #pragma unroll 8
    for (int slice = 0; slice < (int)slices; slice++)
        overall = LARGER(records[slice * pitch + value_size], overall);
    for (int column = get_local_id(0); column < value_size; column += get_local_size(0)) {
        number sum = 0, weight = 0;
        #pragma unroll 8
        for (int slice = 0; slice < (int)slices; slice++) {
            const global number *record = records + slice * pitch;
            const number kept = WEIGHT(1, record[value_size], overall);
            sum = mul_add(record[column], kept, sum);
            weight = mul_add(record[value_size + 1], kept, weight);
        }
        store(sum * RECIPROCAL(weight), O_ROW(first_row) + column);
    }
}
