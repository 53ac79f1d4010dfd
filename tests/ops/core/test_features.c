/* The CPU's features, and how a context limits or forces the choice of a kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kit/harness.h"

static ulna_error error;
static ulna_plan plan;

static ulna_context asking(void)
{
    ulna_context context = ULNA_CONTEXT_INIT;
    context.error = &error;
    context.plan = &plan;
    return context;
}

static ulna_status ask(const ulna_context *context, ulna_type type)
{
    const ulna_tensor x = SHAPE(type, 100);
    return ulna_floor(context, &x, NULL);
}

static bool has(ulna_features feature) { return ulna_cpu_features() & feature; }

static void each_emulated_cpu_has_its_known_features(void **state)
{
    (void)state;
    const char *expected = getenv("ULNA_TEST_FEATURES");
    char names[128] = "";
    for (ulna_features feature = 1; feature; feature <<= 1)
        if (has(feature)) {
            assert_non_null(ulna_feature_name(feature));
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? "," : "",
                     ulna_feature_name(feature));
        }
    if (expected)
        assert_string_equal(names, expected);
#if defined(__x86_64__)
    assert_int_equal(has(ULNA_FEATURE_AVX512),
                     has(ULNA_FEATURE_AVX2) && __builtin_cpu_supports("avx512f") &&
                         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"));
#endif
    assert_null(ulna_feature_name(0));
    assert_null(ulna_feature_name(ULNA_FEATURE_NEON | ULNA_FEATURE_FP16));
}

static void a_disabled_feature_takes_those_that_build_on_it(void **state)
{
    (void)state;
    ulna_context context = asking();
    context.disabled_features = ULNA_FEATURE_FP16 | ULNA_FEATURE_AVX2;
    assert_int_equal(ask(&context, ULNA_F16), ULNA_OK);
    assert_string_equal(ulna_plan_kernel(&plan),
                        has(ULNA_FEATURE_NEON) ? "floor_neon" : "floor_scalar");
    assert_int_equal(plan.variant,
                     has(ULNA_FEATURE_NEON) ? ULNA_VARIANT_NEON : ULNA_VARIANT_SCALAR);
    context.disabled_features = ULNA_FEATURE_NEON | ULNA_FEATURE_AVX2;
    assert_int_equal(ask(&context, ULNA_F16), ULNA_OK);
    assert_string_equal(ulna_plan_kernel(&plan), "floor_scalar");
    for (context.variant = ULNA_VARIANT_NEON; ulna_variant_name(context.variant); context.variant++)
        assert_failure(ask(&context, ULNA_F16), &error, ULNA_UNSUPPORTED, "context: variant");
}

static void a_variant_runs_its_own_kernel_at_any_length(void **state)
{
    (void)state;
    static const char *const names[] = {[ULNA_VARIANT_SCALAR] = "floor_scalar",
                                        "floor_neon",
                                        "floor_neon_half",
                                        "floor_sve_half",
                                        "floor_highway"};
    ulna_context context = asking();
    FOR_EACH_VARIANT (variant) {
        context.variant = variant;
        assert_int_equal(ask(&context, ULNA_F16), ULNA_OK);
        assert_string_equal(ulna_plan_kernel(&plan), names[variant]);
    }
}

static void sve_runs_from_the_length_at_which_it_wins(void **state)
{
    (void)state;
    const ulna_context context = asking();
    assert_int_equal(ask(&context, ULNA_F32), ULNA_OK);
    assert_int_equal(strcmp(ulna_plan_kernel(&plan), "floor_sve") == 0, ulna_sve_bits() >= 256);
    assert_int_equal(plan.variant == ULNA_VARIANT_SVE, ulna_sve_bits() >= 256);
}

static void a_kernel_that_cannot_run_is_refused(void **state)
{
    (void)state;
    ulna_context context = asking();
    context.kernel = "ceil_scalar";
    assert_failure(ask(&context, ULNA_F32), &error, ULNA_UNSUPPORTED, "context: kernel must name");
    if (!has(ULNA_FEATURE_FP16))
        return;
    context.kernel = "floor_neon_half";
    assert_failure(ask(&context, ULNA_F32), &error, ULNA_UNSUPPORTED, "kernel computes in fp16");
    context.variant = ULNA_VARIANT_NEON;
    assert_failure(ask(&context, ULNA_F16), &error, ULNA_UNSUPPORTED, "kernel needs features");
}

/* Its second call of a kind takes a short cut, which must still see every field. */
static void small_activations_heed_the_whole_context(void **state)
{
    (void)state;
    float value = 1;
    const ulna_tensor x = ulna_dense_1d(ULNA_F32, &value, 1);
    ulna_context context = ULNA_CONTEXT_INIT;
    context.error = &error;
    assert_int_equal(ulna_activate(&context, &x, &x, ulna_relu()), ULNA_OK);
    context.kernel = "";
    assert_failure(ulna_activate(&context, &x, &x, ulna_relu()), &error, ULNA_UNSUPPORTED,
                   "context: kernel");
    context.kernel = NULL;
    context.tuning = ULNA_TUNING_CORTEX_A55 + 1;
    assert_failure(ulna_activate(&context, &x, &x, ulna_relu()), &error, ULNA_UNSUPPORTED,
                   "context: tuning");
    context.size = offsetof(ulna_context, disabled_features); /* as in release 1.0 */
    assert_int_equal(ulna_activate(&context, &x, &x, ulna_relu()), ULNA_OK);
    assert_int_equal(ulna_floor(&context, &x, &x), ULNA_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_emulated_cpu_has_its_known_features),
        cmocka_unit_test(a_disabled_feature_takes_those_that_build_on_it),
        cmocka_unit_test(a_variant_runs_its_own_kernel_at_any_length),
        cmocka_unit_test(sve_runs_from_the_length_at_which_it_wins),
        cmocka_unit_test(a_kernel_that_cannot_run_is_refused),
        cmocka_unit_test(small_activations_heed_the_whole_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
