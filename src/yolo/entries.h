/* The entries of one anchor, along the channels. */
#ifndef ULNA_YOLO_ENTRIES_H
#define ULNA_YOLO_ENTRIES_H

#include "src/core/check.h"

enum { YOLO_X, YOLO_Y, YOLO_WIDTH, YOLO_HEIGHT, YOLO_OBJECTNESS, YOLO_FIRST_CLASS };

static inline bool ulna_yolo_is_quantized(const ulna_tensor *tensor)
{
    return ULNA_TYPE_BIT(tensor->type) & ULNA_QUANTIZED_TYPES;
}

/* What the layer and the decode both ask of their arguments. */
static inline ulna_status ulna_yolo_check(const ulna_call *call, const ulna_tensor *x,
                                          int32_t new_coords)
{
    ULNA_TRY(ulna_check_input(call, "x", x, ULNA_FLOAT_TYPES | ULNA_QUANTIZED_TYPES));
    ULNA_REQUIRE(call, new_coords == 0 || new_coords == 1, "new_coords", "must be 0 or 1",
                 new_coords);
    return ulna_yolo_is_quantized(x) ? ulna_check_quantization(call, "x", x) : ULNA_OK;
}

#endif
