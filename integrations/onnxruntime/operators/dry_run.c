#include "operators/dry_run.h"

#include "operators/operators.h"
#include "operators/table.h"

/* A later opset may have changed any operator's meaning. */
#define NEWEST_OPSET 28

#define HIGHEST_GUESSED_RANK 5
#define MAX_GUESSES 24
#define GUESSED_IMAGE_EXTENT 4096 /* large enough for a window */

typedef struct {
    int32_t rank;
    int64_t extent;
    int64_t head_size; /* for the last of four axes */
} guess;

typedef struct {
    int64_t values[MAX_GUESSES];
    size_t count;
} extents;

static ulna_tensor guessed(const step *s, size_t input, guess g)
{
    const ulna_tensor *declared = &s->inputs[input]->declared;
    const int32_t rank = declared->rank >= 0 ? declared->rank : g.rank;
    int64_t shape[ULNA_MAX_RANK];
    for (int32_t axis = 0; axis < rank; axis++) {
        shape[axis] = rank == 4 && axis == 3 ? g.head_size : g.extent;
        /* An empty call passes with fewer checks, so only a past or a mask may be empty. */
        if (shape[axis] == 0 && input < 3)
            shape[axis] = 1;
        if (s->op->flags & HAS_WINDOW && input == 0 && axis >= 2)
            shape[axis] = GUESSED_IMAGE_EXTENT;
        if (declared->rank >= 0 && declared->shape[axis] >= 0)
            shape[axis] = declared->shape[axis];
    }
    return ulna_dense(declared->type, declared->data, rank, shape);
}

static OrtStatus *try_guess(const step *s, const call_settings *settings, guess g)
{
    job j;
    begin_job(&j, s, settings, NULL, NULL);
    for (size_t i = 0; i < MAX_INPUTS; i++)
        if (s->inputs[i])
            set_input(&j, i, &(operand){.view = arrangement_of(guessed(s, i, g))});
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        const value *v = s->outputs[i];
        j.output_places[i] = v && (v->is_exposed || v->readers) ? 0 : UNUSED;
    }
    s->op->run(&j);
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        const ulna_type type = j.out[i].view.tensor.type;
        if (is_wanted(&j, i) && (!type || type != s->outputs[i]->declared.type))
            fail(&j, "an output is one that ulna lacks, or of a type that it does not give");
    }
    return end_job(&j);
}

static void add_extent(extents *list, int64_t extent)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->values[i] == extent)
            return;
    if (extent >= 0 && list->count < MAX_GUESSES)
        list->values[list->count++] = extent;
}

/* 1; 0 for extents that must add up; each known one, for those that must agree; the head size;
 * the inputs of a MatMulNBits or a Conv; and the coordinates of a box. */
static extents extents_to_try(const step *s)
{
    extents list = {{1, 0}, 2};
    add_extent(&list, integer(s, "K", -1));
    if (s->op->run == run_conv)
        add_extent(&list, small_integer(s, "group", 1) *
                              (int64_t)(int32_t)s->inputs[1]->declared.shape[1]);
    if (s->op->run == run_non_max_suppression)
        add_extent(&list, 4);
    const ulna_tensor *query = &s->inputs[0]->declared;
    const int64_t heads = small_integer(s, "num_heads", small_integer(s, "q_num_heads", 0));
    const int64_t packed_heads = heads + 2 * (int64_t)small_integer(s, "kv_num_heads", 0);
    if (query->rank == 3 && query->shape[2] > 0 && heads > 0 && packed_heads > 0) {
        add_extent(&list, query->shape[2] / heads);
        add_extent(&list, query->shape[2] / packed_heads);
    }
    for (size_t i = 0; i < MAX_INPUTS; i++)
        for (int32_t axis = 0; s->inputs[i] && axis < s->inputs[i]->declared.rank; axis++)
            add_extent(&list, s->inputs[i]->declared.shape[axis]);
    return list;
}

OrtStatus *dry_run(const step *s, const call_settings *settings)
{
    OrtStatus *status = try_guess(s, settings, (guess){HIGHEST_GUESSED_RANK, 1, 1});
    bool lacks_extent = false, lacks_rank = false;
    for (size_t i = 0; status && i < MAX_INPUTS; i++) {
        lacks_extent |= s->inputs[i] && !has_known_shape(s->inputs[i]);
        lacks_rank |= s->inputs[i] && s->inputs[i]->declared.rank < 0;
    }
    if (!lacks_extent)
        return status;
    const extents list = extents_to_try(s);
    for (int32_t rank = lacks_rank ? HIGHEST_GUESSED_RANK : 1; rank > 0; rank--)
        for (size_t i = 0; i < list.count * list.count; i++) {
            const guess g = {rank, list.values[i / list.count], list.values[i % list.count]};
            if (succeeded(try_guess(s, settings, g))) {
                ort->ReleaseStatus(status);
                return NULL;
            }
        }
    return status;
}

