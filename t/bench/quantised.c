/* Times qgemm in turn with ggml, and with the dense products of Hone and cuBLAS, and prints the ratios. */
#include "quantised.h"
#include "routine.h"

#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: quantised [OPTION]... [FORMAT/MxNxK]...\n"
    "  --device D     an index, or part of a name (default: the first GPU, or else the first device)\n"
    "  --precision P  of the activations and the dense products (default: single on a CPU, else half)\n"
    "  --lock FILE    lock this file while timing, to take turns with other runs or with tuners\n"
    "  --awake        keep each core busy at the lowest priority, for a host that has other work\n";

static const char *const cpu_cases[] = {"q4_0/14336x1x4096", "q4_k/14336x1x4096", "q4_0/14336x128x4096",
                                        "q4_k/14336x128x4096", NULL};
static const char *const gpu_cases[] = {"q4_0/14336x1x4096", "q4_0/14336x16x4096", "q4_0/14336x512x4096",
                                        "q4_k/14336x1x4096", NULL};

enum { PAIRS = 9, SAMPLES = 32 };
enum { QGEMM, DENSE, CUBLAS, GGML, GGML_REPACKED, CONTENDERS };

static const char *const names[CONTENDERS] = {"qgemm", "dense", "cublas", "ggml", "ggml-repacked"};

/* The formats. Their scales are normal numbers here. */

static double half_at(const unsigned char *bytes)
{
    const int bits = bytes[1] << 8 | bytes[0];
    return ldexp((bits >> 15 ? -1 : 1) * (1024 + bits % 1024), (bits >> 10 & 31) - 25);
}

static int nibble(const unsigned char *bytes, size_t i, size_t count)
{
    return bytes[i % count] >> i / count * 4 & 15;
}

static double decode_q4_0(const unsigned char *block, size_t i)
{
    return half_at(block) * (nibble(block + 2, i, 16) - 8);
}

static double decode_q8_0(const unsigned char *block, size_t i)
{
    return half_at(block) * ((block[2 + i] ^ 128) - 128);
}

static double decode_q4_k(const unsigned char *block, size_t i)
{
    const unsigned char *packed = block + 4 + i / 32 % 4;
    const int scale = i < 128 ? packed[0] & 63 : packed[0] >> 6 << 4 | (packed[8] & 15);
    const int least = i < 128 ? packed[4] & 63 : packed[4] >> 6 << 4 | packed[8] >> 4;
    return half_at(block) * scale * nibble(block + 16 + i / 64 * 32, i % 64, 32) - half_at(block + 2) * least;
}

static double decode_q6_k(const unsigned char *block, size_t i)
{
    const int high = block[128 + i / 128 * 32 + i % 32] >> i % 128 / 32 * 2 & 3;
    const int code = high << 4 | nibble(block + i / 128 * 64, i % 128, 64);
    return half_at(block + 208) * ((block[192 + i / 16] ^ 128) - 128) * (code - 32);
}

static double decode_mxfp4(const unsigned char *block, size_t i)
{
    static const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    const int code = nibble(block + 1, i, 16);
    return ldexp(code < 8 ? sizes[code] : -sizes[code - 8], block[0] - 127);
}

static const struct block_format formats[] = {{"q4_0", HONE_Q4_0, 2, 32, 18, 0, 2, decode_q4_0},
                                              {"q8_0", HONE_Q8_0, 8, 32, 34, 0, 2, decode_q8_0},
                                              {"q4_k", HONE_Q4_K, 12, 256, 144, 0, 4, decode_q4_k},
                                              {"q6_k", HONE_Q6_K, 14, 256, 210, 208, 2, decode_q6_k},
                                              {"mxfp4", HONE_MXFP4, 39, 32, 17, 0, 1, decode_mxfp4}};

/* Random codes, with scales of about 2^-10. */
static struct weights make_weights(const struct block_format *format, const struct problem *problem)
{
    const size_t row_bytes = problem->k / format->elements * format->bytes, bytes = problem->m * row_bytes;
    struct weights weights = {format, row_bytes, bytes, allocate(bytes, 1)};
    unsigned long long state = 1;
    for (size_t i = 0; i < bytes; i++)
        weights.blocks[i] = (unsigned char)(256 * uniform(&state));
    for (unsigned char *scale = weights.blocks + format->scale_at; scale < weights.blocks + bytes;
         scale += format->bytes) {
        if (format->scale_bytes == 1)
            scale[0] = 116 + scale[0] % 4;
        for (size_t high = 1; high < format->scale_bytes; high += 2)
            scale[high] = 0x14 | (scale[high] & 0x83);
    }
    return weights;
}

/* The contenders. */

static hone_handle *handle;
static bool has_cublas, has_ggml;

