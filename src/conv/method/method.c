#include "src/conv/method/method.h"

#include <string.h>

const void *ulna_conv_bias(const ulna_conv_problem *problem, ulna_type type, size_t first,
                           size_t count, size_t room, void *buffer)
{
    const size_t size = ulna_size_of(type);
    if (!problem->bias.data)
        return memset(buffer, 0, room * size);
    const strided_rows bias = matrix_at(problem->bias, 0, first);
    if (count < room)
        memset((char *)buffer + count * size, 0, (room - count) * size);
    else if (bias.type == type && is_contiguous(bias, count))
        return bias.data;
    ulna_convert_rows(problem->epilogue.convert, dense_rows(buffer, type, 0), bias, 1, count);
    return buffer;
}
