// The tuned kernels, as FAMILY(name, driver, the Routines that it is given...). Each exists for every instruction set.
// The names are stored in users' usage files. simd/kernels.cpp defines the capitals.

FAMILY(chain, chain, .finish = finish)

FAMILY(gemm_f32, layer, REAL_PRODUCT)
FAMILY(gemm_f16, layer, REAL_PRODUCT, F16_WEIGHTS)
FAMILY(gemm_bf16, layer, REAL_PRODUCT, .decode = decode_bf16)
FAMILY(gemm_u8, layer, REAL_PRODUCT, .decode = decode_u8)
FAMILY(gemm_u4, layer, REAL_PRODUCT, .decode = decode_u4)
FAMILY(gemm_nf4, layer, REAL_PRODUCT, .decode = decode_nf4)
FAMILY(gemm_int8, layer, .finish = finish, .multiply_integers = multiply_int8)
FAMILY(gemm_i16, layer, .finish = finish, .multiply_integers = multiply_i16,
       .multiply_pixels = &Layer::multiply_in_i16, .quantize_row = quantize_row)
FAMILY(sparse_f32, layer, REAL_PRODUCT, .decode = decode_f32, SKIPPING_ZEROS)
FAMILY(sparse_f16, layer, REAL_PRODUCT, F16_WEIGHTS, SKIPPING_ZEROS)
FAMILY(gapped_f32, layer, REAL_PRODUCT, .multiply_pixels = &Layer::multiply_with_gaps)
FAMILY(gapped_f16, layer, REAL_PRODUCT, .decode = decode_f16, .multiply_pixels = &Layer::multiply_with_gaps)
FAMILY(depthwise, layer, .finish = finish, DEPTHWISE)

FAMILY(stack_f32, stack, REAL_PRODUCT, DEPTHWISE)
FAMILY(stack_f16, stack, REAL_PRODUCT, F16_WEIGHTS, DEPTHWISE)
FAMILY(stack_int8, stack, .finish = finish, .multiply_integers = multiply_int8, DEPTHWISE)
// Without a depthwise convolution, whose unrolled loops are large.
FAMILY(dense_stack_f32, stack, REAL_PRODUCT, ANY_WINDOW)
FAMILY(dense_stack_f16, stack, REAL_PRODUCT, F16_WEIGHTS, ANY_WINDOW)

FAMILY(winograd_f32, winograd, REAL_PRODUCT, .decode = decode_f32, WINOGRAD(winograd_weights_f32))
FAMILY(winograd_f16, winograd, REAL_PRODUCT, .decode = decode_f16, WINOGRAD(winograd_weights_f16))
FAMILY(interleave, interleave, .finish = finish)

FAMILY(pool, pool, .pool = pool)
FAMILY(resize, resize, .resample = resample)
FAMILY(normalize_rows, normalize_rows, .finish = finish, .normalize_row = normalize_row)
FAMILY(normalize_groups, normalize_groups, .finish = finish, .column_moments = column_moments)
FAMILY(mean, mean, .finish = finish, .column_moments = column_moments)
FAMILY(softmax, softmax, .softmax_row = softmax_row, .softmax_columns = softmax_columns)
FAMILY(attention, attention, .multiply = multiply_f32, .softmax_row = softmax_row, .scale_row = scale_row)
FAMILY(attention_i16, attention_i16, .multiply = multiply_f32, .multiply_integers = multiply_i16,
       .quantize_row = quantize_row, .softmax_row = softmax_row, .scale_row = scale_row)
FAMILY(matmul, matmul, REAL_PRODUCT)
FAMILY(recurrent_f32, recurrent, .multiply = multiply_f32, .apply = apply)
FAMILY(recurrent_f16, recurrent, .multiply = multiply_f32, .decode = decode_f16, .apply = apply)

FAMILY(lookup_f32, lookup, .decode = nullptr)
FAMILY(lookup_f16, lookup, .decode = decode_f16)
FAMILY(lookup_bf16, lookup, .decode = decode_bf16)
FAMILY(lookup_u8, lookup, .decode = decode_u8)
FAMILY(lookup_u4, lookup, .decode = decode_u4)
FAMILY(lookup_nf4, lookup, .decode = decode_nf4)
