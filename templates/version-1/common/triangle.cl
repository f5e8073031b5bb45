// For functions that take a kernel's local array. One that is left out of line may use another copy of it on PoCL.
#define INLINE static inline __attribute__((always_inline))

// A lower triangle, as a walk over A with steps of either sign.
typedef struct {
    const global input_t *corner;
    long down, across;
    int order;
    bool unit, conjugated;
} lower_triangle;

#define TRIANGLE_OF_ARGUMENTS {A + A_offset, A_down, lda, order, unit, conjugated}

static inline long distance_to(const lower_triangle *L, const int i, const int j)
{
    return i * L->down + j * L->across;
}

// Past its order the triangle goes on as the identity, so that whole blocks can be solved.
static inline number entry_at(const lower_triangle *L, const int i, const int j, const long from_corner)
{
    number value = i == j ? one() : zero();
    if (i < L->order && j + L->unit <= i)
        value = load(L->corner + from_corner);
    return L->conjugated ? conj(value) : value;
}

static inline number entry(const lower_triangle *L, const int i, const int j)
{
    return entry_at(L, i, j, distance_to(L, i, j));
}
