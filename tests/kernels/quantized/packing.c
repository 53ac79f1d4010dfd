/* Each kernel's packed weights are lossless and small. */
#include "tests/kernels/quantized/cases.h"
#include "tests/kernels/quantized/checks.h"
#include "tests/kit/guarded.h"

static double each_index_backwards(const test_case *t, size_t index, double unit)
{
    (void)unit;
    return (double)(t->operands[LINEAR_X].shape.shape[0] - 1) - (double)index;
}

static void check_decoding(const quantized_settings *s, ulna_type type, layout kind)
{
    test_case t = decode_weights_test_case(
        s, SHAPE(type == ULNA_F32 ? ULNA_I32 : ULNA_I64, s->outputs), type);
    t.operands[LINEAR_X].generate = each_index_backwards;
    test_case_values inputs = test_case_generate(&t), expected = {{NULL}};
    float *weights = reference_weights(&t, &inputs);
    expected.operands[LINEAR_Y] =
        guarded_allocate(operand_bytes(&t.operands[LINEAR_Y]), GUARD_AFTER);
    for (int64_t n = 0; n < s->outputs; n++)
        for (int64_t k = 0; k < s->inputs; k++)
            element_set(type, expected.operands[LINEAR_Y], (size_t)(n * s->inputs + k),
                        weights[(s->outputs - 1 - n) * s->inputs + k]);
    check_kernels(&t, &inputs, (test_case_setup){.layout = kind}, &expected);
    guarded_free(weights);
    test_case_values_free(&expected);
    test_case_values_free(&inputs);
}

static void decode_list(const char *format, ulna_x_format x_format)
{
    quantized_settings s = usual_quantized_settings(format, x_format, 275, 35);
    check_decoding(&s, ULNA_F32, LAYOUT_DENSE);
    s.outputs = 5;
    check_decoding(&s, ULNA_F16, LAYOUT_SCATTERED);
    for (size_t way = 0; choose_storage(&s, way); way++) {
        end_within_a_block(&s, way);
        s.outputs = s.block_size > 64 ? 2 : 5;
        check_decoding(&s, ULNA_F32, way % 3 ? LAYOUT_DENSE : LAYOUT_PADDED_CHANNELS_LAST);
    }
}
FOR_EACH_LIST_TEST(weights_decode_exactly, "", decode_list)

static void measure_list(const char *format, ulna_x_format x_format)
{
    quantized_settings s = usual_quantized_settings(format, x_format, 576, 1536);
    for (size_t way = 0; choose_storage(&s, way); way++) {
        const test_case t = product_of(&s, 1);
        size_t source = 0;
        for (size_t k = QUANTIZED_CODES; k <= QUANTIZED_ZERO_POINTS; k++)
            if ((k == QUANTIZED_CODES || k >= QUANTIZED_SCALES) && t.operands[k].role)
                source += operand_bytes(&t.operands[k]);
        FOR_EACH_KERNEL (kernel, &t) {
            ulna_packed_weights packed;
            assert_int_equal(describe_for_kernel(&t, kernel, &packed), ULNA_OK);
            if ((double)packed.size > 1.1 * (double)source)
                fail_msg("%s packs %zu bytes into %zu: %s", kernel, source, (size_t)packed.size,
                         t.name);
        }
    }
}
FOR_EACH_LIST_TEST(packed_weights_stay_small, "", measure_list)
