/* What test-backend-ops does not reach, as it never uses the packing buffer type and its masks are
 * random. Each check builds one graph for ulna and one for the CPU backend, from the same numbers.
 */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 256, ROWS = 48, KEYS = 12, HEAD = 16, MOST_VALUES = WIDTH * ROWS };

typedef struct ggml_tensor tensor;

typedef struct {
    ggml_backend_t backend;
    ggml_backend_buffer_type_t weights_type;
    struct ggml_context *weights, *nodes;
    ggml_backend_buffer_t weights_buffer, nodes_buffer;
} side;

static side ulna, cpu;
static int checks, failures;
static char filled[MOST_VALUES * sizeof(float)]; /* the bytes that were last set */

static void expect(bool holds, const char *what, int number)
{
    checks++;
    failures += !holds;
    if (!holds)
        printf("failed: %s, case %d\n", what, number);
}

static void set_values(tensor *t, const float *values)
{
    ggml_quantize_chunk(t->type, values, filled, 0, ggml_nrows(t), t->ne[0], NULL);
    ggml_backend_tensor_set(t, filled, 0, ggml_nbytes(t));
}

static void fill(tensor *t, uint32_t seed)
{
    static float values[MOST_VALUES];
    for (int64_t i = 0; i < ggml_nelements(t); i++) {
        seed = seed * 1664525 + 1013904223;
        values[i] = (float)(seed >> 8) / (1 << 23) - 1;
    }
    set_values(t, values);
}

static void begin(side *s)
{
    const struct ggml_init_params parameters = {1 << 20, NULL, true};
    s->weights = ggml_init(parameters);
    s->nodes = ggml_init(parameters);
    s->weights_buffer = s->nodes_buffer = NULL;
}

static void end(side *s)
{
    ggml_backend_buffer_free(s->weights_buffer);
    ggml_backend_buffer_free(s->nodes_buffer);
    ggml_free(s->weights);
    ggml_free(s->nodes);
}

static tensor *make_weights(side *s, enum ggml_type type)
{
    tensor *w = ggml_new_tensor_2d(s->weights, type, WIDTH, ROWS);
    s->weights_buffer = ggml_backend_alloc_ctx_tensors_from_buft(s->weights, s->weights_type);
    fill(w, 1);
    return w;
}

static void allocate(side *s)
{
    s->nodes_buffer = ggml_backend_alloc_ctx_tensors(s->nodes, s->backend);
}

/* Builds and fills a graph, and returns its result. */
typedef tensor *(*builder)(side *s, int number);

static void compare(const char *what, builder build, int number, double bound)
{
    static float results[2][MOST_VALUES];
    int64_t count = 0;
    bool ran = true;
    for (int i = 0; i < 2; i++) {
        side *s = i ? &cpu : &ulna;
        begin(s);
        tensor *y = build(s, number);
        struct ggml_cgraph *graph = ggml_new_graph(s->nodes);
        ggml_build_forward_expand(graph, y);
        for (int node = 0; node < ggml_graph_n_nodes(graph); node++)
            ran = ran && ggml_backend_supports_op(s->backend, ggml_graph_node(graph, node));
        ran = ran && ggml_backend_graph_compute(s->backend, graph) == GGML_STATUS_SUCCESS;
        ggml_backend_tensor_get(y, results[i], 0, ggml_nbytes(y));
        count = ggml_nelements(y);
        end(s);
    }
    double error = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        error += pow(results[0][i] - results[1][i], 2);
        size += pow(results[1][i], 2);
    }
    expect(ran && size > 0 && error <= bound * bound * size, what, number);
}

static tensor *product_with_residual(side *s, int type)
{
    tensor *x = ggml_new_tensor_2d(s->nodes, GGML_TYPE_F32, WIDTH, 5);
    tensor *residual = ggml_new_tensor_2d(s->nodes, GGML_TYPE_F32, ROWS, 5);
    tensor *y = ggml_add(s->nodes, residual, ggml_mul_mat(s->nodes, make_weights(s, type), x));
    allocate(s);
    fill(x, 2);
    fill(residual, 3);
    return y;
}

/* As ggml's allocator may arrange it, since x is dead by the time of the addition. */
static tensor *sum_in_memory_of_x(side *s, int type)
{
    tensor *y = product_with_residual(s, type);
    y->data = y->src[1]->src[1]->data;
    return y;
}

static tensor *product_with_three_axes(side *s, int type)
{
    tensor *w = make_weights(s, type),
           *x = ggml_new_tensor_3d(s->nodes, GGML_TYPE_F32, WIDTH, 2, 6);
    w = ggml_view_3d(s->nodes, w, WIDTH, 7, 3, w->nb[1], 11 * w->nb[1], 5 * w->nb[1]);
    tensor *y = ggml_mul_mat(s->nodes, w, x);
    allocate(s);
    fill(x, 2);
    return y;
}

