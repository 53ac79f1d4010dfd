/* ONNX Runtime, from the file that ULNA_ONNXRUNTIME names. A way is a folder from graphs.py.
 *
 * work.onnx is measured. before.onnx and after.onnx, where they exist, convert to and from the
 * layouts that it wants. The three share values by name: the workload's tensors are operand0,
 * operand1 and so on, and a name's end from "__" on is ignored, so that an output can be an input's
 * memory.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/peers/onnxruntime_api.h"
#include "bench/peers/peer.h"

#define MAX_ARGUMENTS 8
#define MAX_VALUES (PEER_MAX_OPERANDS + 3 * MAX_ARGUMENTS)
#define PATH_SIZE 1100

typedef struct {
    size_t count;
    char *names[MAX_ARGUMENTS];
    ort_value *values[MAX_ARGUMENTS];
} arguments;

typedef struct {
    ort_session *session; /* null where the way has no such stage */
    arguments inputs, outputs;
} stage;

typedef struct {
    char name[32];
    ort_value *value; /* null until a stage has produced it */
} named_value;

static const ort_api_base *base;
static const ort_api *ort;
static ort_environment *environment;
static ort_options *options;
static ort_memory *memory;
static ort_allocator *allocator;

static stage before, work, after;
static named_value values[MAX_VALUES];
static size_t value_count;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "ulna-peers: ONNX Runtime: %s\n", message);
    exit(EXIT_FAILURE);
}

static void check(const ort_status *status)
{
    if (status)
        fail(ort->GetErrorMessage(status));
}

static void load_library(void)
{
    const char *path = getenv("ULNA_ONNXRUNTIME");
    if (!path)
        fail("set ULNA_ONNXRUNTIME to the library's file");
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
    void *library = dlopen(path, RTLD_NOW);
    const ort_api_base *(*get_base)(void) =
        library ? (const ort_api_base *(*)(void))dlsym(library, "OrtGetApiBase") : NULL;
    if (!get_base)
        fail(dlerror());
    base = get_base();
    ort = base->GetApi(ORT_API_VERSION);
    check(ort->CreateEnv(ORT_LOG_ERRORS, "ulna-peers", &environment));
    check(ort->DisableTelemetryEvents(environment));
    check(ort->CreateSessionOptions(&options));
    check(ort->SetIntraOpNumThreads(options, 1));
    check(ort->CreateCpuMemoryInfo(0, 0, &memory));
    check(ort->GetAllocatorWithDefaultOptions(&allocator));
}

static ort_value **value_named(const char *name)
{
    named_value wanted = {{0}, NULL};
    const char *suffix = strstr(name, "__");
    const size_t length = suffix ? (size_t)(suffix - name) : strlen(name);
    snprintf(wanted.name, sizeof wanted.name, "%.*s", (int)length, name);
    for (size_t i = 0; i < value_count; i++)
        if (strcmp(values[i].name, wanted.name) == 0)
            return &values[i].value;
    if (value_count == MAX_VALUES)
        fail("the models have too many values");
    values[value_count] = wanted;
    return &values[value_count++].value;
}

/* An operand that a model holds as a constant is an empty file of its name, for us to fill. */
static void share_operand(const ulna_tensor *tensor, size_t k, const char *folder)
{
    static const int types[ULNA_BOOL + 1] = {[ULNA_F32] = ORT_FLOAT,
                                             [ULNA_F16] = ORT_FLOAT16,
                                             [ULNA_U8] = ORT_UINT8,
                                             [ULNA_I32] = ORT_INT32,
                                             [ULNA_I64] = ORT_INT64};
    const size_t bytes = (size_t)ulna_element_count(tensor) * ulna_type_size(tensor->type);
    char name[32], path[PATH_SIZE];
    snprintf(name, sizeof name, "operand%zu", k);
    check(ort->CreateTensorWithDataAsOrtValue(memory, tensor->data, bytes, tensor->shape,
                                              (size_t)tensor->rank, types[tensor->type],
                                              value_named(name)));
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r+b");
    if (!file)
        return;
    const bool written = fwrite(tensor->data, 1, bytes, file) == bytes;
    if (fclose(file) != 0 || !written)
        fail("cannot write a model's constants");
}

static void read_names(arguments *list, const ort_session *session, ort_count_function get_count,
                       ort_name_function get_name)
{
    check(get_count(session, &list->count));
    if (list->count > MAX_ARGUMENTS)
        fail("a model has too many inputs or outputs");
    for (size_t i = 0; i < list->count; i++) {
        check(get_name(session, i, allocator, &list->names[i]));
        list->values[i] = *value_named(list->names[i]);
    }
}

static void open_stage(stage *s, const char *folder, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s.onnx", folder, name);
    *s = (stage){0};
    if (access(path, F_OK) != 0)
        return;
    check(ort->CreateSession(environment, path, options, &s->session));
    read_names(&s->inputs, s->session, ort->SessionGetInputCount, ort->SessionGetInputName);
    read_names(&s->outputs, s->session, ort->SessionGetOutputCount, ort->SessionGetOutputName);
}

/* The first run allocates the outputs that are still null, and later ones reuse them. */
static void run_stage(stage *s)
{
    if (s->session)
        check(ort->Run(s->session, NULL, s->inputs.names, s->inputs.values, s->inputs.count,
                       s->outputs.names, s->outputs.count, s->outputs.values));
}

static void publish_outputs(const stage *s)
{
    for (size_t i = 0; i < s->outputs.count; i++)
        *value_named(s->outputs.names[i]) = s->outputs.values[i];
}

static void close_stage(const stage *s)
{
    for (size_t i = 0; i < s->inputs.count; i++)
        check(ort->AllocatorFree(allocator, s->inputs.names[i]));
    for (size_t i = 0; i < s->outputs.count; i++)
        check(ort->AllocatorFree(allocator, s->outputs.names[i]));
    ort->ReleaseSession(s->session);
}

static const char *open_folder;

static bool open_way(const peer_operands *operands, const char *folder)
{
    if (!ort)
        load_library();
    open_folder = folder;
    for (size_t k = 0; k < PEER_MAX_OPERANDS; k++)
        if (operands->tensors[k])
            share_operand(operands->tensors[k], k, folder);
    open_stage(&before, folder, "before");
    run_stage(&before);
    publish_outputs(&before);
    open_stage(&work, folder, "work");
    return true;
}

static void call(const void *unused)
{
    (void)unused;
    run_stage(&work);
}

static void close_way(void)
{
    publish_outputs(&work);
    open_stage(&after, open_folder, "after");
    run_stage(&after);
    while (value_count > 0)
        ort->ReleaseValue(values[--value_count].value);
    close_stage(&before);
    close_stage(&work);
    close_stage(&after);
}

static const char *version(void) { return base->GetVersionString(); }

const peer onnxruntime_peer = {"onnxruntime", version, open_way, call, close_way};
