#include "kernels/activation.h"
#include "support/trials/activation.h"
#include "tests/harness/harness.h"

extern const ulna_activation_kernels ulna_activation_highway;
extern const bool highway_has_fma;

static void check_kernel(const ulna_activation *f, ulna_type type, ulna_map_kernel kernel)
{
    static const double edges[] = {NAN, INFINITY, -INFINITY, 100, -100};
    enum { LENGTH = 1003 };
    const trial t = activation_trial(f, SHAPE(type, LENGTH));
    trial_values inputs = trial_generate(&t);
    for (size_t i = 0; i < COUNT(edges); i++)
        element_set(type, inputs.operands[0], i, edges[i]);

    float got[LENGTH], expected[LENGTH];
    const ulna_tensor x = ulna_dense_1d(type, inputs.operands[0], LENGTH),
                      y = ulna_dense_1d(type, expected, LENGTH);
    assert_int_equal(ulna_activate(NULL, &x, &y, *f), ULNA_OK);
    ulna_map_rows(kernel, f, 1, LENGTH, x.data, 0, got, 0);
    assert_true(trial_agrees(&t, &(trial_values){{NULL, got}}, &(trial_values){{NULL, expected}}));
    trial_values_free(&inputs);
}

static void activations_over_highway_equal_the_oracle(void **state)
{
    (void)state;
    if (!highway_has_fma)
        skip(); /* the error bounds rest on fused multiply-adds */
    for (size_t kind = 0; kind < usual_activation_count; kind++) {
        check_kernel(&usual_activations[kind], ULNA_F32, ulna_activation_highway.kinds[kind].f32);
        check_kernel(&usual_activations[kind], ULNA_F16, ulna_activation_highway.kinds[kind].f16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(activations_over_highway_equal_the_oracle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
