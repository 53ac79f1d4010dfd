#ifndef ULNA_TESTS_KERNELS_QUANTIZED_CHECKS_H
#define ULNA_TESTS_KERNELS_QUANTIZED_CHECKS_H

/* packing.c */
void weights_decode_exactly(void **state);
void packed_weights_stay_small(void **state);

/* products.c */
void ragged_shapes_keep_the_bound(void **state);
void every_block_size_and_zero_point_keeps_the_bound(void **state);
void strides_types_and_epilogues_keep_the_bound(void **state);
void huge_tiny_and_uneven_x_keep_the_bound(void **state);
void int8_x_errs_no_more_than_in_ggml(void **state);
void random_shapes_keep_the_bound(void **state);

/* same_bits.c */
void int8_rows_give_the_same_bits_in_any_company(void **state);
void threads_and_parts_give_the_same_bits(void **state);
void k_types_give_the_same_bits_for_any_rows(void **state);
void a_row_that_is_not_finite_stays_alone(void **state);

/* known_values.c */
void gguf_blocks_give_known_values(void **state);
void nbits_blocks_give_known_values(void **state);
void vanishing_x_gives_zero(void **state);

#endif
