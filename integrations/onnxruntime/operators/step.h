/* A step is what the provider runs as one piece: a node, or a pattern of nodes. */
#ifndef ULNA_OPERATORS_STEP_H
#define ULNA_OPERATORS_STEP_H

#include <stdio.h>

#include "graph/graph.h"

#define MAX_INPUTS 12
#define MAX_OUTPUTS 5
#define MAX_STEP_NODES 20

enum {
    IS_PRODUCT = 1,          /* its time is in matrix products, which may need a workspace */
    NEEDS_HEAD_SIZE = 2,     /* ulna limits the last extents of inputs 0 and 2 */
    TAKES_ANY_RANK = 4,      /* up to ulna's limit */
    TAKES_NESTED_AXES = 8,   /* in its strided inputs: see arrangement.h */
    IS_NO_FASTER = 16,       /* than the CPU provider's kernel, by itself */
    IS_GLUE = 32,            /* claimed only with a step that it serves */
    IS_VIEW = 64,            /* glue that moves no data */
    HAS_NO_CPU_KERNEL = 128, /* so there is nothing to leave it to */
    IS_QUANTIZED = 256,      /* a product whose later inputs must suit ulna in their shapes */
    TAKES_IMAGES = 512,      /* an input may be channels-last, and the result then is too */
    HAS_WINDOW = 1024        /* a convolution or pool, whose input must be large enough */
};

typedef struct job job;

typedef struct {
    const char *type;
    void (*run)(job *j);
    size_t input_count;     /* a node with a later input is declined */
    const char *attributes; /* apart by spaces; a node with another is declined */
    int flags;
    ulna_activation_kind activation;
    size_t strided_inputs; /* so many may have any strides; the later ones are made dense */

    /* Null, or called as the session is made if the inputs in `packed_inputs`, a bit for each, are
     * constant or omitted. It may pack them into memory from reserve(), and the runtime then frees
     * the originals. The first of them is the weights. */
    void (*prepare)(job *j, packing *result);
    unsigned packed_inputs;

    size_t bias_input; /* not 0 in a product that takes a pattern's bias, residual and activation */
} operation;

typedef struct {
    const operation *op;
    const node *source; /* whose attributes, version and packed weights it has; or null */
    attribute added[2]; /* by a pattern */
    size_t added_count;
    ulna_activation activation; /* what a pattern applies last */
    bool adds_residual_last;    /* but for the residual */
    ulna_type output_type;
    int32_t least_rank; /* of the result: a pattern's constants of one element broadcast too */
    char label[64];

    value *inputs[MAX_INPUTS], *outputs[MAX_OUTPUTS];
    node *nodes[MAX_STEP_NODES]; /* each before the producers of its inputs */
    size_t node_count;
} step;

static inline bool is_pattern(const step *s) { return s->node_count > 1; }

static inline size_t weights_input(const step *s)
{
    return (size_t)__builtin_ctz(s->op->packed_inputs);
}

/* Whether the operation has a `prepare`, and the step has all that it needs. */
bool can_prepare(const step *s);

bool has_node(const step *s, const node *n);

const attribute *find_attribute(const step *s, const char *name);
attribute *add_attribute(step *s, const char *name);
int64_t integer(const step *s, const char *name, int64_t otherwise);
int32_t small_integer(const step *s, const char *name, int32_t otherwise); /* saturates */
float real(const step *s, const char *name, float otherwise);
const char *text(const step *s, const char *name, const char *otherwise);

/* A list that is an attribute in older opsets, and later an input, which may be null. It is empty
 * if there is neither. False if the input is too long or has no data. */
bool read_list(const step *s, const char *name, const ulna_tensor *input, attribute *list);

#endif
