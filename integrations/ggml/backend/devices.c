#include "backend/devices.h"

#include <unistd.h>

#include "backend/stream.h"
#include "core/buffers.h"
#include "ops/table.h"

static struct ggml_backend_device devices[DEVICE_COUNT];

static bool is_main(ggml_backend_dev_t device) { return device == &devices[MAIN_DEVICE]; }

static const char *name_of(ggml_backend_dev_t device)
{
    return is_main(device) ? "ULNA" : "ULNA_EMBEDDING";
}

static const char *description_of(ggml_backend_dev_t device)
{
    return is_main(device) ? "ulna's kernels on the CPU"
                           : "holds ULNA's token embedding; not for --device";
}

/* All of it counts as free, as it does for the CPU backend. */
static void memory_of(ggml_backend_dev_t device, size_t *free, size_t *total)
{
    const size_t all = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    *free = *total = is_main(device) ? all : 0;
}

static enum ggml_backend_dev_type type_of(ggml_backend_dev_t device)
{
    return is_main(device) ? GGML_BACKEND_DEVICE_TYPE_IGPU : GGML_BACKEND_DEVICE_TYPE_ACCEL;
}

/* Without mmap_support, since a mapped file would stay in memory beside the packed weights. */
static void properties_of(ggml_backend_dev_t device, struct ggml_backend_dev_props *properties)
{
    *properties = (struct ggml_backend_dev_props){
        .name = name_of(device), .description = description_of(device), .type = type_of(device)};
    memory_of(device, &properties->memory_free, &properties->memory_total);
}

static ggml_backend_buffer_type_t buffer_type_of(ggml_backend_dev_t device)
{
    return is_main(device) ? &plain_buffer_type : &packing_buffer_type;
}

static bool reads_embedding(const tensor *node)
{
    return node->op == GGML_OP_GET_ROWS && is_packed(node->src[0]) &&
           strcmp(node->src[0]->name, "token_embd.weight") == 0;
}

static bool supports_op(ggml_backend_dev_t device, const tensor *node)
{
    return (is_main(device) || reads_embedding(node)) && supports_node(node);
}

static bool supports_buffer_type(ggml_backend_dev_t device, ggml_backend_buffer_type_t type)
{
    (void)device;
    return type == &packing_buffer_type || ggml_backend_buft_is_host(type);
}

void set_up_devices(ggml_backend_reg_t registry)
{
    for (int i = 0; i < DEVICE_COUNT; i++)
        devices[i] = (struct ggml_backend_device){.iface = {.get_name = name_of,
                                                            .get_description = description_of,
                                                            .get_memory = memory_of,
                                                            .get_type = type_of,
                                                            .get_props = properties_of,
                                                            .init_backend = open_stream,
                                                            .get_buffer_type = buffer_type_of,
                                                            .supports_op = supports_op,
                                                            .supports_buft = supports_buffer_type},
                                                  .reg = registry};
    plain_buffer_type.device = packing_buffer_type.device = &devices[MAIN_DEVICE];
}

ggml_backend_dev_t device_at(ggml_backend_reg_t registry, size_t index)
{
    (void)registry;
    return &devices[index];
}

ggml_backend_buffer_type_t *extra_buffer_types(ggml_backend_dev_t device)
{
    static ggml_backend_buffer_type_t types[] = {&packing_buffer_type, NULL};
    return is_main(device) ? types : NULL;
}
