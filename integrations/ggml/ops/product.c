/* MUL_MAT. Its first operand is the weights, and its second is x. */
#include "ops/product.h"

#include "core/buffers.h"
#include "core/weights.h"
#include "ops/attention.h"

typedef struct {
    ulna_tensor x, y;
    ulna_packed_weights weights;
    const ulna_tensor *residual;
} product;

static ulna_status call_linear(const ulna_context *context, const void *arguments)
{
    const product *p = arguments;
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    options.residual = p->residual;
    options.allows_workspace = 1;
    return ulna_linear(context, &p->x, &p->weights, &p->y, &options);
}

static bool views_whole_rows(const tensor *view)
{
    const tensor *owner = owner_of(view);
    const size_t row = owner->nb[1];
    return view->ne[0] == owner->ne[0] && view->nb[0] == owner->nb[0] && view->nb[1] == row &&
           view->view_offs % row == 0 && view->nb[2] % row == 0 && view->nb[3] % row == 0;
}

/* There the CPU backend repacks IQ4_NL for 512-bit vectors, and its prompts are faster. */
static bool cpu_backend_is_faster(const tensor *w)
{
    return w->type == GGML_TYPE_IQ4_NL && ulna_cpu_features() & ULNA_FEATURE_AVX512;
}

/* Weights that lie in any other buffer are declined, which makes a loader offer them to the packing
 * one. That leaves what a graph computes, and views of a cache of real numbers. */
static bool supports(const tensor *node)
{
    const tensor *w = node->src[0];
    if (node->type != GGML_TYPE_F32 || !real_type(node->src[1]->type) || !has_format(w->type))
        return false;
    if (is_packed(w))
        return views_whole_rows(w) && !cpu_backend_is_faster(w);
    const bool is_stored = owner_of(w)->buffer && owner_of(w)->op == GGML_OP_NONE;
    if (is_stored && (!w->view_src || !real_type(w->type)))
        return false;
    return node->op_params[1] == GGML_HINT_NONE &&
           (real_type(w->type) || ggml_is_contiguous_rows(w));
}

static ulna_status x_in_f32(engine *e, const tensor *x, ulna_tensor *view)
{
    const ulna_tensor given = view_of(x);
    *view = given;
    if (x->type == GGML_TYPE_F32)
        return ULNA_OK;
    TRY(stage(e, &e->input, x, ULNA_F32, view));
    return ulna_convert(&e->context, &given, view);
}

/* The matrices of x or y that meet one matrix of the weights. */
static ulna_tensor share_of(ulna_tensor all, const tensor *w, int64_t i2, int64_t i3)
{
    const int64_t count2 = all.shape[1] / w->ne[2], count3 = all.shape[0] / w->ne[3];
    return ulna_slice(ulna_slice(all, 0, i3 * count3, count3), 1, i2 * count2, count2);
}

static ulna_status pack_and_multiply(engine *e, const tensor *w, const char *rows, product *p)
{
    TRY(describe_matrix(&e->context, w, &p->weights));
    TRY(reserve(e, &e->weights, p->weights.size));
    p->weights.data = e->weights.data;
    TRY(pack_matrix(&e->context, w, rows, &p->weights));
    return call_with_workspace(e, call_linear, p);
}

/* Packed weights cannot be sliced, so this computes all their outputs and keeps the view's. */
static ulna_status multiply_by_view(engine *e, const tensor *w, const char *rows, product *p)
{
    const ulna_tensor y = p->y;
    p->weights = packed_weights_of(w);
    p->y = ulna_dense_4d(ULNA_F32, NULL, y.shape[0], y.shape[1], y.shape[2], p->weights.outputs);
    TRY(reserve(e, &e->output, (size_t)ulna_element_count(&p->y) * sizeof(float)));
    p->y.data = e->output.data;
    TRY(call_with_workspace(e, call_linear, p));
    const int64_t first = (rows - (const char *)p->weights.data) / (int64_t)w->nb[1];
    const ulna_tensor kept = ulna_slice(p->y, 3, first, w->ne[1]);
    return ulna_convert(&e->context, &kept, &y);
}

static bool is_whole_packed_matrix(const tensor *w) { return !w->view_src && is_packed(w); }

static ulna_status multiply_packed(engine *e, const tensor *node, const ulna_tensor *residual,
                                   const tensor *y)
{
    product p = {.y = view_of(y), .weights = packed_weights_of(node->src[0]), .residual = residual};
    TRY(x_in_f32(e, node->src[1], &p.x));
    return call_with_workspace(e, call_linear, &p);
}

static ulna_status run(engine *e, const tensor *node)
{
    const tensor *w = node->src[0];
    if (is_whole_packed_matrix(w))
        return multiply_packed(e, node, NULL, node);
    ulna_tensor x;
    TRY(x_in_f32(e, node->src[1], &x));
    for (int64_t i3 = 0; i3 < w->ne[3]; i3++) {
        for (int64_t i2 = 0; i2 < w->ne[2]; i2++) {
            product p = {.x = share_of(x, w, i2, i3), .y = share_of(view_of(node), w, i2, i3)};
            const char *rows = row_at(w, 0, i2, i3);
            TRY(is_packed(w) ? multiply_by_view(e, w, rows, &p)
                             : pack_and_multiply(e, w, rows, &p));
        }
    }
    return ULNA_OK;
}

/* With the addition of a bias or a residual. */
static bool fuse(engine *e, cursor *at)
{
    const tensor *node = node_at(at);
    if (!is_whole_packed_matrix(node->src[0]))
        return !is_packed(node->src[0]) && fuse_attention(e, at);
    const tensor *sum = follow(at, GGML_OP_ADD);
    if (!sum)
        return false;
    const ulna_tensor addend = view_of(other_operand(sum, node));
    return multiply_packed(e, node, &addend, sum) == ULNA_OK;
}

const op mul_mat_op = {supports, run, fuse};
