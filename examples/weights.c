#include "weights.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

/* Precedes each matrix's elements. */
typedef struct {
    char name[20];
    int32_t element_size, rows, columns;
} record;

weights_file open_weights(const char *path)
{
    const weights_file file = {path, fopen(path, "rb")};
    if (!file.stream)
        die("%s: %s; scripts/example writes this file", path, strerror(errno));
    return file;
}

void close_weights(weights_file file) { fclose(file.stream); }

static void read_bytes(weights_file file, const char *name, void *bytes, size_t size)
{
    if (fread(bytes, 1, size, file.stream) == size)
        return;
    if (ferror(file.stream))
        die("%s: %s", file.path, strerror(errno));
    die("%s: truncated in '%s'; delete it, and scripts/example writes it again", file.path, name);
}

ulna_tensor read_matrix(weights_file file, const char *name, int64_t rows, int64_t columns)
{
    record next;
    read_bytes(file, name, &next, sizeof next);
    if (strncmp(next.name, name, sizeof next.name) != 0 || next.rows != rows ||
        next.columns != columns || (next.element_size != 2 && next.element_size != 4))
        die("%s: not this model's weights: expected '%s', %lld x %lld", file.path, name,
            (long long)rows, (long long)columns);

    const ulna_type type = next.element_size == 2 ? ULNA_F16 : ULNA_F32;
    const ulna_tensor matrix = with_memory(ulna_dense_2d(type, NULL, rows, columns));
    read_bytes(file, name, matrix.data, rows * columns * next.element_size);
    return matrix;
}

ulna_tensor read_vector(weights_file file, const char *name, int64_t length)
{
    return ulna_select(read_matrix(file, name, 1, length), 0, 0);
}

ulna_packed_weights pack(ulna_tensor matrix)
{
    const ulna_tensor weights = ulna_swap_axes(matrix, 0, 1);
    ulna_packed_weights packed;
    check("packing", ulna_describe_packed_weights(plain_context(), &weights, &packed));
    packed.data = allocate(packed.size, 1);
    check("packing", ulna_pack_weights(plain_context(), &weights, &packed));
    return packed;
}

ulna_packed_weights read_packed(weights_file file, const char *name, int64_t outputs,
                                int64_t inputs)
{
    const ulna_tensor matrix = read_matrix(file, name, outputs, inputs);
    const ulna_packed_weights packed = pack(matrix);
    free(matrix.data);
    return packed;
}
