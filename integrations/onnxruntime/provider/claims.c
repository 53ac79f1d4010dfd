#include "provider/claims.h"

#include "operators/dry_run.h"
#include "operators/operators.h"
#include "operators/table.h"
#include "patterns/match.h"
#include "provider/fusions.h"
#include "provider/nhwc_regions.h"
#include "provider/payoff.h"
#include "provider/report.h"

/* What has been settled for a node. */
typedef struct {
    const char *reason; /* for leaving it */
    const char *label;  /* of the step that ends in it */
    node *last;         /* of the step that it is in, or serves */
    int strided_inputs; /* a bit for each input that may be a view */
    bool is_attention;  /* it ends an attention pattern */
    node *first_member, *next_member;
} verdict;

typedef struct {
    graph *graph;
    const settings *session;
    comparison cpu;
    verdict *verdicts; /* by a node's index */
} choice;

static verdict *verdict_of(const choice *c, const node *n) { return &c->verdicts[n->index]; }

static bool takes_all(const choice *c)
{
    return c->session->has_no_fallback || c->session->claims_all;
}

static const char *loss_in(const choice *c, const step *s)
{
    if (s->op->flags & IS_GLUE && !serves_region(s))
        return "ulna takes it only as part of a pattern, or after a convolution of its own";
    return takes_all(c) ? NULL : loss_from(s, &c->cpu);
}

static bool pays(const step *s, const void *c) { return !loss_in(c, s); }

/* A pattern may have to run node by node, so it can hold only nodes that run by themselves. */
static OrtStatus *free_what_can_run(choice *c)
{
    const settings *session = c->session;
    for (size_t i = 0; i < c->graph->node_count; i++) {
        node *n = c->graph->nodes[i];
        const char **reason = &verdict_of(c, n)->reason;
        if (!n->is_free)
            *reason = "an earlier provider has taken it";
        else if (session->excluded && is_listed(n->type, session->excluded))
            *reason = "the session excludes its type";
        OrtStatus *obstacle =
            *reason ? NULL : obstacle_to(n, &session->calls, !session->has_no_fallback);
        if (obstacle) {
            *reason = pool_copy(&c->graph->memory, ort->GetErrorMessage(obstacle));
            ort->ReleaseStatus(obstacle);
            if (!*reason)
                return out_of_memory();
        }
        n->is_free = !*reason;
    }
    return NULL;
}

static void take_node(choice *c, node *n, node *last, int strided_inputs)
{
    n->is_free = false;
    n->is_claimed = true;
    verdict_of(c, n)->last = last;
    verdict_of(c, n)->strided_inputs = strided_inputs;
}

static OrtStatus *take_step(choice *c, const step *s)
{
    const bool takes_images = s->op->flags & TAKES_IMAGES && s->outputs[0]->is_in_region;
    const size_t views = takes_images ? MAX_INPUTS : s->op->strided_inputs;
    for (size_t index = 0; index < s->node_count; index++) {
        node *n = s->nodes[index];
        int strided_inputs = 0;
        for (size_t input = 0; input < MAX_INPUTS; input++)
            for (size_t i = 0; i < views; i++)
                strided_inputs |= (input_of(n, input) == s->inputs[i]) << input;
        take_node(c, n, s->nodes[0], strided_inputs);
    }
    verdict *last = verdict_of(c, s->nodes[0]);
    last->is_attention = s->op->flags & TAKES_NESTED_AXES && is_pattern(s);
    last->label = pool_copy(&c->graph->memory, s->label);
    return last->label ? NULL : out_of_memory();
}

/* A reader, if all of them take the value as a view. Those that ask for its shape do not count. */
static node *reader_of_view(const choice *c, const value *v)
{
    node *found = NULL;
    for (const reader *r = v->is_exposed ? NULL : v->readers; r; r = r->next) {
        if (is_one_of(r->node, "Shape") && r->node->is_free)
            continue;
        found = r->node;
        for (size_t i = 0; i < found->input_count; i++)
            if (found->inputs[i] == v &&
                (i >= MAX_INPUTS || !(verdict_of(c, found)->strided_inputs >> i & 1)))
                return NULL;
    }
    return found;
}

static OrtStatus *consider(choice *c, node *n)
{
    step s;
    if (find_pattern(n, &c->session->calls, pays, c, &s))
        return take_step(c, &s);
    s = step_of(n);
    verdict *v = verdict_of(c, n);
    const node *next = s.op->flags & IS_VIEW ? reader_of_view(c, n->outputs[0]) : NULL;
    if (next)
        take_node(c, n, verdict_of(c, next)->last, 1);
    else
        v->reason = loss_in(c, &s);
    return next || v->reason ? NULL : take_step(c, &s);
}