struct trial {
    struct problem problem; /* of the dense product, whose B and C qgemm also takes */
    struct operands *operands;
    struct weights weights;
    void *blocks;
    size_t next_copy;
    struct call calls[CUBLAS + 1];
    struct ggml_product *products[CONTENDERS];
};

static void run_qgemm(struct trial *trial, int times)
{
    const struct problem *p = &trial->problem;
    const struct call *call = &trial->calls[QGEMM];
    const hone_precision *precision = hone_precision_named(precisions[p->precision].name);
    for (; times > 0; times--, trial->next_copy = (trial->next_copy + 1) % COPIES)
        if (hone_qgemm(handle, precision, trial->weights.format->code, p->m, p->n, p->k, call->one,
                       trial->blocks, trial->next_copy * trial->weights.bytes, trial->weights.row_bytes,
                       call->buffers[B], 0, p->k, call->zero, call->buffers[C], 0, p->m, device.queue, 0,
                       NULL, NULL) != HONE_OK)
            fail("%s", hone_last_error(handle)->message);
    check_opencl(clFinish(device.queue), "running qgemm");
}

static double time_calls(struct trial *trial, int contender, int times)
{
    const double start = seconds();
    if (contender == QGEMM)
        run_qgemm(trial, times);
    else if (contender >= GGML)
        run_ggml(trial->products[contender], times);
    else if ((contender == DENSE ? &hone_peer : &cublas_peer)->run(&trial->calls[contender], times) != DONE)
        fail("%s failed", names[contender]);
    return (seconds() - start) / times;
}

static bool takes_part(const struct trial *trial, int contender)
{
    return contender == CUBLAS ? has_cublas : contender < GGML || trial->products[contender];
}

static void prepare(struct trial *trial)
{
    const struct problem *p = &trial->problem;
    trial->blocks = opencl_memory.allocate(COPIES * trial->weights.bytes, OPERANDS);
    for (size_t i = 0; i < COPIES; i++)
        opencl_memory.write(trial->blocks, i * trial->weights.bytes, trial->weights.blocks,
                            trial->weights.bytes);
    trial->calls[QGEMM] = trial->calls[DENSE] = place_operands(trial->operands, &opencl_memory, 0);
    if (has_cublas)
        trial->calls[CUBLAS] = place_operands(trial->operands, cublas_peer.memory, 0);
    float *activations = allocate(p->k * p->n, sizeof *activations);
    for (size_t i = 0; i < p->k * p->n; i++)
        activations[i] = (float)creal(element(trial->operands, B, i));
    for (int i = GGML; has_ggml && i < CONTENDERS; i++)
        trial->products[i] = prepare_ggml(p, &trial->weights, activations, i == GGML_REPACKED);
    free(activations);
}

static void release(struct trial *trial)
{
    for (int i = GGML; i < CONTENDERS; i++)
        release_ggml(trial->products[i]);
    release_operands(&trial->calls[DENSE], &opencl_memory);
    release_operands(&trial->calls[CUBLAS], cublas_peer.memory);
    opencl_memory.release(trial->blocks);
    free(trial->weights.blocks);
    free(trial->operands);
}

