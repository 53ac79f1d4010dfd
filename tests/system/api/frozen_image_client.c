/* A program written against the first release of pooling, resizing, arithmetic, anchor-free
 * decoding and non-maximum suppression. Never change it: add another.
 *
 * It runs twice: as if rebuilt, and with the sizes of options that a binary of that release passes.
 */
#include <stdbool.h>
#include <stdio.h>
#include <ulna.h>

#define SET_SIZE(value, last_field)                                                       \
    (value).size = as_old_binary                                                          \
                       ? (uint32_t)((char *)(&(value).last_field + 1) - (char *)&(value)) \
                       : (value).size

static bool transforms_images(bool as_old_binary)
{
    float out[4] = {0}, one = 0;
    const ulna_tensor x = ulna_dense_3d(ULNA_F32, (const float[]){1, 2, 3, 6}, 1, 1, 4);
    const ulna_tensor half = ulna_dense_3d(ULNA_F32, out, 1, 1, 2);
    const ulna_tensor pixel = ulna_dense_3d(ULNA_F32, &one, 1, 1, 1);
    ulna_pool_options pool = ULNA_POOL_OPTIONS_INIT;
    SET_SIZE(pool, counts_padding);
    pool.kernel[0] = pool.window.strides[0] = 2;
    ulna_resize_options resize = ULNA_RESIZE_OPTIONS_INIT;
    SET_SIZE(resize, scales);
    return !ulna_max_pool(NULL, &x, &half, &pool) && out[1] == 6 &&
           !ulna_average_pool(NULL, &x, &half, &pool) && out[1] == 4.5f &&
           !ulna_global_max_pool(NULL, &x, &pixel) && one == 6 &&
           !ulna_global_average_pool(NULL, &x, &pixel) && one == 3 &&
           !ulna_resize(NULL, &x, &half, &resize) && out[1] == 3 &&
           !ulna_add(NULL, &half, &pixel, &half, ulna_identity()) && out[1] == 6 &&
           !ulna_multiply(NULL, &half, &pixel, &half, ulna_clamp(0, 15)) && out[1] == 15;
}

/* Two cells whose boxes overlap by three fifths. */
static bool detects(bool as_old_binary)
{
    static char workspace[1 << 16];
    ulna_context context = ULNA_CONTEXT_INIT;
    context.workspace = workspace;
    context.workspace_size = sizeof workspace;
    const ulna_tensor distances =
        ulna_dense_4d(ULNA_F32, (const float[]){2, 2, 2, 2, 2, 2, 2, 2}, 1, 4, 1, 2);
    const ulna_tensor classes = ulna_dense_4d(ULNA_F32, (const float[]){1, 2}, 1, 1, 1, 2);
    const ulna_yolo_level level = {&distances, &classes, 8, 8, {NULL, NULL}};
    float corners[8] = {0}, probabilities[2] = {0};
    int64_t found = 0, kept = 0, rows[6] = {0};
    const ulna_tensor boxes = ulna_dense_3d(ULNA_F32, corners, 1, 2, 4);
    const ulna_tensor scores = ulna_dense_3d(ULNA_F32, probabilities, 1, 1, 2);
    const ulna_tensor counts = ulna_dense_1d(ULNA_I64, &found, 1);
    const ulna_tensor selected = ulna_dense_2d(ULNA_I64, rows, 2, 3);
    const ulna_tensor count = ulna_dense_1d(ULNA_I64, &kept, 1);
    ulna_yolo_anchor_free_options decode = ULNA_YOLO_ANCHOR_FREE_OPTIONS_INIT;
    SET_SIZE(decode, best_class_only);
    ulna_nms_options nms = ULNA_NMS_OPTIONS_INIT;
    SET_SIZE(nms, box_counts);
    nms.box_counts = &counts;
    return !ulna_yolo_decode_anchor_free(&context, &level, 1, &boxes, &scores, &counts, &decode) &&
           !ulna_nms(&context, &boxes, &scores, &selected, &count, &nms) && corners[4] == -4 &&
           found == 2 && kept == 1 && rows[2] == 1;
}

int main(void)
{
    if (transforms_images(false) && transforms_images(true) && detects(false) && detects(true))
        return 0;
    puts("an op on images or boxes fails");
    return 1;
}
