/* The contract for micro-kernels on quantized weights, beyond that of gemm.h, and the formats.
 *
 * A format has a list of kernels for each x_format. Each kernel chooses its own order of bytes, and
 * runs no other's packed weights. The order is lossless, serves any number of rows, and takes at
 * most 1.1 times the bytes of the source. */
#ifndef ULNA_KERNELS_API_QUANTIZED_H
#define ULNA_KERNELS_API_QUANTIZED_H

#include "kernels/api/gemm.h"
#include "kernels/api/quantized_source.h"

typedef struct {
    /* Its x_type and sum_type start as f32. Of its weights it sets panel_width, kr and group_size:
     * a panel is panel_width * group_size bytes for each kr inputs, or part of them. So a kernel
     * that takes the whole of k may set kr to the inputs and group_size to a column's bytes. Other
     * kernels get blocks of k that start at multiples of kr. */
    ulna_gemm_kernel gemm;

    /* Fills a panel, which starts as zeros. The first panel is aligned to 4 bytes. */
    void (*pack_panel)(const ulna_quantized_source *source, void *panel);

    /* Writes the weights of one column of a panel, with the bits that the format defines. */
    void (*decode_column)(const ulna_quantized_layout *layout, const void *panel, size_t column,
                          float *weights);
} ulna_quantized_kernel;

/* The table of a list's entry. describe fills in a kernel that starts as zeros, or returns false to
 * leave this layout to the rest of the list. Only a list's last kernel meets a layout with no
 * inputs. It runs in every call, so it is short. */
typedef struct {
    bool (*describe)(ulna_quantized_kernel *kernel, const ulna_quantized_layout *layout);
} ulna_quantized_table;

#define ULNA_DEFINE_QUANTIZED_KERNEL(symbol, describe) \
    ULNA_EXTERN const ulna_quantized_table symbol;     \
    const ulna_quantized_table symbol = {describe}

#define ULNA_X_FORMAT_COUNT (ULNA_X_BF16 + 1)

/* Each is defined, with its lists, in a file of kernels/api/formats/. The format i8 has only its
 * lists there: see src/linear/integer.h. Only src/linear/format_lookup.c refers to all formats, so
 * a program links no more of them than it names. */
struct ulna_weight_format {
    ulna_format_id id;
    const char *name;
    const ulna_kernel *lists[ULNA_X_FORMAT_COUNT]; /* null where the x_format does not apply */
};

/* KERNELS has a line X(instruction set, name, ...) for each kernel, as in gemm.c. */
#define ULNA_DEFINE_QUANTIZED_LIST(list, KERNELS) \
    KERNELS(ULNA_DECLARE_QUANTIZED_KERNEL)        \
    const ulna_kernel list[] = {KERNELS(ULNA_QUANTIZED_ENTRY) ULNA_END_OF_LIST}
#define ULNA_DECLARE_QUANTIZED_KERNEL(set, ...) ULNA_DECLARE_QUANTIZED_TABLE(__VA_ARGS__, 0)
#define ULNA_DECLARE_QUANTIZED_TABLE(name, ...) extern const ulna_quantized_table ulna_##name;
#define ULNA_QUANTIZED_ENTRY(set, ...) ULNA_##set##_KERNEL(__VA_ARGS__)

/* By the format of the weights, and then of x. */
ULNA_EXTERN const ulna_kernel ulna_q4_0_float_list[], ulna_q4_0_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q4_1_float_list[], ulna_q4_1_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q5_0_float_list[], ulna_q5_0_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q8_0_float_list[], ulna_q8_0_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_iq4_nl_float_list[], ulna_iq4_nl_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q4_k_float_list[], ulna_q4_k_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q5_k_float_list[], ulna_q5_k_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_q6_k_float_list[], ulna_q6_k_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_nbits4_float_list[], ulna_nbits4_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_nbits8_float_list[], ulna_nbits8_int8_list[];
ULNA_EXTERN const ulna_kernel ulna_i8_float_list[];
ULNA_EXTERN const ulna_kernel ulna_i8_int8_list[]; /* its tables are those of gemm_i8.h */
ULNA_EXTERN const ulna_kernel ulna_bf16_float_list[], ulna_bf16_bf16_list[];

#endif
