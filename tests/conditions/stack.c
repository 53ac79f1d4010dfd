/* Measures each call's stack use, with that of libc, libm and SLEEF, on a stack that was painted.
 */
#include <string.h>
#include <ucontext.h>

#include "support/guarded.h"
#include "tests/conditions/conditions.h"

/* The limits that docs/robustness.md states. Without optimization every vector has a stack slot. */
#ifdef __OPTIMIZE__
#define STACK_LIMIT ((size_t)16 << 10)
#else
#define STACK_LIMIT ((size_t)2048 << 10)
#endif
#define STACK_SIZE (2 * STACK_LIMIT)
#define PAINT 0xa5

static trial_run run;
static ulna_status status;
static size_t worst;

static void execute(void) { status = trial_execute(&run); }

static void prepare_again(void)
{
    guarded_free(run.prepared);
    ulna_context whole = run.context;
    whole.part_count = 1;
    status = run.trial->prepare(&whole, &run);
}

static void measure(void (*work)(void))
{
    static ucontext_t caller, callee;
    static uint64_t *stack;
    static size_t clean; /* the words at the far end that still have their paint */
    if (!stack)
        stack = guarded_allocate(STACK_SIZE, GUARD_BEFORE);
    memset(stack + clean, PAINT, STACK_SIZE - clean * sizeof *stack);
    const uint64_t paint = UINT64_MAX / 0xff * PAINT;
    assert_int_equal(getcontext(&callee), 0);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, work, 0);
    assert_int_equal(swapcontext(&caller, &callee), 0);
    expect(status == ULNA_OK, &run, "on a small stack");
    for (clean = 0; stack[clean] == paint;)
        clean++;
    const size_t used = STACK_SIZE - clean * sizeof *stack;
    if (used <= worst)
        return;
    worst = used;
    print_message("%zu bytes: %s, %s (%s, %s)\n", used, run.trial->name,
                  ulna_type_name(run.trial->operands[0].shape.type),
                  ulna_variant_name(run.setup.variant), layout_name(run.setup.layout));
}

static void measure_in_layouts(const trial *t)
{
    static const layout layouts[] = {LAYOUT_DENSE, LAYOUT_CHANNELS_LAST, LAYOUT_SCATTERED};
    trial_values inputs = trial_generate(t);
    FOR_EACH_VARIANT (variant) {
        for (size_t i = 0; i < COUNT(layouts); i++) {
            /* Parts go through the queue of tasks, which is the deepest way to a kernel. */
            const trial_setup setup = {variant, layouts[i], .threads = 2, .as_parts = true};
            assert_int_equal(trial_open(&run, t, &inputs, setup), ULNA_OK);
            if (t->prepare)
                measure(prepare_again);
            measure(execute);
            trial_close(&run);
        }
    }
    trial_values_free(&inputs);
}

void check_stack_use(void **state)
{
    (void)state;
    for_each_trial(measure_in_layouts);
    assert_in_range(worst, 1, STACK_LIMIT);
}