/* The largest error in some samples of the output, over the root of the sum of their terms' squares. */
static double error_of(const struct trial *trial, int contender)
{
    const struct problem *p = &trial->problem;
    const struct block_format *format = trial->weights.format;
    unsigned long long state = 1;
    double worst = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const size_t index = sample ? (size_t)(uniform(&state) * (double)(p->m * p->n)) : p->m * p->n - 1;
        const unsigned char *row = trial->weights.blocks + index % p->m * trial->weights.row_bytes;
        double sum = 0, squares = 0;
        for (size_t l = 0; l < p->k; l++) {
            const double term =
                format->decode(row + l / format->elements * format->bytes, l % format->elements) *
                creal(element(trial->operands, B, index / p->m * p->k + l));
            sum += term;
            squares += term * term;
        }
        const double seen = contender == QGEMM ? creal(output_at(&trial->calls[QGEMM], &opencl_memory, index))
                                               : ggml_output(trial->products[contender], index);
        const double error = fabs(seen - sum) / sqrt(squares);
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

/* Sixteen bits round the weights and the result, which may be four times the root. */
static double allowed_error(enum precision precision)
{
    return precision == SINGLE ? 0x1p-15 : precision == HALF ? 0x1p-8 : 0x1p-5;
}

/* Makes each contender's first call, which may compile, and checks it. */
static void check_all(struct trial *trial, double errors[CONTENDERS])
{
    for (int i = 0; i < CONTENDERS; i++) {
        if (!takes_part(trial, i))
            continue;
        time_calls(trial, i, 1);
        const bool is_dense = i == DENSE || i == CUBLAS;
        errors[i] = is_dense ? 0 : error_of(trial, i);
        const double bound = i >= GGML ? 0x1p-5 : allowed_error(trial->problem.precision);
        if (errors[i] > bound ||
            (is_dense &&
             !output_is_right(trial->operands, i == DENSE ? &hone_peer : &cublas_peer, &trial->calls[i])))
            fail("%s is wrong", names[i]);
    }
}

/* Untimed calls first wake the contender's threads, while the last one's fall idle. */
static double take_turn(struct trial *trial, int contender)
{
    const double first = time_calls(trial, contender, 1);
    if (first > 40e-3)
        return first;
    const int times = COPIES * (1 + (int)fmin(2e-3 / first, 63));
    time_calls(trial, contender, times);
    return time_calls(trial, contender, times);
}

static void measure(struct trial *trial)
{
    double times[CONTENDERS][PAIRS], errors[CONTENDERS], values[PAIRS];
    check_all(trial, errors);
    set_timing_lock(F_WRLCK);
    for (int pair = 0; pair < PAIRS; pair++)
        for (int i = 0; i < CONTENDERS; i++)
            times[i][pair] = takes_part(trial, i) ? take_turn(trial, i) : 0;
    set_timing_lock(F_UNLCK);
    memcpy(values, times[QGEMM], sizeof values);
    const double time = quantile(values, PAIRS, 0.5);
    printf("%9.4f ms %7.1f GB/s %8.1f GFLOPS  error %.0e\n", 1e3 * time,
           1e-9 * (double)trial->weights.bytes / time, 1e-9 * work_of(&trial->problem) / time, errors[QGEMM]);
    for (int i = DENSE; i < CONTENDERS; i++) {
        if (!takes_part(trial, i))
            continue;
        for (int pair = 0; pair < PAIRS; pair++)
            values[pair] = times[i][pair] / times[QGEMM][pair];
        printf("    %-14s %.2f [%.2f %.2f]", names[i], quantile(values, PAIRS, 0.5),
               quantile(values, PAIRS, 0.25), quantile(values, PAIRS, 0.75));
        printf(i >= GGML ? "  error %.0e\n" : "\n", i >= GGML ? errors[i] : 0);
    }
}

static void run_case(const char *text, const char *precision)
{
    const size_t length = strcspn(text, "/");
    const struct block_format *format = formats;
    while (format < formats + COUNT(formats) &&
           !(text[length] && strncmp(format->name, text, length) == 0 && !format->name[length]))
        format++;
    if (format == formats + COUNT(formats))
        fail("'%s' is not a case, such as q4_0/14336x1x4096", text);
    char dense[LABEL_SIZE];
    struct cases cases = {0};
    snprintf(dense, sizeof dense, "gemm/%s%s/TN", precision, text + length);
    add_case(&cases, "case", dense);
    struct trial trial = {.problem = cases.items[0].problem};
    free(cases.items);
    if (trial.problem.k % format->elements != 0 || trial.problem.batch > 1)
        fail("%s: k must be a multiple of %zu, and there can be no batch", text, format->elements);

    trial.operands = make_operands(&trial.problem);
    trial.weights = make_weights(format, &trial.problem);
    printf("%-24s", text);
    set_timing_lock(F_RDLCK); /* copies to a GPU disturb the timings of other processes */
    prepare(&trial);
    set_timing_lock(F_UNLCK);
    measure(&trial);
    release(&trial);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static const struct option known[] = {{"device", required_argument, NULL, 'd'},
                                          {"precision", required_argument, NULL, 'p'},
                                          {"lock", required_argument, NULL, 'k'},
                                          {"awake", no_argument, NULL, 'a'},
                                          {0}};
    const char *wanted = "", *precision = NULL;
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (code == 'd') {
            wanted = optarg;
        } else if (code == 'p') {
            precision = optarg;
        } else if (code == 'k') {
            open_timing_lock(optarg);
        } else if (code == 'a') {
            keep_cores_awake();
        } else {
            fputs(usage, stderr);
            return 2;
        }
    }
    const char *const *cases = (const char *const *)argv + optind;
    open_device(wanted);
    if (hone_open(device.context, device.id, NULL, &handle) != HONE_OK || !hone_peer.open())
        fail("cannot open a handle");
    has_cublas = cublas_peer.open();
    has_ggml = open_ggml();
    puts("qgemm's speed over each peer's: the median of the pairs, and [quartiles]. dense is Hone's gemm.");
    for (cases = *cases ? cases : device.is_cpu ? cpu_cases : gpu_cases; *cases; cases++)
        run_case(*cases, precision ? precision : device.is_cpu ? "single" : "half");
    hone_close(handle);
    return EXIT_SUCCESS;
}
