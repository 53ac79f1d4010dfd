#include "core/buffers.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/threads.h"
#include "core/weights.h"

#define ALIGNMENT 64
#define MOST_PACKING_THREADS 8

static bool is_packable(const tensor *t)
{
    return t->op == GGML_OP_NONE && !t->view_src && has_format(t->type) && ggml_is_matrix(t) &&
           ggml_is_contiguous(t) && !ggml_is_empty(t);
}

bool is_packed(const tensor *t)
{
    t = owner_of(t);
    return t->buffer && t->buffer->buft == &packing_buffer_type && is_packable(t);
}

/* A buffer's functions have no way to return an error. */
static void require(ulna_status status, const tensor *t, const ulna_error *error)
{
    if (status != ULNA_OK)
        GGML_ABORT("ulna: %s: %s", t->name, error->message);
}

ulna_packed_weights packed_weights_of(const tensor *t)
{
    ulna_error error;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.error = &error;
    ulna_packed_weights packed;
    require(describe_matrix(&context, owner_of(t), &packed), t, &error);
    packed.data = owner_of(t)->data;
    return packed;
}

static void pack(const tensor *t, const void *rows)
{
    ulna_error error;
    ulna_context context = ULNA_CONTEXT_INIT;
    context.error = &error;
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    use_threads(&context, cpus < MOST_PACKING_THREADS ? (int)cpus : MOST_PACKING_THREADS);
    const ulna_packed_weights packed = packed_weights_of(t);
    require(pack_matrix(&context, t, rows, &packed), t, &error);
}

/* Not "=CPU", after which llama.cpp still offers the embedding to the packing buffer type. */
static void refuse(const tensor *t, const char *what)
{
    GGML_ABORT("ulna: %s is packed, and cannot be %s. Leave it unpacked with "
               "--override-tensor '%s=ULNA'",
               owner_of(t)->name, what, owner_of(t)->name);
}

static void set_tensor(ggml_backend_buffer_t buffer, tensor *t, const void *data, size_t offset,
                       size_t size)
{
    (void)buffer;
    if (!is_packed(t))
        memcpy((char *)t->data + offset, data, size);
    else if (t->view_src || size != ggml_nbytes(t))
        refuse(t, "set in parts");
    else
        pack(t, data);
}

/* ulna has no inverse of packing, so a row is decoded and encoded again. That is sure to give the
 * same values only for real numbers; for the rest it is checked. */
static bool recover_row(const tensor *matrix, int64_t row, float *values, float *again, void *bytes)
{
    const int64_t width = matrix->ne[0];
    const ulna_packed_weights packed = packed_weights_of(matrix);
    const ulna_tensor index = ulna_dense_1d(ULNA_I64, &row, 1);
    const ulna_tensor y = ulna_dense_2d(ULNA_F32, values, 1, width);
    if (ulna_decode_weights(NULL, &packed, &index, &y) != ULNA_OK)
        return false;
    ggml_quantize_chunk(matrix->type, values, bytes, 0, 1, width, NULL);
    if (real_type(matrix->type))
        return true;
    ggml_get_type_traits(matrix->type)->to_float(bytes, again, width);
    for (int64_t i = 0; i < width; i++)
        if (again[i] != values[i])
            return false;
    return true;
}

static void recover(const tensor *matrix, char *data, size_t offset, size_t size)
{
    const size_t width = (size_t)matrix->ne[0], row_size = matrix->nb[1];
    float *values = malloc(2 * width * sizeof *values + row_size);
    GGML_ASSERT(values);
    char *bytes = (char *)(values + 2 * width);
    for (size_t done = 0, count; done < size; done += count) {
        const size_t row = (offset + done) / row_size, skipped = (offset + done) % row_size;
        if (!recover_row(matrix, (int64_t)row, values, values + width, bytes))
            refuse(matrix, "read back");
        count = row_size - skipped < size - done ? row_size - skipped : size - done;
        memcpy(data + done, bytes + skipped, count);
    }
    free(values);
}

static void get_tensor(ggml_backend_buffer_t buffer, const tensor *t, void *data, size_t offset,
                       size_t size)
{
    (void)buffer;
    if (is_packed(t))
        recover(owner_of(t), data, t->view_offs + offset, size);
    else
        memcpy(data, (const char *)t->data + offset, size);
}

static void free_buffer(ggml_backend_buffer_t buffer) { free(buffer->context); }

static void *base_of(ggml_backend_buffer_t buffer) { return buffer->context; }

static void clear(ggml_backend_buffer_t buffer, uint8_t value)
{
    memset(buffer->context, value, buffer->size);
}

static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size)
{
    static const struct ggml_backend_buffer_i functions = {.free_buffer = free_buffer,
                                                           .get_base = base_of,
                                                           .set_tensor = set_tensor,
                                                           .get_tensor = get_tensor,
                                                           .clear = clear};
    void *memory = aligned_alloc(ALIGNMENT, GGML_PAD(size, ALIGNMENT));
    return memory ? ggml_backend_buffer_init(type, functions, memory, size) : NULL;
}

static const char *name_of(ggml_backend_buffer_type_t type)
{
    return type == &plain_buffer_type ? "ULNA" : "ULNA_PACKED";
}

static size_t alignment_of(ggml_backend_buffer_type_t type)
{
    (void)type;
    return ALIGNMENT;
}

static size_t size_of(ggml_backend_buffer_type_t type, const tensor *t)
{
    const size_t size = ggml_nbytes(t);
    const size_t packed =
        type == &packing_buffer_type && is_packable(t) ? packed_weights_of(t).size : 0;
    return packed > size ? packed : size;
}

static bool is_host(ggml_backend_buffer_type_t type) { return type == &plain_buffer_type; }

#define BUFFER_TYPE_FUNCTIONS       \
    {.get_name = name_of,           \
     .alloc_buffer = allocate,      \
     .get_alignment = alignment_of, \
     .get_alloc_size = size_of,     \
     .is_host = is_host}

struct ggml_backend_buffer_type plain_buffer_type = {.iface = BUFFER_TYPE_FUNCTIONS};
struct ggml_backend_buffer_type packing_buffer_type = {.iface = BUFFER_TYPE_FUNCTIONS};
