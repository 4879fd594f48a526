// The inner loops of one instruction set, OVTRIM_ISA. routines.h says what each does.
#pragma once

#include "libplugins/cpu/routines.h"

namespace ovtrim::cpu::OVTRIM_ISA {

void finish(const Epilogue& epilogue, const Tile& tile);
void apply(const Link& link, float* values, const float* others, int64_t count);

void multiply_f32(const Product& product);
void multiply_f16(const Product& product);
void compact(const Product& product, SparseRows& rows);
void multiply_sparse(const Product& product, const SparseRows& rows, int64_t block);
void multiply_int8(const Product& product);
void multiply_i16(const Product& product);
float quantize_row(const LeftRow& row, float norm, int16_t* target);

void decode_f32(const WeightBlock& block, float* target);
void decode_f16(const WeightBlock& block, float* target);
void decode_bf16(const WeightBlock& block, float* target);
void decode_u8(const WeightBlock& block, float* target);
void decode_u4(const WeightBlock& block, float* target);
void decode_nf4(const WeightBlock& block, float* target);

void depthwise(const Epilogue& epilogue, const DepthwiseBand& band);
void slide_any_window(const Epilogue& epilogue, const DepthwiseBand& band);
void pool(const PoolWindow& window);
void resample(const ResampledRow& row);

void winograd_input(const std::byte* const* pixels, int64_t channels, Rows target);
void winograd_weights_f32(const WeightBlock& block, int point_row, Rows target);
void winograd_weights_f16(const WeightBlock& block, int point_row, Rows target);
bool winograd_output(Rows points, const float* bias, int64_t columns, Rows pixels, int64_t row_step);

void normalize_row(const NormalizeParameters& parameters, const float* row, int64_t columns, float* target);
void column_moments(Rows source, int64_t rows, int64_t columns, float* means, float* squares);
void scale_row(const float* source, float factor, int64_t columns, float* target);
float softmax_row(const SoftmaxRow& row);
void softmax_columns(Rows source, Rows target, int64_t rows, int64_t columns);

}  // namespace ovtrim::cpu::OVTRIM_ISA
