/* The benchmark: whole calls of Hone and of its peers, timed in turn. See docs/performance.md. */
#ifndef BENCH_H
#define BENCH_H

#include <hone.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Problems */

enum precision {
    SINGLE,
    DOUBLE,
    COMPLEX_SINGLE,
    COMPLEX_DOUBLE,
    HALF,
    BFLOAT16,
    INT8,
    E4M3,
    E5M2,
    TF32,
    PRECISIONS
};

/* A real number's format in memory. */
struct format {
    size_t bytes;
    int exponent_bits, fraction_bits; /* 0 for an integer */
};

struct precision_facts {
    const char *name;
    char letter; /* BLAS's prefix, or 0 */
    int parts;   /* real numbers in an element */
    const struct format *storage, *scalar, *output;
};

extern const struct precision_facts precisions[PRECISIONS];

/* Every routine is seen as a product, output (m x n) from left (m x k) and right (k x n), with the sizes that
 * it lacks held at 1. Calls are column-major and dense, with alpha = 1, and triangles are lower. Beta is 1 if
 * the routine reads its output, and otherwise 0.
 */
struct problem {
    const struct routine *routine;
    size_t m, n, k, batch;
    enum precision precision;
    bool transa, transb;
};

enum operand { A, B, C, OPERANDS }; /* left, right and output */

/* An operand as it lies in memory. */
struct shape {
    size_t rows, columns;
};

struct shape shape_of(const struct problem *problem, enum operand operand);
size_t element_bytes(enum precision precision); /* of an input */
const struct format *format_of(const struct problem *problem, enum operand operand);
size_t operand_element_bytes(const struct problem *problem, enum operand operand);
bool is_gemm(const struct problem *problem);
bool is_solve(const struct problem *problem);
bool is_streaming(const struct problem *problem);
/* Bytes moved by a streaming routine, or else floating-point operations. */
double work_of(const struct problem *problem);
/* A streaming problem in another precision, resized so that its largest operand keeps its bytes. */
struct problem as_many_bytes(const struct problem *problem, enum precision precision);

/* Cases */

enum { LABEL_SIZE = 96 };

struct bench_case {
    const char *table;
    struct problem problem;
    bool lone; /* each call is waited for */
};

struct cases {
    struct bench_case *items;
    size_t count;
};

void add_problem(struct cases *cases, const char *table, struct problem problem);
/* Appends the case that text names, as in "gemm/single/64x64x64/NT". Exits if it names none. */
void add_case(struct cases *cases, const char *table, const char *text);
void add_tables(struct cases *cases, bool on_cpu);
/* The tables of the shapes that programs use, and one of seeded shapes of those kinds. */
void add_shapes(struct cases *cases, bool on_cpu, unsigned long long seed);
void label_case(const struct bench_case *item, char label[LABEL_SIZE]);

/* Peers */

struct device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    bool is_cpu, is_nvidia;
    bool without_rows; /* Hone treats it as one that nobody has tuned */
};

extern struct device device;

/* Where a peer keeps its operands. Failures exit. */
struct memory {
    void *(*allocate)(size_t bytes, int slot); /* on a CPU, the memory of shared_memory() */
    void (*release)(void *buffer);
    void (*write)(void *buffer, size_t offset, const void *from, size_t bytes);
    void (*read)(void *buffer, size_t offset, void *to, size_t bytes);
};

extern const struct memory opencl_memory;

/* On a CPU the contenders work in the same memory, because where pages happen to lie moves a speed by a
 * quarter. There is a slot for each operand of a case, and as many for a contender that has another problem.
 * A call may free what an earlier one returned for fewer bytes. */
enum { SLOTS = 2 * OPERANDS };
void *shared_memory(size_t bytes, int slot);

/* A problem with its arguments in place. */
struct call {
    struct problem problem;
    void *buffers[OPERANDS];
    struct shape shapes[OPERANDS];
    const void *one, *zero;    /* scalars of the precision */
    size_t *offsets[OPERANDS]; /* of each batch */
    void *ones, *zeros;        /* a scalar for each batch */
};

enum outcome { DONE, UNSUPPORTED, FAILED };

struct peer {
    const char *name;
    const struct memory *memory;
    bool widens_16_bit; /* runs half and bfloat16 GEMM in single, having neither */
    unsigned first_index;
    /* Whether the peer is installed, and runs on the device. */
    bool (*open)(void);
    /* Makes the call this many times, back to back, and then waits for the result. */
    enum outcome (*run)(const struct call *call, int times);
};

extern const struct peer hone_peer, single_peer, openblas_peer, mkl_peer, cublas_peer, clblast_peer,
    clblast_best_peer;

/* Operands */

struct operands;

/* Seeded random operands, and samples of the output that they should give. They last until the next are
 * made in that precision, and are given to free(). */
struct operands *make_operands(const struct problem *problem);
struct call place_operands(const struct operands *operands, const struct memory *memory, int first_slot);
/* Whether the output is right after one call. */
bool output_is_right(const struct operands *operands, const struct peer *peer, const struct call *call);
void release_operands(struct call *call, const struct memory *memory);

/* Support */

typedef void (*function)(void);

_Noreturn void fail(const char *format, ...);
void check_opencl(cl_int status, const char *what);
void *allocate(size_t count, size_t size);
double seconds(void);
/* The file of --lock. The types are fcntl's. Until one is opened, setting the lock does nothing. */
void open_timing_lock(const char *path);
void set_timing_lock(short type);
/* The next of a seeded series, in [0, 1). */
double uniform(unsigned long long *state);
/* Sorts the values, and returns the one at a fraction of the way through them. */
double quantile(double *values, size_t count, double fraction);
/* The function whose name the format gives, or NULL. */
function find_function(void *library, const char *format, ...);
void open_device(const char *wanted);
void keep_cores_awake(void);

/* Hone's values are CBLAS's, as are CLBlast's. */
static inline hone_transpose transpose_code(bool transposed)
{
    return transposed ? HONE_TRANS : HONE_NO_TRANS;
}

static inline size_t elements_of(struct shape shape)
{
    return shape.rows * shape.columns;
}

#endif
