/* Sentence embeddings with all-MiniLM-L6-v2, a BERT encoder, in the type of its weights.
 *
 * Takes each sentence as token ids, and prints its embedding on one line. */
#include "runtime.h"
#include "weights.h"

enum { VOCABULARY = 30522, MAX_TOKENS = 256, LAYERS = 6, HEADS = 12, WIDTH = 384, HIDDEN = 1536 };
#define EPSILON 1e-12f

typedef struct {
    ulna_packed_weights weights;
    ulna_tensor bias;
} projection;

typedef struct {
    ulna_tensor scale, bias;
} norm;

typedef struct {
    projection qkv, merge, up, down;
    norm after_attention, after_feed_forward;
} layer;

typedef struct {
    ulna_tensor words, positions;
    norm after_embedding;
    layer layers[LAYERS];
} model;

static projection read_projection(weights_file file, const char *name, int outputs, int inputs)
{
    const ulna_packed_weights weights = read_packed(file, name, outputs, inputs);
    return (projection){weights, read_vector(file, "bias", outputs)};
}

static norm read_norm(weights_file file)
{
    const ulna_tensor scale = read_vector(file, "norm", WIDTH);
    return (norm){scale, read_vector(file, "bias", WIDTH)};
}

static void read_model(const char *path, model *bert)
{
    const weights_file file = open_weights(path);
    bert->words = read_matrix(file, "words", VOCABULARY, WIDTH);
    bert->positions = read_matrix(file, "positions", MAX_TOKENS, WIDTH);
    bert->after_embedding = read_norm(file);
    for (layer *next = bert->layers; next < bert->layers + LAYERS; next++) {
        next->qkv = read_projection(file, "qkv", 3 * WIDTH, WIDTH);
        next->merge = read_projection(file, "merge", WIDTH, WIDTH);
        next->after_attention = read_norm(file);
        next->up = read_projection(file, "up", HIDDEN, WIDTH);
        next->down = read_projection(file, "down", WIDTH, HIDDEN);
        next->after_feed_forward = read_norm(file);
    }
    close_weights(file);
}

static void embed_tokens(const model *bert, const ulna_tensor *ids, const ulna_tensor *x)
{
    ulna_embed_layer_norm_options options = ULNA_EMBED_LAYER_NORM_OPTIONS_INIT;
    options.epsilon = EPSILON;
    options.positions = &bert->positions;
    options.scale = &bert->after_embedding.scale;
    options.bias = &bert->after_embedding.bias;
    RUN(ulna_embed_layer_norm, ids, &bert->words, x, &options);
}

static void project(const projection *by, ulna_activation activation, const ulna_tensor *x,
                    const ulna_tensor *y)
{
    ulna_linear_options options = ULNA_LINEAR_OPTIONS_INIT;
    options.bias = &by->bias;
    options.activation = activation;
    RUN(ulna_linear, x, &by->weights, y, &options);
}

/* x = norm(x + update) */
static void add_and_normalize(const norm *by, const ulna_tensor *x, const ulna_tensor *update)
{
    ulna_layer_norm_options options = ULNA_LAYER_NORM_OPTIONS_INIT;
    options.epsilon = EPSILON;
    options.skip = update;
    options.scale = &by->scale;
    options.bias = &by->bias;
    RUN(ulna_layer_norm, x, x, &options);
}

/* Turns x, [sentences, tokens, WIDTH], from embedded tokens into the last layer's output. */
static void encode(const model *bert, const ulna_tensor *lengths, const ulna_tensor *x)
{
    const int64_t batch = x->shape[0], tokens = x->shape[1];
    const ulna_tensor attended = with_memory(ulna_dense_3d(x->type, NULL, batch, tokens, WIDTH));
    const ulna_tensor update = with_memory(ulna_dense_3d(x->type, NULL, batch, tokens, WIDTH));
    const ulna_tensor hidden = with_memory(ulna_dense_3d(x->type, NULL, batch, tokens, HIDDEN));
    ulna_bert_attention_options attention = ULNA_BERT_ATTENTION_OPTIONS_INIT;
    attention.mask_index = lengths;

    for (const layer *next = bert->layers; next < bert->layers + LAYERS; next++) {
        attention.bias = &next->qkv.bias;
        RUN(ulna_bert_attention, x, &next->qkv.weights, HEADS, &attended, &attention);
        project(&next->merge, ulna_identity(), &attended, &update);
        add_and_normalize(&next->after_attention, x, &update);

        project(&next->up, ulna_gelu(), x, &hidden);
        project(&next->down, ulna_identity(), &hidden, &update);
        add_and_normalize(&next->after_feed_forward, x, &update);
    }
}

/* The mean of each sentence's own tokens, scaled to length 1: f32, [sentences, WIDTH]. */
static ulna_tensor pool(const ulna_tensor *lengths, const ulna_tensor *x)
{
    /* A query of zeros weighs all keys alike, so attention gives the mean of the values. */
    const ulna_tensor one_row_each = ulna_dense_4d(ULNA_F32, NULL, x->shape[0], 1, 1, WIDTH);
    const ulna_tensor zeros = with_memory(one_row_each), mean = with_memory(one_row_each);
    const ulna_tensor one_head = ulna_split_axis(*x, 1, 1);
    ulna_attention_options options = ULNA_ATTENTION_OPTIONS_INIT;
    options.key_lengths = lengths;
    RUN(ulna_attention, &zeros, &one_head, &one_head, &mean, &options);
    RUN(ulna_l2_normalize, &mean, &mean, NULL);
    return ulna_dense_2d(ULNA_F32, mean.data, x->shape[0], WIDTH);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        die("Usage: embed WEIGHTS 'TOKEN_ID...'...\nscripts/example embed takes text instead.");
    const int batch = argc - 2;
    const ulna_tensor lengths = with_memory(ulna_dense_1d(ULNA_I32, NULL, batch));
    const ulna_tensor room = with_memory(ulna_dense_2d(ULNA_I32, NULL, batch, MAX_TOKENS));
    int32_t longest = 0, *length = lengths.data;
    for (int i = 0; i < batch; i++) {
        length[i] =
            parse_numbers("sentence", argv[2 + i], ulna_select(room, 0, i).data, MAX_TOKENS);
        longest = length[i] > longest ? length[i] : longest;
    }
    const ulna_tensor ids = ulna_slice(room, 1, 0, longest); /* padded with zeros */

    static model bert;
    read_model(argv[1], &bert);
    const ulna_tensor x = with_memory(ulna_dense_3d(bert.words.type, NULL, batch, longest, WIDTH));
    embed_tokens(&bert, &ids, &x);
    encode(&bert, &lengths, &x);
    const float *embeddings = pool(&lengths, &x).data;

    for (int i = 0; i < batch * WIDTH; i++)
        printf("%.9g%c", embeddings[i], (i + 1) % WIDTH ? ' ' : '\n');
    print_variants();
    return 0;
}
