/* Drives libllama for the backend's tests and benchmark. llama_runs.py is its only caller.
 *
 *     ulna-llama-runner quantize FROM TO FILE_TYPE
 *     ulna-llama-runner MODEL TOKENS [NAME=VALUE]...
 *
 * TOKENS is a file of int32. Settings are named in `main`, and steps, which run in order, in
 * `run_step`. Results are lines of a name and a value. */
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/cycles/region.h"

enum { MOST_TOKENS = 1 << 14 };

static char **arguments;
static struct llama_context *context;
static llama_token tokens[MOST_TOKENS];
static int token_count, position, vocabulary;
static FILE *logits_file;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "ulna-llama-runner: cannot %s\n", what);
        exit(1);
    }
}

static const char *value_in(const char *argument, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(argument, name, length) == 0 && argument[length] == '=' ? argument + length + 1
                                                                           : NULL;
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

static const char *setting(const char *name, const char *otherwise)
{
    for (char **argument = arguments; *argument; argument++)
        if (value_in(*argument, name))
            return value_in(*argument, name);
    return otherwise;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The next `count` tokens, with the logits of the last `outputs`. Returns the last token's. Each
 * sequence starts one token later in the file than the one before. */
static const float *process(int count, int outputs)
{
    const int sequences = (int)llama_n_seq_max(context), total = count * sequences;
    require(position + count + sequences - 1 <= token_count, "find so many tokens");
    struct llama_batch_ext *batch = llama_batch_ext_init(context);
    for (int i = 0; i < count; i++, position++) {
        for (int sequence = 0; sequence < sequences; sequence++) {
            const int index =
                llama_batch_ext_add_token(batch, sequence, tokens[position + sequence]);
            require(index >= 0 && llama_batch_ext_set_pos(batch, index, &position), "fill a batch");
            llama_batch_ext_set_output_logits(batch, index, i >= count - outputs);
        }
    }
    const double start = now();
    region_begin();
    const int status = llama_process(context, LLAMA_PROCESS_TYPE_DECODE, batch);
    llama_synchronize(context);
    region_end();
    printf("seconds %.6f\n", now() - start);
    require(status == 0, "process a batch");
    llama_batch_ext_free(batch);
    for (int i = total - outputs * sequences; logits_file && i < total; i++)
        require(fwrite(llama_get_logits_ith(context, i), sizeof(float), vocabulary, logits_file) ==
                    (size_t)vocabulary,
                "write the logits");
    return llama_get_logits_ith(context, -1);
}

/* From the token at the position on, it puts the likeliest in place of the file's. */
static void generate(int count)
{
    for (int i = 0; i < count; i++) {
        const float *logits = process(1, 1);
        llama_token best = 0;
        for (llama_token token = 1; token < vocabulary; token++)
            best = logits[token] > logits[best] ? token : best;
        require(position < MOST_TOKENS, "hold so many tokens");
        tokens[position] = best;
        token_count = position + 1;
        printf("token %d\n", best);
    }
}

/* Forgets the first tokens and moves the rest down, as llama.cpp does when its context is full. */
static void shift(int count)
{
    require(llama_memory_seq_rm(llama_get_memory(context), 0, 0, count), "forget tokens");
    llama_memory_seq_add(llama_get_memory(context), 0, count, -1, -count);
    position -= count;
}

static void run_step(const char *step)
{
    const char *value = strchr(step, '=');
    require(value, "read an argument");
    value++;
    if (value_in(step, "prompt")) {
        process(number(value), 1);
    } else if (value_in(step, "score")) {
        process(number(value), number(value));
    } else if (value_in(step, "generate")) {
        generate(number(value));
    } else if (value_in(step, "rewind")) {
        position = number(value);
        require(llama_memory_seq_rm(llama_get_memory(context), 0, position, -1), "rewind");
    } else if (value_in(step, "shift")) {
        shift(number(value));
    } else if (value_in(step, "save")) {
        require(llama_state_seq_save_file(context, value, 0, tokens, position), "save the state");
    } else if (value_in(step, "save_model")) {
        llama_model_save_to_file(llama_get_model(context), value);
    } else if (value_in(step, "load")) {
        size_t count = 0;
        require(llama_state_seq_load_file(context, value, 0, tokens, MOST_TOKENS, &count),
                "load the state");
        position = (int)count;
    }
}

/* Not getrusage's, which starts at the parent's. */
static void print_peak_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    require(status, "open /proc/self/status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            printf("peak_kib %d\n", number(line + strlen("VmHWM:")));
    fclose(status);
}

static int quantize(const char *from, const char *to, const char *file_type)
{
    llama_model_quantize_params parameters = llama_model_quantize_default_params();
    parameters.ftype = number(file_type);
    return llama_model_quantize(from, to, &parameters) != 0;
}

int main(int count, char **words)
{
    require(count >= 3, "run without a model and tokens");
    ggml_backend_load_all();
    llama_backend_init();
    if (count == 5 && strcmp(words[1], "quantize") == 0)
        return quantize(words[2], words[3], words[4]);
    arguments = words + 3;
    printf("has_ulna %d\n", ggml_backend_reg_by_name("ULNA") != NULL);

    FILE *file = fopen(words[2], "rb");
    require(file, "open the tokens");
    token_count = (int)fread(tokens, sizeof *tokens, MOST_TOKENS, file);
    fclose(file);
    if (setting("logits", NULL)) {
        logits_file = fopen(setting("logits", ""), "wb");
        require(logits_file, "create the logits' file");
    }

    struct llama_model_params loading = llama_model_default_params();
    loading.load_mode = llama_load_mode_from_str(setting("load_mode", "auto"));
    loading.n_gpu_layers = number(setting("layers", "-1"));
    /* Reading the vocabulary takes longer than a token does, and only its size is needed. */
    const struct llama_model_kv_override no_vocabulary[] = {
        {LLAMA_KV_OVERRIDE_TYPE_STR, "tokenizer.ggml.model", .val_str = "none"},
        {LLAMA_KV_OVERRIDE_TYPE_INT, "llama.vocab_size", .val_i64 = number(setting("words", "0"))},
        {0}};
    loading.kv_overrides = setting("words", NULL) ? no_vocabulary : NULL;
    /* As --override-tensor 'NAME=ULNA' does. */
    struct llama_model_tensor_buft_override unpacked[2] = {{setting("unpacked", NULL), NULL}};
    if (unpacked->pattern)
        unpacked->buft = ggml_backend_dev_buffer_type(ggml_backend_dev_by_name("ULNA"));
    loading.tensor_buft_overrides = unpacked;
    struct llama_model *model = llama_model_load_from_file(words[1], loading);
    require(model, "load the model");
    vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
    printf("vocabulary %d\n", vocabulary);

    struct llama_context_params running = llama_context_default_params();
    running.n_ctx = number(setting("context", "512"));
    running.n_threads = running.n_threads_batch = number(setting("threads", "1"));
    running.n_seq_max = number(setting("sequences", "1"));
    running.kv_unified = number(setting("unified", "0"));
    running.flash_attn_type = number(setting("flash", "-1"));
    running.type_k = running.type_v = number(setting("cache_type", "1"));
    context = llama_init_from_model(model, running);
    require(context, "make a context");
    if (setting("lora", NULL)) {
        struct llama_adapter_lora *lora = llama_adapter_lora_init(model, setting("lora", NULL));
        require(lora && llama_set_adapters_lora(context, &lora, 1, &(float){1}) == 0,
                "load the LoRA");
    }

    for (char **step = arguments; *step; step++)
        run_step(*step);
    print_peak_memory();
    llama_free(context);
    llama_model_free(model);
    require(!logits_file || fclose(logits_file) == 0, "write the logits");
    return 0;
}
