@ -- Takes the place of common/triangle.cl where A is banded or packed.
@ include("common/inline.cl")
@ include("common/band.cl")

// A lower triangle, as a walk over A from its first or its last element. It has `reach` diagonals below the main one.
typedef struct {
    const global input_t *A;
    band stored;
    int order, reach, sign;
    bool unit, conjugated, transposed;
} lower_triangle;

#define TRIANGLE_OF_ARGUMENTS {A + A_offset, BAND_OF_ARGUMENTS, n, below + above, sign, unit, conjugated, transposed}

// Whether the previous launch had a work-group for this one's block, which then left it in `rests`.
static inline bool was_reached(const lower_triangle *L) { return (get_group_id(0) + 1) * BLOCK < L->reach; }

// The part of A that starts at a row and a column.
typedef struct {
    const global input_t *A;
    const band *stored;
    long row, column;
} block;

static inline block block_at(const lower_triangle *L, const int i, const int j)
{
    const long row = L->sign > 0 ? i : L->order - 1 - i, column = L->sign > 0 ? j : L->order - 1 - j;
    return (block){L->A, &L->stored, L->transposed ? column : row, L->transposed ? row : column};
}

// Past its order the triangle goes on as the identity, so that whole blocks can be solved.
static inline number entry(const lower_triangle *L, const int i, const int j)
{
    const block at = block_at(L, i, j);
    number value = i == j ? one() : zero();
    if (i < L->order && j + L->unit <= i && i - j <= L->reach)
        value = load(L->A + column_start(&L->stored, at.column) + at.row);
    return L->conjugated ? conj(value) : value;
}
@ for _, W in ipairs(widths) do

// Elements down a column of a block. Those outside the band are zero.
static inline number${W} load_in_band${W}(const block *a, const int i, const int j)
{
    const long row = a->row + i, column = a->column + j;
    const long first = first_row_of(a->stored, column), end = end_row_of(a->stored, column);
    const global input_t *p = a->A + column_start(a->stored, column) + row;
    if (row >= first && row + ${W == "" and 1 or W} <= end)
        return load${W}(p);
@   if W ~= "" then
    if (row + ${W} > first && row < end) {
        number elements[${W}];
        for (int l = 0; l < ${W}; l++)
            elements[l] = row + l >= first && row + l < end ? load(p + l) : zero();
        return load_private${W}(elements);
    }
@   end
    return zero${W}();
}
@ end
