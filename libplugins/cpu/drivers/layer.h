// A convolution or MatMul that is computed a band of output rows at a time.
#pragma once

#include "libplugins/cpu/drivers/chain.h"
#include "libplugins/cpu/drivers/geometry.h"

namespace ovtrim::cpu {

// Some rows of one image of the batch, and of those some groups of columns, for one thread.
struct Band {
  int thread;
  int64_t image;
  int64_t first_row, end_row;
  int64_t first_unit, end_unit;
};

// Each layer pulls the input rows that a band needs: from the step's input, in place if it needs no padding, or else
// into a padded buffer, which an upstream layer may fill directly.
class Layer {
 public:
  Layer(const LayerParameters& parameters, const Shape& input_shape, Layer* upstream, const KernelContext& context,
        const Routines& routines);

  const Geometry& geometry() const { return geometry_; }
  // Columns are shared out in units of this many, which never cross a convolution's groups.
  int64_t unit_count() const { return parameters_.groups * units_per_group_; }
  // Of this layer and those upstream, for one more output row.
  int64_t buffered_bytes_per_row() const;
  int64_t multiplications_per_row() const;
  bool has_large_weights() const;
  bool skips_zeros() const { return routines_.sparse_columns > 0; }

  void set_epilogue(const Epilogue& epilogue);
  // For bands of up to `rows` rows, about `bands` of them a thread.
  void plan(int64_t rows, int64_t bands, Workspace& workspace);
  void reset(int thread);
  // `target` starts at the band's first row.
  void produce(const Band& band, const Image& target);

  // Each multiplies a chunk of pixels by the band's units. A family picks one, as Routines::multiply_pixels.
  void multiply_plainly(const Band& band, const Product& source, int64_t first_pixel);
  void multiply_skipping_zeros(const Band& band, const Product& source, int64_t first_pixel);
  void multiply_in_i16(const Band& band, const Product& source, int64_t first_pixel);
  // Weights of -0 are gaps in the window, which must not turn an infinite input into NaN.
  void multiply_with_gaps(const Band& band, const Product& source, int64_t first_pixel);

  // For a depthwise layer, as Routines::slide_window.
  void slide_window(const Band& band, const Image& input, const Image& target) const;

 private:
  struct State;
  struct Block;

  State& state(int thread) const;
  Image fetch(const Band& band);
  void fill(const Band& band, int64_t first, int64_t end, const Image& target);
  void for_units(const Band& band, int64_t first_pixel, const Product& source,
                 FunctionRef<void(const Block&)> body) const;
  void multiply_unit(const Block& block, Product product, int64_t left_offset = 0);
  void choose_depth(const Block& block, const Product& whole, int64_t left_offset, int64_t depth, int64_t most_words,
                    Product& product) const;
  void set_fetched(const Block& block, Rows target, int64_t row, Product& product) const;
  bool compact_rows(const Band& band, int64_t first_pixel, const Product& product, SparseRows& rows);
  void multiply_unit_sparsely(const Block& block, Product product, const SparseRows& rows);
  float weight_at(int64_t row, int64_t column) const;
  void multiply_row_exactly(const Block& block, const Product& source, int64_t row) const;

  const LayerParameters& parameters_;
  const Routines& routines_;
  Layer* upstream_;
  Geometry geometry_;
  Rows input_;
  const std::byte* weights_;
  const float* bias_ = nullptr;
  const float* column_scales_ = nullptr;
  Epilogue whole_epilogue_;
  Epilogue epilogue_;  // what the head leaves
  ChainHead head_;

  bool is_buffered_;
  Image buffer_;  // without data: each thread has its own
  int64_t group_columns_, group_panels_, unit_columns_, units_per_group_;
  int64_t run_count_, run_words_;
  bool decodes_once_ = false;
  // Whether tensors of the output's size lie beyond this core's second cache.
  bool is_far_;
  bool has_downstream_ = false;

  const Workspace* workspace_ = nullptr;
  int64_t state_at_ = 0, offsets_at_ = 0, buffer_at_ = 0, decoded_at_ = 0, sums_at_ = 0, prepared_at_ = 0;
};

}  // namespace ovtrim::cpu
