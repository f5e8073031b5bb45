@ -- xsyr updates only a triangle, and may add a second product. Each has a vector down the columns and one across them.
@ local symmetric = launches "xsyr"
@ local conjugating = symmetric and ({ left = "x", right = "y" })[conjugate] or conjugated
@ local terms = { { down = "x", across = "y", scale = "from_scalar(alpha)" } }
@ if symmetric and rank == 1 then
@   terms[1] = { down = "x", across = "x", scale = precision.can.conjugate and "(number){real_alpha}" or terms[1].scale }
@ elseif symmetric then
@   terms[2] = { down = "y", across = "x", scale = "conj(from_scalar(alpha))" }
@ end
// A += alpha * op(x) * y'. A work-group updates one tile; tiles are numbered down the columns.
@ include("stream/runs.cl", { conjugating = conjugating == "x" })
@ if symmetric then include("common/band.cl") end

enum { WGS1 = ${WGS1}, WGS2 = ${WGS2}, WPT = ${WPT}, ROWS = ${ROWS}, COLUMNS = ${COLUMNS} };

${kernel(symmetric and "xsyr" or "xger")}
{
    // Dividing longs is slow, and 32 bits are enough: no device has the memory for 2^32 tiles.
    const uint tiles_down = divide_up(m, ROWS), tile = get_group_id(0);
    const long first_row = (long)(tile % tiles_down) * ROWS;
    const long first_column = (long)(tile / tiles_down) * COLUMNS + get_local_id(1) * WPT;
    const int lane = get_local_id(0), rows = min(m - first_row, (long)ROWS), columns = min(n - first_column, (long)WPT);
    const int whole = in_runs && columns == WPT ? rows / VW * VW : 0;

    // The columns reach from row `top` to `bottom` of the tile. From `first` to `end` they are moved in runs.
@ if symmetric then
    const band b = BAND_OF_ARGUMENTS;
    const int diagonal = clamp(first_column - first_row, (long)-WPT, (long)ROWS);
    const int top = above ? 0 : max(diagonal, 0), bottom = above ? min(diagonal + WPT, rows) : rows;
    const int first = above ? 0 : (diagonal + WPT + VW - 1) / VW * VW;
    const int end = max(above ? min(diagonal / VW * VW, whole) : whole, first);
    if (top >= bottom)
        return;
#define IS_STORED(i, j) ((j) < columns && (above ? (i) <= diagonal + (j) : (i) >= diagonal + (j)))
@ else
    const int top = 0, bottom = rows, first = 0, end = whole;
#define IS_STORED(i, j) ((j) < columns)
@ end

    global output_t *column[WPT];
    number factors[${#terms}][WPT];
    #pragma unroll
    for (int j = 0; j < WPT; j++) {
        column[j] = A + A_offset + first_row + ${symmetric and "column_start(&b, first_column + j)" or "(first_column + j) * lda"};
@ for t, term in ipairs(terms) do
@   local element = ("load(V + V_offset + min(first_column + j, n - 1) * incV)"):gsub("V", term.across)
        factors[${t - 1}][j] = mul(${term.scale}, ${conjugating == "y" and "conj(" .. element .. ")" or element});
@ end
    }
@ for _, term in ipairs(terms) do
    ${term.down} += ${term.down}_offset + first_row * inc${term.down};
@ end

    for (int i = first + lane * VW; i < end; i += WGS1 * VW) {
        run sums[WPT];
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            sums[j] = load_output_run(column[j] + i);
@ for t, term in ipairs(terms) do
@   local v = term.down
        const run ${v}_run = op_run(x_in_runs ? load_run(${v} + i) : gather(${v} + i * inc${v}, inc${v}, VW));
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            sums[j] = mul_add${VW}(${v}_run, splat${VW}(factors[${t - 1}][j]), sums[j]);
@ end
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            store_run(sums[j], column[j] + i);
    }
    for (int rest = top + lane; rest < bottom - (end - first); rest += WGS1) {
        const int i = rest < first ? rest : rest + (end - first);
        number sums[WPT];
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            sums[j] = IS_STORED(i, j) ? load_output(column[j] + i) : zero();
@ for t, term in ipairs(terms) do
@   local v = term.down
        const number ${v}_element = op(load(${v} + i * inc${v}));
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            sums[j] = mul_add(${v}_element, factors[${t - 1}][j], sums[j]);
@ end
        #pragma unroll
        for (int j = 0; j < WPT; j++)
            if (IS_STORED(i, j))
                store(${symmetric and "i == diagonal + j ? on_diagonal(sums[j]) : " or ""}sums[j], column[j] + i);
    }
}
