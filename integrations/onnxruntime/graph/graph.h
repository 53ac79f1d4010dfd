/* The provider's own copy of a graph, or of the nodes of one that it was given. */
#ifndef ULNA_GRAPH_GRAPH_H
#define ULNA_GRAPH_GRAPH_H

#include <stdbool.h>

#include "graph/pool.h"
#include "graph/runtime.h"
#include "ulna.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MAX_ATTRIBUTES 20

typedef struct node node;

typedef struct reader {
    node *node;
    struct reader *next;
} reader;

/* Some channels of a Concat's result, which a run keeps in a slot of its frame. */
typedef struct {
    int64_t first, total; /* a total of 0 means no place */
    int32_t slot;
    bool is_last; /* the Concat's own, after which nothing is written there */
} channel_place;

typedef struct {
    const char *name;

    /* The type and shape, with -1 for an unknown extent or rank. The type is 0 where ulna lacks it
     * or the rank. A constant has its data; but in a whole graph, only a short one. */
    ulna_tensor declared;
    int32_t highest_rank; /* see bound_ranks() */

    bool is_constant;
    bool is_exposed;   /* to something other than `readers`, so the runtime must hold it */
    bool is_lasting;   /* the runtime keeps its memory for the whole of a run */
    bool is_blocked;   /* an image that the runtime would keep in its NCHWc layout */
    bool is_in_region; /* an image that we keep in NHWC: see provider/nhwc_regions.h */

    node *producer;
    reader *readers; /* one for each input that it is */
    size_t reader_count;
    node *last_reader; /* among a program's kernels, before its readers are linked */

    /* In a program: where a run keeps it, and how many inputs of steps it is. */
    int32_t slot, uses;
    channel_place place; /* where its step should write it, to spare a Concat the copy */
} value;

typedef struct {
    char name[32];
    size_t count;
    int64_t integers[ULNA_MAX_RANK];
    float real;
    char text[24];
} attribute;

/* A node's constants as its operator has prepared them: weights or filters. */
typedef struct {
    ulna_packed_weights weights;
    ulna_packed_filters filters;
    ulna_tensor folded_bias; /* of type 0, unless the filters hold a batch norm */
} packing;

struct node {
    const char *domain; /* empty for ONNX's own */
    const char *type;
    int version;  /* the opset that last changed the operator */
    size_t index; /* in the order of adding */

    value **inputs, **outputs; /* null where omitted */
    size_t input_count, output_count;

    attribute *attributes;
    size_t attribute_count;
    bool has_unread_attribute;

    const packing *packed; /* in a program, if the session packed its constants */
    bool is_folded;        /* a batch norm that has gone into the Conv before it */

    bool is_free;          /* for a pattern to take */
    bool is_claimed;       /* by this provider */
    const OrtNode *origin; /* in a graph that the runtime offers */
};

/* Starts as zeros. */
typedef struct {
    pool memory;
    node **nodes;
    size_t node_count, capacity;
} graph;

static inline value *input_of(const node *n, size_t index)
{
    return index < n->input_count ? n->inputs[index] : NULL;
}

static inline value *output_of(const node *n, size_t index)
{
    return index < n->output_count ? n->outputs[index] : NULL;
}

static inline node *producer_of(const value *v) { return v ? v->producer : NULL; }

static inline const ulna_tensor *tensor_of(const value *v) { return v ? &v->declared : NULL; }

static inline const ulna_packed_weights *weights_of(const node *n)
{
    return n->packed ? &n->packed->weights : NULL;
}

static inline bool is_float(ulna_type type) { return type == ULNA_F32 || type == ULNA_F16; }

/* Whether a name is in a list of names with spaces between. */
bool is_listed(const char *name, const char *list);

/* Whether there is a node, and its type is listed. */
bool is_one_of(const node *n, const char *types);

/* The one node that reads a value, not counting those that only ask for its shape; or null. */
node *only_reader(const value *v);

bool has_known_shape(const value *v);
bool has_one_element(const value *v);

const attribute *attribute_of(const node *n, const char *name);

/* Whether the nodes have one operator and the same attributes, in the same order. */
bool are_alike(const node *a, const node *b);

/* These give null or false when memory runs out. */
node *add_node(graph *g, const char *domain, const char *type, size_t inputs, size_t outputs);
value *new_value(graph *g, const char *name);
bool keep_attributes(graph *g, node *n, const attribute *attributes, size_t count);
bool link_readers(graph *g);

/* Puts each node after the producers of its inputs, but for inputs that are exposed. */
bool sort_nodes(graph *g);

void release_graph(graph *g);

#endif