static OrtStatus *because(const char *reason, const char *detail)
{
    char message[160];
    snprintf(message, sizeof message, "%s%s", reason, detail);
    return ort->CreateStatus(ORT_NOT_IMPLEMENTED, message);
}

static bool lacks_last_extent(const value *v)
{
    const ulna_tensor *t = tensor_of(v);
    return t && (t->rank < 0 || (t->rank > 0 && t->shape[t->rank - 1] < 0));
}

static OrtStatus *obstacle_in_some_shape(const step *s)
{
    for (size_t i = 0; i < MAX_INPUTS + MAX_OUTPUTS; i++) {
        const value *v = i < MAX_INPUTS ? s->inputs[i] : s->outputs[i - MAX_INPUTS];
        if (v && v->highest_rank > ULNA_MAX_RANK)
            return because("there may be more than 8 axes in ", v->name);
        if (v && i < MAX_INPUTS && v->declared.rank < 0 && !(s->op->flags & TAKES_ANY_RANK))
            return because("the rank is unknown of ", v->name);
    }
    for (size_t i = 1; s->op->flags & IS_QUANTIZED && i < MAX_INPUTS; i++)
        if (lacks_last_extent(s->inputs[i]))
            return because("the shape is unknown of ", s->inputs[i]->name);
    if (s->op->run == run_conv && !has_known_shape(s->inputs[1]))
        return because("the shape is unknown of ", s->inputs[1]->name);
    if (s->op->flags & HAS_WINDOW && may_pad_unlike_onnx(s))
        return because("the CPU provider's padding for it is not ONNX's", "");
    if (s->op->run == run_resize && may_align_unlike_onnx(s))
        return because("the CPU provider's corners for it are not ONNX's", "");
    if (s->op->flags & NEEDS_HEAD_SIZE &&
        (lacks_last_extent(s->inputs[0]) || lacks_last_extent(s->inputs[2])))
        return because("the head size is unknown", "");
    return NULL;
}

/* Glue and MatMul take any shapes that ONNX does. */
static OrtStatus *obstacle_in_types(const step *s)
{
    const node *n = s->source;
    const value *data = s->inputs[is_one_of(n, "Where") ? 1 : 0];
    if (!data || !is_float(data->declared.type))
        return because("ulna takes it only in f32 and f16", "");
    if (is_one_of(n, "Pow") &&
        !is_listed(ulna_type_name(s->inputs[1]->declared.type), "f32 f16 i32 i64"))
        return because("ulna lacks the type of ", s->inputs[1]->name);
    /* Older ones broadcast by other rules, or have attributes for inputs. */
    if (n->version < (is_one_of(n, "Slice")     ? 10
                      : is_one_of(n, "Reshape") ? 5
                                                : 7) &&
        is_one_of(n, "Add Sub Mul Div Pow Reshape Slice Sum"))
        return because("the operator's version is too old", "");
    return NULL;
}

OrtStatus *obstacle_to(node *n, const call_settings *settings, bool must_always_run)
{
    const step s = step_of(n);
    if (!s.op)
        return because("ulna lacks the operator", "");
    if (is_one_of(n, "Sum") && n->input_count != 2)
        return because("ulna takes it only with two inputs", "");
    if (n->version > NEWEST_OPSET)
        return because("the operator's version is newer than the provider", "");
    if (n->has_unread_attribute)
        return because("an attribute is too long", "");
    for (size_t i = 0; i < n->attribute_count; i++)
        if (!is_listed(n->attributes[i].name, s.op->attributes))
            return because("ulna lacks the attribute ", n->attributes[i].name);
    for (size_t i = 0; i < n->input_count; i++) {
        if (n->inputs[i] && i >= s.op->input_count)
            return because("ulna lacks the input ", n->inputs[i]->name);
        if (n->inputs[i] && !n->inputs[i]->declared.type)
            return because("ulna lacks the type or the rank of ", n->inputs[i]->name);
    }
    for (size_t i = MAX_OUTPUTS; i < n->output_count; i++)
        if (n->outputs[i])
            return because("ulna lacks the output ", n->outputs[i]->name);
    if (!s.inputs[0] || !s.output_type)
        return because("ulna lacks the type or the rank of the result", "");
    if (must_always_run && !(s.op->flags & HAS_NO_CPU_KERNEL))
        RETURN_ON_ERROR(obstacle_in_some_shape(&s));
    return s.op->flags & IS_GLUE || s.op->run == run_matmul ? obstacle_in_types(&s)
                                                            : dry_run(&s, settings);
}
