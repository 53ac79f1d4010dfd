/* A job is one run of a step, or a dry run, in which ulna only plans each call.
 *
 * The first failure sticks and makes later calls do nothing, so operators are straight code. */
#ifndef ULNA_OPERATORS_JOB_H
#define ULNA_OPERATORS_JOB_H

#include <string.h>

#include "operators/operand.h"
#include "operators/step.h"

/* What a session says about ulna's calls. */
typedef struct {
    ulna_variant variant;
    int32_t threads;
    bool sums_in_f16;
} call_settings;

/* In place of an output's index in the kernel: nothing reads it; or only our own steps do. */
enum { UNUSED = -1, PRIVATE = -2 };

struct job {
    const step *step;
    const call_settings *settings;
    OrtAllocator *allocator;  /* null in a dry run */
    OrtKernelContext *kernel; /* null outside a Run */

    const ulna_tensor *in[MAX_INPUTS]; /* null where omitted */
    int output_places[MAX_OUTPUTS];

    /* Null, or told of each ulna function before its first call. The job's plan is that call's. */
    void (*observe)(const job *j, const char *function);
    void *observer;
    const char *observed_call;

    OrtStatus *status;
    buffer *buffers;
    ulna_context context;
    operand out[MAX_OUTPUTS];
    void *copied_to[MAX_OUTPUTS]; /* the runtime's memory, if misaligned or of another layout */
    operand whole; /* that output 0 has its place in; made by the first that needs it */

    /* begin_job() leaves these as they are. */
    operand operands[MAX_INPUTS]; /* behind `in` */
    ulna_plan plan;
    ulna_error error;
};

void begin_job(job *j, const step *s, const call_settings *settings, OrtAllocator *allocator,
               OrtKernelContext *kernel);

/* The caller keeps the operand's memory until the job ends. */
void set_input(job *j, size_t index, const operand *x);

/* Gives the inputs the layout that the step's operation takes, and runs it. */
void run_job(job *j);

/* Releases the job's memory, its outputs' too, and hands over its status. */
OrtStatus *end_job(job *j);

void fail(job *j, const char *reason);

/* Takes the status, and tells whether the job has yet to fail. */
bool note(job *j, OrtStatus *status);

#define REQUIRE(j, condition, reason) \
    do {                              \
        if (!(condition)) {           \
            fail(j, reason);          \
            return;                   \
        }                             \
    } while (0)

/* Whether the tensors' data may be touched. */
static inline bool has_data(const job *j) { return j->allocator && !j->status; }

/* Memory that lasts as long as the job. Null unless has_data() holds afterwards. */
void *allocate(job *j, uint64_t size);
ulna_tensor temporary(job *j, ulna_type type, int32_t rank, const int64_t *shape);

/* Memory for a prepared constant, which outlives the job. */
void *reserve(job *j, uint64_t size);

/* For packing: reserve() for the session, or allocate() for one run. */
typedef void *memory_source(job *j, uint64_t size);

/* Moves an operand to dense, aligned memory of the job's. Only f32 and f16 may be strided. */
void move_to_copy(job *j, operand *x);

/* The same, for an image of rank 3 or 4, to channels-last memory. */
void move_to_channels_last(job *j, operand *x);

/* Moves an operand with nested axes to a copy, which is channels-last if that is nearer. */
void remove_nesting(job *j, operand *x);

/* Copies f32 or f16 elements to dense memory. */
void copy_elements(job *j, const arrangement *from, void *to);

static inline bool is_wanted(const job *j, size_t index)
{
    return j->output_places[index] != UNUSED;
}

/* Makes a dense output, in the job's memory unless the runtime holds it. */
const ulna_tensor *output(job *j, size_t index, ulna_type type, int32_t rank, const int64_t *shape);

static inline const ulna_tensor *output_like(job *j, size_t index, const ulna_tensor *model)
{
    return output(j, index, model->type, model->rank, model->shape);
}

/* Makes output 0 of the outline's type and shape, channels-last if that is asked for and the rank
 * is 3 or 4. The runtime then gets a dense copy as the job ends. */
const ulna_tensor *image_output(job *j, const ulna_tensor *outline, bool is_channels_last);

/* Output 0, of the view's shape and layout. */
const ulna_tensor *output_in_layout_of(job *j, const ulna_tensor *view);

/* Null if nothing reads it. */
static inline const ulna_tensor *optional_output(job *j, size_t index, ulna_type type, int32_t rank,
                                                 const int64_t *shape)
{
    return is_wanted(j, index) ? output(j, index, type, rank, shape) : NULL;
}

const ulna_context *planning(job *j);
bool note_status(job *j, ulna_status status);
bool needs_plan(const job *j);
bool lacks_workspace(job *j, ulna_status status); /* notes any other status */
void provide_workspace(job *j);                   /* as the plan says */
bool follow_plan(job *j, const char *function);

/* Fills in j->plan, and tells whether that worked. */
#define PLAN(j, function, ...) (!(j)->status && note_status(j, function(planning(j), __VA_ARGS__)))

/* Makes a ulna call, with the workspace that it needs. The arguments may be evaluated again. */
#define CALL(j, function, ...)                                                             \
    do {                                                                                   \
        if ((needs_plan(j) || lacks_workspace(j, function(&(j)->context, __VA_ARGS__))) && \
            PLAN(j, function, __VA_ARGS__) && follow_plan(j, #function))                   \
            note_status(j, function(&(j)->context, __VA_ARGS__));                          \
    } while (0)

#endif
