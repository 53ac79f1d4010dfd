#include "tests/kit/cases/resize.h"

static ulna_status call_resize(const ulna_context *context, const test_case_run *run)
{
    return ulna_resize(context, run->tensors[0], run->tensors[1], run->test_case->settings);
}

tolerance resize_tolerance(ulna_interpolation interpolation)
{
    return interpolation == ULNA_INTERPOLATION_LINEAR ? (tolerance){.ulps = 1, .absolute = 3e-6}
                                                      : TOLERANCE_EXACT;
}

test_case resize_test_case(const ulna_resize_options *options, ulna_tensor x, ulna_tensor y)
{
    return (test_case){.name = "resize",
                       .operands = {test_case_input(x, -8, 8),
                                    test_case_output(y, resize_tolerance(options->interpolation))},
                       .call = call_resize,
                       .settings = options};
}
