// A team of LANES work-items takes WPT of the tile's columns, and goes down them in steps of LANES runs.
enum { LANES = ${LANES}, TEAMS = WGS / LANES, STEP = LANES * VW };

// A team's part of the band, in rows of the tile. Column w has those from first + w to end + w, within `rows`.
typedef struct { int first, end, rows, columns; } outline;

static inline bool holds(const outline *own, const int row, const int w)
{
    return row >= own->first + w & row < (w < own->columns ? min(own->end + w, own->rows) : 0);
}

static inline int clip(const long row) { return clamp(row, (long)-WPT, (long)ROWS); }

${kernel "xgbmv"}
{
    const band b = BAND_OF_ARGUMENTS;
    const int item = get_local_id(0), lane = item % LANES, team = item / LANES;
    const long panel = (uint)get_group_id(0) / (uint)strips, strip = (uint)get_group_id(0) % (uint)strips;
    const long top = top_of(&b, panel) + strip * ROWS, left = panel * COLUMNS + team * WPT;
    const int height = clip(bottom_of(&b, panel) - top);
    const outline own = {clip(left - above - top), clip(left + below + 1 - top), clip(m - top),
                         clamp(n - left, 0L, (long)WPT)};
    A += A_offset;
    x += x_offset;

    const global input_t *column[WPT];
    column[0] = A + column_start(&b, left) + top;
    #pragma unroll
    for (int w = 1; w < WPT; w++)
        column[w] = column[w - 1] + lda + A_curve * (left + w);
@ if along_rows then
    local number across[TEAMS][ROWS];
    number factors[WPT];
    #pragma unroll
    for (int w = 0; w < WPT; w++)
        factors[w] = height > 0 && w < own.columns ? load(x + (left + w) * incx) : zero();
@ end
@ if down_columns then
    local number down[COLUMNS][LANES + 1];
    const global input_t *own_x = x + top * incx;
    number dots[WPT];
    #pragma unroll
    for (int w = 0; w < WPT; w++)
        dots[w] = zero();
@ end

@ -- One step for the rows `row + v * spacing`, once they are in `a`. `stored` says whether a[w][v] is in the band.
@ local function multiply(spacing, stored)
            #pragma unroll
            for (int v = 0; v < VW; v++) {
                const int i = row + v * ${spacing};
@   if along_rows then
                number sum = zero();
                #pragma unroll
                for (int w = 0; w < WPT; w++)
                    sum = ${stored} ? mul_add(in_row(a[w][v], conjugated), factors[w], sum) : sum;
                across[team][i] = sum;
@   end
@   if down_columns then
                const number factor = load(own_x + ${stored == "true" and "i" or "min(i, own.rows - 1)"} * incx);
                #pragma unroll
                for (int w = 0; w < WPT; w++)
                    dots[w] = ${stored} ? mul_add(in_column(a[w][v], conjugated), factor, dots[w]) : dots[w];
@   end
            }
@ end
@ -- A step at the band's edge, or where runs are not aligned. A team's loads are then of adjacent single elements.
@ local function by_elements(stored)
            const int row = start + lane;
            #pragma unroll
            for (int w = 0; w < WPT; w++)
                #pragma unroll
                for (int v = 0; v < VW; v++)
                    a[w][v] = ${stored} ? load(column[w] + row + v * LANES) : zero();
@   multiply("LANES", stored)
@ end
    for (int start = 0; start < height; start += STEP) {
        number a[WPT][VW];
        if (start + STEP <= own.first || start >= own.end + WPT - 1) {
@ if along_rows then
            #pragma unroll
            for (int v = 0; v < VW; v++)
                across[team][start + lane + v * LANES] = zero();
@ end
        } else if (!holds(&own, start, WPT - 1) || !holds(&own, start + STEP - 1, 0)) {
@ by_elements("holds(&own, row + v * LANES, w)")
@ if VW > 1 then
        } else if (in_runs) {
            const int row = start + lane * VW;
            #pragma unroll
            for (int w = 0; w < WPT; w++)
                store_private${VW}(load_run(column[w] + row), a[w]);
@ multiply(1, "true")
@ end
        } else {
@ by_elements("true")
        }
    }

@ if down_columns then
    #pragma unroll
    for (int w = 0; w < WPT; w++)
        down[team * WPT + w][lane] = dots[w];
@ end
    barrier(CLK_LOCAL_MEM_FENCE);
@ if along_rows then
    for (int i = item; i < height; i += WGS) {
        number total = across[0][i];
        for (int other = 1; other < TEAMS; other++)
            total = add(total, across[other][i]);
        store_global(total, row_sums + panel * row_sums_ld + strip * ROWS + i);
    }
@ end
@ if down_columns then
    for (int j = WGS - 1 - item; j < (height > 0 ? COLUMNS : 0); j += WGS) {
        const number start = strip == 0 ? first_term(&b, A, x, incx, panel * COLUMNS + j) : zero();
        number total = down[j][0];
        for (int other = 1; other < LANES; other++)
            total = add(total, down[j][other]);
        store_global(add(total, start), column_sums + strip * column_sums_ld + panel * COLUMNS + j);
    }
@ end
}

// A work-group takes `lanes` elements of y, and its teams share the sums for each.
${kernel "xgbmv_epilogue"}
{
    local number sums[WGS];
    const band b = {m, n, below, above};
    const int item = get_local_id(0), team = item / (int)lanes, teams = WGS / (int)lanes;
    const long i = get_group_id(0) * lanes + item % (int)lanes, length = ${op == "N" and "m" or "n"};
    number total = i < length ? COLLECT(i, team, teams) : zero();
    sums[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= length || team > 0)
        return;
    for (int other = 1; other < teams; other++)
        total = add(total, sums[item + other * (int)lanes]);
    update(y + y_offset + i * incy, total, alpha, beta);
}