/* Attention can write its result where [Reshape,] Transpose, Reshape would put it. */
static void take_merging_of_heads(choice *c, node *attention)
{
    node *chain[3], *next = only_reader(attention->outputs[0]);
    size_t count = 0;
    for (; count < COUNT(chain) && is_one_of(next, "Reshape Transpose") && next->is_free;
         next = only_reader(next->outputs[0]))
        chain[count++] = next;
    while (count > 1 &&
           !(is_one_of(chain[count - 1], "Reshape") && is_one_of(chain[count - 2], "Transpose")))
        count--;
    /* A part of the chain would save nothing. */
    for (size_t i = 0; count > 1 && i < count; i++)
        take_node(c, chain[i], attention, 1);
}

/* A Shape node of the CPU provider's would make the runtime hold the whole value. */
static void take_shape_nodes(choice *c, const value *v)
{
    if (!v || v->is_exposed)
        return;
    for (const reader *r = v->readers; r; r = r->next)
        if (!r->node->is_claimed && !(r->node->is_free && is_one_of(r->node, "Shape")))
            return;
    for (const reader *r = v->readers; r; r = r->next)
        if (!r->node->is_claimed)
            take_node(c, r->node, verdict_of(c, v->producer)->last, 1);
}

/* For a session with no other provider. What the provider computes in plain C stays unsupported. */
static OrtStatus *take_lone_glue(choice *c, node *n)
{
    if (!n->is_free)
        return NULL;
    const step s = step_of(n);
    return s.op->run == run_arithmetic || s.op->run == run_reduce_mean ? NULL : take_step(c, &s);
}

static void report_step(const choice *c, const node *last, FILE *claims)
{
    char types[1024] = "";
    size_t used = 0;
    for (const node *n = verdict_of(c, last)->first_member; n && used < sizeof types;
         n = verdict_of(c, n)->next_member)
        used +=
            (size_t)snprintf(types + used, sizeof types - used, "%s%s", used ? " " : "", n->type);
    REPORT(claims, "claimed", verdict_of(c, last)->label, last->outputs[0]->name, types);
}

static void report_verdicts(choice *c, FILE *claims)
{
    for (size_t i = c->graph->node_count; i-- > 0;) {
        node *n = c->graph->nodes[i];
        verdict *v = verdict_of(c, n);
        if (v->last) {
            v->next_member = verdict_of(c, v->last)->first_member;
            verdict_of(c, v->last)->first_member = n;
        }
    }
    for (size_t i = 0; i < c->graph->node_count; i++) {
        const node *n = c->graph->nodes[i];
        if (verdict_of(c, n)->label)
            report_step(c, n, claims);
        else if (!n->is_claimed)
            REPORT(c->session->report, "declined", n->type,
                   output_of(n, 0) ? n->outputs[0]->name : "", verdict_of(c, n)->reason);
    }
}

OrtStatus *choose_nodes(graph *g, const settings *session, FILE *claims)
{
    choice c = {g, session, compare_providers(g, session),
                pool_allocate(&g->memory, g->node_count, sizeof(verdict))};
    RETURN_ON_ERROR(c.verdicts ? free_what_can_run(&c) : out_of_memory());
    mark_regions(g, pays, &c);
    if (c.cpu.blocks_channels)
        mark_blocked_images(g);
    /* Backwards, so that a pattern's last node is met before the others, and a view's readers
     * before the view. */
    for (size_t i = g->node_count; i-- > 0;)
        if (g->nodes[i]->is_free)
            RETURN_ON_ERROR(consider(&c, g->nodes[i]));
    for (size_t i = 0; i < g->node_count; i++) {
        node *n = g->nodes[i];
        if (verdict_of(&c, n)->is_attention)
            take_merging_of_heads(&c, n);
        for (size_t output = 0; verdict_of(&c, n)->last && output < n->output_count; output++)
            take_shape_nodes(&c, n->outputs[output]);
    }
    for (size_t i = 0; session->has_no_fallback && i < g->node_count; i++)
        RETURN_ON_ERROR(take_lone_glue(&c, g->nodes[i]));
    if (session->report && claims)
        report_verdicts(&c, claims);
    return NULL;
}
