#include "src/linear/quantized_arguments.h"

#include "src/core/check.h"

static ulna_source_rows rows_of(const ulna_tensor *matrix)
{
    return (ulna_source_rows){matrix->data, ulna_byte_stride(matrix, 0),
                              ulna_byte_stride(matrix, 1)};
}

static ulna_status check_codes(const ulna_call *call, ulna_quantized_arguments *a)
{
    const ulna_tensor *codes = a->given.codes;
    ulna_quantized_layout *layout = &a->layout;
    const bool has_blocks = ulna_is_gguf(layout->format) || ulna_is_nbits(layout->format);
    ULNA_TRY(ulna_check_input(call, "codes", codes,
                              layout->format == ULNA_FORMAT_I8 ? ULNA_BYTE_TYPES
                                                               : ULNA_TYPE_BIT(layout->code_type)));
    ULNA_REQUIRE(call, codes->rank == 2, "codes", "rank must be 2", codes->rank);
    const int64_t columns = (int64_t)(has_blocks ? ulna_source_row_size(layout) : layout->inputs);
    ULNA_REQUIRE(call, codes->shape[1] == columns, "codes",
                 "the last extent must hold the inputs in this format (given, expected)",
                 codes->shape[1], columns);
    ULNA_REQUIRE(call,
                 !has_blocks || columns == 0 || codes->shape[0] == 0 || codes->strides[1] == 1,
                 "codes", "the last stride must be 1", codes->strides[1]);
    layout->code_type = codes->type;
    a->source = (ulna_quantized_source){
        .layout = layout, .n = (size_t)codes->shape[0], .codes = rows_of(codes)};
    return ULNA_OK;
}

static ulna_status check_nbits(const ulna_call *call, ulna_quantized_arguments *a)
{
    const ulna_tensor *scales = a->given.scales, *zero_points = a->given.zero_points;
    int64_t shape[] = {(int64_t)a->source.n,
                       (int64_t)ulna_divide_up(a->layout.inputs, a->layout.block_size)};
    ULNA_TRY(ulna_check_input(call, "scales", scales, ULNA_FLOAT_TYPES));
    ULNA_TRY(ulna_check_shape(call, "scales", scales, 2, shape));
    a->layout.scale_type = scales->type;
    a->source.scales = rows_of(scales);
    if (!zero_points)
        return ULNA_OK;
    ULNA_TRY(ulna_check_input(call, "zero_points", zero_points,
                              ULNA_FLOAT_TYPES | ULNA_TYPE_BIT(ULNA_U8)));
    if (zero_points->type == ULNA_U8 && a->layout.format == ULNA_FORMAT_NBITS4)
        shape[1] = (shape[1] + 1) / 2;
    ULNA_TRY(ulna_check_shape(call, "zero_points", zero_points, 2, shape));
    a->layout.zero_points = zero_points->type == ULNA_U8    ? ULNA_ZERO_POINTS_CODES
                            : zero_points->type == ULNA_F32 ? ULNA_ZERO_POINTS_F32
                                                            : ULNA_ZERO_POINTS_F16;
    a->source.zero_points = rows_of(zero_points);
    return ULNA_OK;
}

/* A value for each output, or one for all. */
static ulna_status check_per_output(const ulna_call *call, const char *name,
                                    const ulna_tensor *tensor, uint32_t types, size_t outputs,
                                    ulna_source_rows *rows)
{
    ULNA_TRY(ulna_check_input(call, name, tensor, types));
    const int64_t count = ulna_element_count(tensor);
    ULNA_REQUIRE(call, count == 1 || (tensor->rank == 1 && count == (int64_t)outputs), name,
                 "must be [outputs] or one value (rank, values, outputs)", tensor->rank, count,
                 (int64_t)outputs);
    *rows = (ulna_source_rows){tensor->data, count == 1 ? 0 : ulna_byte_stride(tensor, 0), 0};
    return ULNA_OK;
}

static ulna_status check_i8(const ulna_call *call, ulna_quantized_arguments *a)
{
    const ulna_tensor *codes = a->given.codes, *scales = a->given.scales,
                      *zero_points = a->given.zero_points;
    a->source.scales.data = &codes->scale;
    if (scales)
        ULNA_TRY(check_per_output(call, "scales", scales, ULNA_FLOAT_TYPES, a->source.n,
                                  &a->source.scales));
    ULNA_REQUIRE(call, scales || codes->scale != 0, "codes",
                 "scale must be set, as there are no scales");
    a->layout.scale_type = scales ? scales->type : ULNA_F32;
    if (zero_points || codes->zero_point != 0)
        a->layout.zero_points = ULNA_ZERO_POINTS_CODES;
    if (zero_points)
        return check_per_output(call, "zero_points", zero_points, ULNA_TYPE_BIT(codes->type),
                                a->source.n, &a->source.zero_points);
    ULNA_REQUIRE(call,
                 codes->zero_point >= ulna_lowest_code(codes->type) &&
                     codes->zero_point <= ulna_highest_code(codes->type),
                 "codes", "zero_point must fit the type", codes->zero_point);
    a->zero_point = (uint8_t)codes->zero_point;
    a->source.zero_points.data = &a->zero_point;
    return ULNA_OK;
}

ulna_status ulna_read_quantized_weights(const ulna_call *call,
                                        const ulna_quantized_weights *weights,
                                        ulna_quantized_weights *given)
{
    *given = (ulna_quantized_weights)ULNA_QUANTIZED_WEIGHTS_INIT;
    ULNA_REQUIRE(call, weights, "weights", "must not be null");
    ULNA_TRY(ulna_read_struct(call, "weights", weights, given, sizeof *given, sizeof *given));
    if (given->reserved)
        return ULNA_FAIL(call, ULNA_UNSUPPORTED, "weights", "reserved must be 0", given->reserved);
    return ULNA_OK;
}

ulna_status ulna_check_quantized_weights(const ulna_call *call,
                                         const ulna_quantized_weights *weights,
                                         ulna_quantized_arguments *a)
{
    ulna_quantized_weights *given = &a->given;
    ULNA_TRY(ulna_read_quantized_weights(call, weights, given));
    ULNA_TRY(ulna_begin_layout(call, "weights", given->format, given->x_format, given->inputs,
                               given->block_size, &a->layout));
    ULNA_TRY(check_codes(call, a));
    if (ulna_is_nbits(a->layout.format))
        return check_nbits(call, a);
    if (a->layout.format == ULNA_FORMAT_I8)
        return check_i8(call, a);
    ULNA_REQUIRE(call, !given->scales && !given->zero_points, "weights",
                 "scales and zero_points must be null in this format");
    return ULNA_OK;
}
