#include "tests/kernels/quantized/cases.h"

#include <string.h>

bool choose_storage(quantized_settings *s, size_t way)
{
    static const ulna_type zero_point_types[] = {0, ULNA_U8, ULNA_F32, ULNA_F16};
    static const ulna_type scale_types[] = {ULNA_F32, ULNA_F16, 0};
    if (s->block_size) {
        s->zero_point_type = zero_point_types[way % 4];
        s->scale_type = scale_types[way / 4 % 2];
        s->block_size = 16 << way / 8 % 6;
        return way < 48;
    }
    if (strcmp(s->format, "i8") != 0)
        return way == 0;
    s->code_type = way % 2 ? ULNA_U8 : ULNA_I8;
    s->zero_point_type = way / 2 % 2 ? s->code_type : 0;
    s->per_tensor = way / 4 % 2;
    s->scale_type = scale_types[way / 8 % 3];
    return way < 24;
}

void end_within_a_block(quantized_settings *s, size_t way)
{
    if (s->block_size)
        s->inputs = 2 * s->block_size + 1 + (int64_t)(way * 7) % (s->block_size - 1);
}

x_rounding rounding_of(const test_case *t)
{
    const ulna_x_format x_format = ((const quantized_settings *)t->settings)->x_format;
    return x_format == ULNA_X_INT8_BLOCKS ? X_AS_INT8
           : x_format == ULNA_X_BF16      ? X_AS_BF16
                                          : X_AS_GIVEN;
}

void check_kernels(const test_case *t, const test_case_values *inputs, test_case_setup setup,
                   const test_case_values *expected)
{
    FOR_EACH_KERNEL (kernel, t) {
        setup.kernel = kernel;
        test_case_values got = checked_results(t, inputs, setup, expected);
        test_case_values_free(&got);
    }
}

test_case product_of(const quantized_settings *s, int64_t rows)
{
    test_case t = quantized_linear_test_case(s, SHAPE(ULNA_F32, rows, s->inputs));
    t.seed = (uint64_t)(rows + s->inputs);
    return t;
}

void check_shared_work(const test_case *t, layout kind, int32_t threads, int32_t parts)
{
    test_case_values inputs = test_case_generate(t),
                     expected = reference_product(t, &inputs, rounding_of(t));
    FOR_EACH_KERNEL (kernel, t) {
        test_case_setup setup = {.layout = kind, .kernel = kernel};
        test_case_values alone = checked_results(t, &inputs, setup, &expected);
        for (int as_parts = 0; as_parts <= 1; as_parts++) {
            setup.as_parts = as_parts;
            setup.threads = as_parts ? parts : threads;
            if (setup.threads < 2)
                continue;
            test_case_values shared = checked_results(t, &inputs, setup, &alone);
            test_case_values_free(&shared);
        }
        test_case_values_free(&alone);
    }
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}
