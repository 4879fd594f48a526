// Layer, instance and group normalisation, and the mean over an image.
#include <cstring>

#include "libplugins/cpu/drivers/chain.h"

namespace ovtrim::cpu {
namespace {

// The mean and the squared distances of each column, for blocks of rows whose size does not depend on the threads.
class Moments {
 public:
  struct Total {
    double count = 0, mean = 0, squares = 0;
  };

  // Scratch memory for `extra` floats follows the moments.
  Moments(const KernelContext& context, const Routines& routines, int first_axis, int64_t extra)
      : shape_(context.input(0).shape),
        images(element_count(shape_, 0, first_axis)),
        rows(element_count(shape_, first_axis, shape_.size() - 1)),
        columns(shape_.back()),
        padded(round_up(columns, kPanelColumns)),
        blocks(ceil_div(rows, std::max<int64_t>(8192 / padded, 64))),
        data_(context.scratch<float>(images * blocks * 2 * padded + extra)) {
    const Rows input = rows_of(context.input(0));
    context.parallel_ranges(
        images * blocks, rows / std::max<int64_t>(blocks, 1) * padded / 4, [&](int64_t first, int64_t end) {
          for (int64_t task = first; task < end; ++task) {
            float* means = data_ + task * 2 * padded;
            routines.column_moments(input.from(task / blocks * rows + split_point(rows, blocks, task % blocks)),
                                    rows_in(task % blocks), columns, means, means + padded);
          }
        });
  }

  float* extra() const { return data_ + images * blocks * 2 * padded; }

  Total total(int64_t image, int64_t first_column, int64_t count) const {
    Total total{static_cast<double>(rows * count)};
    for (const bool has_mean : {false, true}) {
      for (int64_t block = 0; block < blocks; ++block) {
        const float* means = data_ + (image * blocks + block) * 2 * padded + first_column;
        const auto weight = static_cast<double>(rows_in(block));
        for (int64_t i = 0; i < count; ++i) {
          if (!has_mean) total.mean += weight * means[i];
          if (has_mean) total.squares += means[padded + i] + weight * (means[i] - total.mean) * (means[i] - total.mean);
        }
      }
      if (!has_mean) total.mean /= total.count;
    }
    return total;
  }

  void write_means(int64_t image, float* target) const {
    std::fill_n(target, columns, rows ? 0 : NAN);
    for (int64_t block = 0; block < blocks; ++block) {
      const float* means = data_ + (image * blocks + block) * 2 * padded;
      const float share = static_cast<float>(rows_in(block)) / static_cast<float>(rows);
      for (int64_t i = 0; i < columns; ++i) target[i] += share * means[i];
    }
  }

 private:
  int64_t rows_in(int64_t block) const {
    return split_point(rows, blocks, block + 1) - split_point(rows, blocks, block);
  }
  const Shape& shape_;

 public:
  const int64_t images, rows, columns, padded, blocks;

 private:
  float* data_;
};

Shape mean_shape(const MeanParameters& parameters, Shape shape) {
  for (int axis = shape.size() - 2; axis >= parameters.first_axis; --axis) {
    parameters.keep_dims ? void(shape[axis] = 1) : shape.erase(axis);
  }
  return shape;
}

}  // namespace

void infer_normalize_rows(const NormalizeParameters& parameters, ShapeContext& context) {
  set_chained_shape(parameters.chain, context.shape(0), context);
}

void run_normalize_rows(const NormalizeParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Tensor& input = context.input(0);
  const int64_t columns = input.shape.back();
  const int64_t rows = row_count_of(input.shape);
  const int64_t padded = round_up(columns, kPanelColumns);
  const int64_t rows_at_once = std::min(rows, round_up(ceil_div(2048, padded), 8));
  Workspace workspace;
  workspace.add(rows_at_once * padded * kWordBytes);
  workspace.allocate(context, context.threads.size());
  compute_with_chain(parameters.chain, input.shape, context, routines, [&](const Epilogue& epilogue, Rows output) {
    const Rows source = rows_of(input);
    context.threads.parallel_for(ceil_div(rows, rows_at_once), [&](int64_t task, int thread) {
      const int64_t first = task * rows_at_once;
      const int64_t count = std::min(rows_at_once, rows - first);
      const Rows normal = Rows::of(workspace.at<float>(thread, 0), padded);
      for (int64_t i = 0; i < count; ++i)
        routines.normalize_row(parameters, source.reals(first + i), columns, normal.reals(i));
      routines.finish(epilogue, {normal, output.from(first), count, columns, first});
    });
  });
}

void infer_normalize_groups(const NormalizeParameters& parameters, ShapeContext& context) {
  set_chained_shape(parameters.chain, context.shape(0), context);
}

// The normalisation becomes one more link, whose constants are appended to a copy of the chain's.
void run_normalize_groups(const NormalizeParameters& parameters, const KernelContext& context,
                          const Routines& routines) {
  const Tensor& input = context.input(0);
  const Tensor& fixed = context.input(parameters.chain.first_input);
  const int64_t padded = round_up(input.shape.back(), kPanelColumns);
  const Moments moments(context, routines, 1, fixed.size() + 2 * padded);
  float* constants = moments.extra();
  float* scales = std::copy_n(fixed.as<float>(), fixed.size(), constants);
  const auto at = static_cast<uint32_t>(fixed.size());
  Link links[Chain::kMaxLinks + 1] = {{.per_column = 1, .a = at, .b = static_cast<uint32_t>(at + padded)}};
  compute_with_chain(parameters.chain, input.shape, context, routines, [&](Epilogue epilogue, Rows output) {
    epilogue.end = std::copy(epilogue.links, epilogue.end, links + 1);
    epilogue.links = links;
    epilogue.constants = constants;
    const int64_t group_columns = moments.columns / parameters.groups;
    for (int64_t image = 0; image < moments.images; ++image) {
      for (int64_t column = 0; column < moments.columns; column += group_columns) {
        const Moments::Total total = moments.total(image, column, group_columns);
        const float scale = parameters.scale_for(static_cast<float>(std::max(total.squares / total.count, 0.0)));
        std::fill_n(scales + column, group_columns, scale);
        std::fill_n(scales + padded + column, group_columns, static_cast<float>(-total.mean * scale));
      }
      context.parallel_ranges(moments.rows, padded / 4, [&](int64_t first, int64_t end) {
        const int64_t row = image * moments.rows + first;
        routines.finish(epilogue, {rows_of(input).from(row), output.from(row), end - first, moments.columns, row});
      });
    }
  });
}

void infer_mean(const MeanParameters& parameters, ShapeContext& context) {
  set_chained_shape(parameters.chain, mean_shape(parameters, context.shape(0).to_shape()), context);
}

void run_mean(const MeanParameters& parameters, const KernelContext& context, const Routines& routines) {
  const Shape shape = mean_shape(parameters, context.input(0).shape);
  const Moments moments(context, routines, parameters.first_axis, element_count(shape));
  const Rows means = Rows::of(moments.extra(), moments.columns);
  for (int64_t image = 0; image < moments.images; ++image) moments.write_means(image, means.reals(image));
  compute_with_chain(parameters.chain, shape, context, routines, [&](const Epilogue& epilogue, Rows output) {
    routines.finish(epilogue, {means, output, moments.images, moments.columns});
  });
}

}  // namespace ovtrim::cpu
