/* Checks of tensor arguments. A tensor that passes has a count and byte offsets that fit
 * ptrdiff_t, along every axis of more than one position. */
#ifndef ULNA_CORE_CHECK_H
#define ULNA_CORE_CHECK_H

#include "src/core/call.h"

#define ULNA_TYPE_BIT(type) (UINT32_C(1) << (type))
#define ULNA_FLOAT_TYPES (ULNA_TYPE_BIT(ULNA_F32) | ULNA_TYPE_BIT(ULNA_F16))
#define ULNA_INDEX_TYPES (ULNA_TYPE_BIT(ULNA_I32) | ULNA_TYPE_BIT(ULNA_I64))
#define ULNA_BYTE_TYPES (ULNA_TYPE_BIT(ULNA_U8) | ULNA_TYPE_BIT(ULNA_I8))
#define ULNA_QUANTIZED_TYPES (ULNA_BYTE_TYPES | ULNA_TYPE_BIT(ULNA_I16))
#define ULNA_ANY_TYPE UINT32_MAX

/* A well-formed view of one of `types`, a set of ULNA_TYPE_BITs. */
ulna_status ulna_check_input(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             uint32_t types);

/* The same, and no two of its elements provably share memory. */
ulna_status ulna_check_writable(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                                uint32_t types);

/* The op's main output: writable, and of this type and shape. If the call is only asked about,
 * this also fills in the plan's output, and points a null *tensor at it. */
ulna_status ulna_check_output(ulna_call *call, const char *name, const ulna_tensor **tensor,
                              ulna_type type, int32_t rank, const int64_t *shape);

/* The main output y, with x's type and shape, that is x itself or apart from it. */
ulna_status ulna_check_output_like(ulna_call *call, const ulna_tensor **y, const ulna_tensor *x);

ulna_status ulna_check_shape(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             int32_t rank, const int64_t *shape);

/* The tensor's axes, aligned to the last of `shape`, each equal that one or are 1. */
ulna_status ulna_check_broadcast(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                                 int32_t rank, const int64_t *shape);

/* An axis from -rank to rank - 1, which comes back as 0 to rank - 1. */
ulna_status ulna_check_axis(const ulna_call *call, const char *name, int32_t *axis, int32_t rank);

/* A positive, finite scale and a zero point that the tensor's type can hold. */
ulna_status ulna_check_quantization(const ulna_call *call, const char *name,
                                    const ulna_tensor *tensor);

/* No overlap with `output` that is cheap to prove. Either tensor may be null. */
ulna_status ulna_check_apart(const ulna_call *call, const char *name, const ulna_tensor *tensor,
                             const ulna_tensor *output);

/* The same, unless both are the very same elements in the same order. */
ulna_status ulna_check_same_or_apart(const ulna_call *call, const char *name,
                                     const ulna_tensor *tensor, const ulna_tensor *output);

/* The bytes from one position of an axis to the next. 0 where there is no next one, because such
 * an axis may carry any stride. */
static inline ptrdiff_t ulna_byte_stride(const ulna_tensor *tensor, int32_t axis)
{
    const uint64_t stride = (uint64_t)tensor->strides[axis] * ulna_size_of(tensor->type);
    return tensor->shape[axis] > 1 ? (ptrdiff_t)stride : 0;
}

/* The value of an i32 or i64 element. */
static inline int64_t ulna_read_index(ulna_type type, const void *element)
{
    return type == ULNA_I32 ? *(const int32_t *)element : *(const int64_t *)element;
}

#endif