static tensor *rows_of_weights(side *s, int type)
{
    const int32_t rows[] = {ROWS - 1, 0, 17, 17};
    tensor *indices = ggml_new_tensor_1d(s->nodes, GGML_TYPE_I32, 4);
    tensor *y = ggml_get_rows(s->nodes, make_weights(s, type), indices);
    allocate(s);
    ggml_backend_tensor_set(indices, rows, 0, sizeof rows);
    return y;
}

/* Three queries each see a run of keys. The number's digits choose the runs, and so give every
 * small band and every way to miss being one. */
static tensor *attention_with_runs(side *s, int number)
{
    float terms[3][KEYS];
    for (int query = 0; query < 3; query++, number /= 12) {
        const int first = 1 + number % 3, last = 3 + number % 12 / 3;
        for (int key = 0; key < KEYS; key++)
            terms[query][key] = key >= first && key <= last ? 0 : -INFINITY;
    }
    tensor *q = ggml_new_tensor_3d(s->nodes, GGML_TYPE_F32, HEAD, 3, 2);
    tensor *k = ggml_new_tensor_2d(s->nodes, GGML_TYPE_F16, HEAD, KEYS);
    tensor *v = ggml_dup_tensor(s->nodes, k);
    tensor *mask = ggml_new_tensor_2d(s->nodes, GGML_TYPE_F16, KEYS, 3);
    tensor *y = ggml_flash_attn_ext(s->nodes, q, k, v, mask, 0.25f, 0, 0);
    allocate(s);
    fill(q, 1);
    fill(k, 2);
    fill(v, 3);
    set_values(mask, terms[0]);
    return y;
}

static void check_reading_back(enum ggml_type type)
{
    static char bytes[sizeof filled];
    begin(&ulna);
    const tensor *w = make_weights(&ulna, type);
    const size_t offset = w->nb[1] + 6, size = ggml_nbytes(w) - offset - 10;
    ggml_backend_tensor_get(w, bytes, offset, size);
    expect(memcmp(bytes, filled + offset, size) == 0, "reading back", type);
    end(&ulna);
}

static bool leaves_to_cpu_backend(enum ggml_type type)
{
#ifdef __x86_64__
    return type == GGML_TYPE_IQ4_NL && __builtin_cpu_supports("avx512bw");
#else
    (void)type;
    return false;
#endif
}

int main(void)
{
    ggml_backend_load_all();
    ggml_backend_dev_t device = ggml_backend_dev_by_name("ULNA");
    if (!device)
        return 1;
    const ggml_backend_dev_get_extra_bufts_t extra_types =
        (ggml_backend_dev_get_extra_bufts_t)ggml_backend_reg_get_proc_address(
            ggml_backend_dev_backend_reg(device), "ggml_backend_dev_get_extra_bufts");
    ulna = (side){.backend = ggml_backend_dev_init(device, NULL),
                  .weights_type = extra_types(device)[0]};
    cpu = (side){.backend = ggml_backend_init_by_name("CPU", NULL),
                 .weights_type = ggml_backend_cpu_buffer_type()};
    const ggml_backend_set_n_threads_t set_cpu_threads =
        (ggml_backend_set_n_threads_t)ggml_backend_reg_get_proc_address(
            ggml_backend_reg_by_name("CPU"), "ggml_backend_set_n_threads");
    set_cpu_threads(cpu.backend, 1);

    const enum ggml_type types[] = {GGML_TYPE_F32,  GGML_TYPE_F16,  GGML_TYPE_BF16,  GGML_TYPE_Q4_0,
                                    GGML_TYPE_Q5_0, GGML_TYPE_Q8_0, GGML_TYPE_Q4_1,  GGML_TYPE_Q4_K,
                                    GGML_TYPE_Q5_K, GGML_TYPE_Q6_K, GGML_TYPE_IQ4_NL};
    const size_t readable_types = 6;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        compare("rows of weights", rows_of_weights, types[i], 1e-7);
        if (i < readable_types)
            check_reading_back(types[i]);
        if (leaves_to_cpu_backend(types[i]))
            continue;
        compare("a product with a residual", product_with_residual, types[i], 5e-3);
        compare("a sum in the memory of x", sum_in_memory_of_x, types[i], 5e-3);
        compare("a product with three axes", product_with_three_axes, types[i], 5e-3);
    }
    for (int number = 0; number < 12 * 12 * 12; number++)
        compare("attention with runs of keys", attention_with_runs, number, 2e-3);
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}
