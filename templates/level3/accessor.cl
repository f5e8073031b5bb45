@ -- The accessor of a matrix that is stored as one triangle. It takes the `triangle` and the `structure`: symmetric,
@ -- hermitian, or triangular with a non_unit or a unit diagonal.
enum { IS_MIRRORED = ${(structure == "symmetric" or structure == "hermitian") and 1 or 0} };

// Whether (i, j) is in the stored triangle, and not on the diagonal.
static inline bool is_stored(const long i, const long j) { return i ${triangle == "lower" and ">" or "<"} j; }

static inline number diagonal_element(global const input_t *p)
{
@ if structure == "unit" then
    return one();
@ elseif structure == "hermitian" then
    return (number){*(global const ${precision.input.word} *)p}; // the imaginary part need not be set
@ else
    return load(p);
@ end
}

// Element (i, j) of the whole matrix. The other triangle is never read.
static inline number element(global const input_t *A, const long ld, const long i, const long j)
{
    if (i == j)
        return diagonal_element(A + i + j * ld);
    if (is_stored(i, j))
        return load(A + i + j * ld);
    return IS_MIRRORED ? ${structure == "hermitian" and "conj" or ""}(load(A + j + i * ld)) : zero();
}
