/* A program written against the first release of quantized weights. Never change it: add another.
 *
 * It runs twice: as if rebuilt, and with the size of weights that a binary of that release passes.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ulna.h>

/* Each row's largest weight is 127 steps, so that its codes are exact. */
static bool multiplies(bool as_old_binary)
{
    static char workspace[1 << 20];
    ulna_context context = ULNA_CONTEXT_INIT;
    context.workspace = workspace;
    context.workspace_size = sizeof workspace;
    int8_t bytes[4] = {0};
    float steps[2] = {0}, product[2] = {0}, row[2] = {0};
    const ulna_tensor matrix = ulna_dense_2d(ULNA_F32, (const float[]){127, -1, 6, 254}, 2, 2);
    const ulna_tensor codes = ulna_dense_2d(ULNA_I8, bytes, 2, 2);
    const ulna_tensor scales = ulna_dense_1d(ULNA_F32, steps, 2);
    ulna_quantized_weights weights = ULNA_QUANTIZED_WEIGHTS_INIT;
    if (as_old_binary)
        weights.size = offsetof(ulna_quantized_weights, block_size) + 2 * sizeof(int32_t);
    weights.format = ulna_format_i8();
    weights.inputs = 2;
    weights.codes = &codes;
    weights.scales = &scales;

    ulna_packed_weights packed;
    if (ulna_quantize_weights(&context, &matrix, &weights) != ULNA_OK ||
        ulna_describe_quantized_weights(&context, &weights, &packed) != ULNA_OK)
        return false;
    packed.data = malloc((size_t)packed.size);
    const ulna_tensor x = ulna_dense_1d(ULNA_F32, (const float[]){1, 2}, 2);
    const ulna_tensor y = ulna_dense_1d(ULNA_F32, product, 2);
    const ulna_tensor indices = ulna_dense_1d(ULNA_I32, (const int32_t[]){1}, 1);
    const ulna_tensor decoded = ulna_dense_2d(ULNA_F32, row, 1, 2);
    const bool ran = ulna_pack_quantized_weights(&context, &weights, &packed) == ULNA_OK &&
                     ulna_linear(&context, &x, &packed, &y, NULL) == ULNA_OK &&
                     ulna_decode_weights(&context, &packed, &indices, &decoded) == ULNA_OK;
    free(packed.data);
    return ran && bytes[2] == 3 && product[0] == 125 && product[1] == 514 && row[1] == 254;
}

int main(void)
{
    if (multiplies(false) && multiplies(true))
        return 0;
    puts("an op on quantized weights fails");
    return 1;
}
