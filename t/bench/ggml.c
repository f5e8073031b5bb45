/* ggml's CPU backend, from llama.cpp. It rounds the activations to 8 bits, and for some formats and CPUs it
 * can repack the weights ahead of use. */
#include "quantised.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { GGML_F32 = 0, CONTEXT_BYTES = 4 << 20 };

struct ggml_init_params {
    size_t bytes;
    void *memory;
    bool without_data;
};

struct ggml_product {
    void *contexts[2], *buffers[2]; /* of the weights, and of the rest */
    void *graphs[COPIES], *outputs[COPIES];
    int next;
};

static void *library, *backend;

static function ggml_function(const char *name)
{
    const function found = find_function(library, "ggml_%s", name);
    if (!found)
        fail("this ggml has no ggml_%s", name);
    return found;
}

#define GGML(result, name, ...) ((result(*)(__VA_ARGS__))ggml_function(#name))

bool open_ggml(void)
{
    cl_uint cores = 1;
    if (!device.is_cpu || !(library = dlopen("libggml-cpu.so", RTLD_NOW)))
        return false;
    clGetDeviceInfo(device.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof cores, &cores, NULL);
    backend = GGML(void *, backend_cpu_init, void)();
    GGML(void, backend_cpu_set_n_threads, void *, int)(backend, (int)cores);
    printf("Peer: ggml %s, built %s AVX2\n", GGML(const char *, version, void)(),
           GGML(int, cpu_has_avx2, void)() ? "with" : "without");
    return true;
}

/* The kind of buffer that repacks what is written to it, or NULL. */
static void *repacking_buffer_type(void)
{
    void *registry = GGML(void *, backend_cpu_reg, void)();
    const function list = GGML(function, backend_reg_get_proc_address, void *,
                               const char *)(registry, "ggml_backend_dev_get_extra_bufts");
    void *cpu = GGML(void *, backend_reg_dev_get, void *, size_t)(registry, 0);
    void **types = list ? ((void **(*)(void *))list)(cpu) : NULL;
    return types ? types[0] : NULL;
}

static void *new_matrix(void *context, int type, size_t rows, size_t columns)
{
    return GGML(void *, new_tensor_2d, void *, int, int64_t, int64_t)(context, type, (int64_t)rows,
                                                                      (int64_t)columns);
}

static void set_tensor(void *tensor, const void *data, size_t bytes)
{
    GGML(void, backend_tensor_set, void *, const void *, size_t, size_t)(tensor, data, 0, bytes);
}

struct ggml_product *prepare_ggml(const struct problem *problem, const struct weights *weights,
                                  const float *activations, bool repacked)
{
    void *plain = GGML(void *, backend_cpu_buffer_type, void)(), *copies[COPIES];
    void *types[] = {repacked ? repacking_buffer_type() : plain, plain};
    if (!types[0])
        return NULL;
    struct ggml_product *product = allocate(1, sizeof *product);
    for (size_t i = 0; i < COUNT(types); i++)
        product->contexts[i] =
            GGML(void *, init, struct ggml_init_params)((struct ggml_init_params){CONTEXT_BYTES, NULL, true});
    void *rest = product->contexts[1], *x = new_matrix(rest, GGML_F32, problem->k, problem->n);
    for (int i = 0; i < COPIES; i++) {
        copies[i] = new_matrix(product->contexts[0], weights->format->ggml_type, problem->k, problem->m);
        product->outputs[i] = GGML(void *, mul_mat, void *, void *, void *)(rest, copies[i], x);
        product->graphs[i] = GGML(void *, new_graph, void *)(rest);
        GGML(void, build_forward_expand, void *, void *)(product->graphs[i], product->outputs[i]);
    }
    for (size_t i = 0; i < COUNT(types); i++)
        product->buffers[i] =
            GGML(void *, backend_alloc_ctx_tensors_from_buft, void *, void *)(product->contexts[i], types[i]);
    if (!GGML(bool, backend_supports_op, void *, void *)(backend, product->outputs[0])) {
        release_ggml(product);
        return NULL;
    }
    for (int i = 0; i < COPIES; i++)
        set_tensor(copies[i], weights->blocks, weights->bytes);
    set_tensor(x, activations, problem->k * problem->n * sizeof *activations);
    return product;
}

void run_ggml(struct ggml_product *product, int times)
{
    for (; times > 0; times--, product->next = (product->next + 1) % COPIES)
        if (GGML(int, backend_graph_compute, void *, void *)(backend, product->graphs[product->next]) != 0)
            fail("ggml failed");
}

float ggml_output(const struct ggml_product *product, size_t index)
{
    float value;
    GGML(void, backend_tensor_get, void *, void *, size_t, size_t)
    (product->outputs[0], &value, index * sizeof value, sizeof value);
    return value;
}

void release_ggml(struct ggml_product *product)
{
    for (size_t i = 0; product && i < COUNT(product->buffers); i++) {
        GGML(void, backend_buffer_free, void *)(product->buffers[i]);
        GGML(void, free, void *)(product->contexts[i]);
    }
    free(product);
}
