#include "libplugins/cpu/drivers/chain.h"
#include "libplugins/cpu/drivers/packing.h"

namespace ovtrim::cpu {
namespace {

Shape product_shape(const MatMulParameters& parameters, const Shape& left, const Shape& right) {
  const int64_t depth = right[right.size() - 2 + parameters.transposes_right];
  OVTRIM_CHECK(left.back() == depth, "the matrices %s and %s do not fit", to_string(left).c_str(),
               to_string(right).c_str());
  Shape shape = broadcast(Shape(left.begin(), left.end() - 2), Shape(right.begin(), right.end() - 2)).to_shape();
  shape.push_back(left[left.size() - 2]);
  shape.push_back(right[right.size() - 1 - parameters.transposes_right]);
  return shape;
}

}  // namespace

void infer_matmul(const MatMulParameters& parameters, ShapeContext& context) {
  set_chained_shape(parameters.chain,
                    product_shape(parameters, context.shape(0).to_shape(), context.shape(1).to_shape()), context);
}

void run_matmul(const MatMulParameters& parameters, const KernelContext& context, const Routines& routines) {
  constexpr int64_t kPackedBytes = 256 << 10;
  constexpr int64_t kRowsAtOnce = 48;
  const Tensor& left = context.input(0);
  const Tensor& right = context.input(1);
  const Shape shape = product_shape(parameters, left.shape, right.shape);
  const Shape batch(shape.begin(), shape.end() - 2);
  const int64_t rows = shape[batch.size()];
  const int64_t columns = shape.back();
  const int64_t depth = left.shape.back();
  const int64_t unit =
      std::min(round_up(columns, kPanelColumns), std::clamp<int64_t>(kPackedBytes / (depth + 1) / 256, 1, 8) * 64);
  const int64_t units = ceil_div(columns, unit);
  const int64_t blocks = ceil_div(rows, kRowsAtOnce);

  Workspace workspace;
  const int64_t key_at = workspace.add(sizeof(int64_t));
  const int64_t packed_at = workspace.add(PackedMatrix{depth, unit}.bytes());
  const int64_t sums_at = workspace.add(kRowsAtOnce * unit * kWordBytes);
  workspace.allocate(context, context.threads.size());
  for (int thread = 0; thread < context.threads.size(); ++thread) *workspace.at<int64_t>(thread, key_at) = -1;

  compute_with_chain(parameters.chain, shape, context, routines, [&](const Epilogue& epilogue, Rows output) {
    context.threads.parallel_for(element_count(batch) * units * blocks, [&](int64_t task, int thread) {
      const int64_t matrix = task / blocks / units;
      const int64_t column = task / blocks % units * unit;
      const int64_t row = task % blocks * kRowsAtOnce;
      const PackedMatrix packed{depth, std::min(unit, columns - column), workspace.at<float>(thread, packed_at)};
      const int64_t right_index = broadcast_matrix_index(right.shape, batch, matrix);
      if (int64_t& key = *workspace.at<int64_t>(thread, key_at); key != right_index * columns + column) {
        key = right_index * columns + column;
        packed.pack(
            parameters.transposes_right ? rows_of(right).from(key) : rows_of(right).from(right_index * depth, column),
            parameters.transposes_right);
      }
      const Rows sums = Rows::of(workspace.at<float>(thread, sums_at), unit);
      const int64_t count = std::min(kRowsAtOnce, rows - row);
      packed.multiply(routines, rows_of(left).from(broadcast_matrix_index(left.shape, batch, matrix) * rows + row),
                      count, sums);
      routines.finish(epilogue, {sums, output.from(matrix * rows + row, column), count, packed.columns,
                                 matrix * rows + row, column});
    });
  });
}

}  // namespace ovtrim::cpu
