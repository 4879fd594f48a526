#include <cstring>

#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/strided.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/ops/tensor/indexing.h"

namespace ovtrim {
namespace {

// Finding an item costs about as much as copying this many elements.
constexpr int64_t kCostOfAnIndex = 8;

// The leading dimensions that data and indices share.
PartialShape batch_shape(const PartialShape& data, const PartialShape& indices, int batch_dims) {
  PartialShape shape;
  for (int axis = 0; axis < batch_dims; ++axis) shape.push_back(merge(data[axis], indices[axis]));
  return shape;
}

// Negative indices count from the end, and those out of range give zeros, as version 8 defines it.
struct Gather : Op {
  using Attributes = GatherAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(2)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    if (visit.version() >= 7) visit("batch_dims", attributes.batch_dims);
  }

  static int batch_dims_of(const Attributes& attributes, int indices_rank) {
    const int64_t count = attributes.batch_dims < 0 ? attributes.batch_dims + indices_rank : attributes.batch_dims;
    OVTRIM_CHECK(count >= 0 && count <= indices_rank, "batch_dims is out of range");
    return static_cast<int>(count);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_integers(context, 1);
    const PartialShape& data = context.shape(0, 1, kMaxRank);
    const PartialShape& indices = context.shape(1);
    const int batch_dims = batch_dims_of(attributes, indices.size());
    if (!context.value(2)) {
      return context.set_shape(0, PartialShape::dynamic(data.size() - 1 + indices.size() - batch_dims));
    }
    const int axis = axis_of(*context.value(2), data.size());
    OVTRIM_CHECK(batch_dims <= axis, "batch_dims is out of range");
    PartialShape shape = batch_shape(data, indices, batch_dims);
    append(shape, data, batch_dims, axis);
    append(shape, indices, batch_dims);
    append(shape, data, axis + 1);
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& indices = context.input(1);
    const int axis = axis_of(context.input(2), data.rank());
    const int batch_dims = batch_dims_of(attributes, indices.rank());
    const AroundAxis layout(data.shape, axis);
    const int64_t tables_in_batch = element_count(data.shape, batch_dims, axis);
    const int64_t picks = element_count(indices.shape, batch_dims);
    const int64_t bytes = bytes_of(data.type, layout.inner);
    std::byte* output = context.output(0).raw();
    context.parallel_ranges(layout.outer * picks, layout.inner + kCostOfAnIndex, [&](int64_t item, int64_t end) {
      for (int64_t table = item / picks; item < end; ++table) {
        const std::byte* rows = data.raw() + table * layout.size * bytes;
        const int64_t to_index = (table / tables_in_batch - table) * picks;
        for (const int64_t table_end = std::min(end, (table + 1) * picks); item < table_end; ++item) {
          int64_t index = index_at(indices, item + to_index);
          if (index < 0) index += layout.size;
          if (index >= 0 && index < layout.size) {
            copy_bytes(output + item * bytes, rows + index * bytes, bytes);
          } else {
            std::memset(output + item * bytes, 0, bytes);
          }
        }
      }
    });
  }
};

struct GatherElements : Op {
  using Attributes = GatherElementsAttributes;

  static void bind(Attributes& attributes, AttributeVisitor& visit) { visit("axis", attributes.axis); }

  // Along the other axes the indices may cover a part of the data, as in PyTorch and ONNX.
  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_integers(context, 1);
    context.set_shape(0, context.shape(1));
    check_element_indices(context.shape(0), context.shape(1), normalize_axis(attributes.axis, context.shape(0).size()));
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& indices = context.input(1);
    const int axis = normalize_axis(attributes.axis, data.rank());
    const int64_t size = data.shape[axis];
    const StridedView operands[] = {context.output(0), indices, elements_at_index_zero(data, indices.shape, axis)};
    const int64_t stride = bytes_of(data.type, element_count(data.shape, axis + 1));
    const int64_t width = operands[0].element_bytes;
    for_each_row(context, operands, [&](const StridedRow& row) {
      const Offsets positions(operands[1], row, 1);
      for (int64_t i = 0; i < row.count; ++i) {
        const int64_t index = normalize_index(index_at(indices, positions[i]), size);
        copy_bytes(&row.lane<std::byte>(0)[i], &row.lane<std::byte>(2)[i] + index * stride, width);
      }
    });
  }
};

struct GatherND : Op {
  struct Attributes {
    int64_t batch_dims = 0;
    // Version 5 gives the batch dimensions as one.
    int64_t flattens_batch = 0;
  };

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    visit("batch_dims", attributes.batch_dims);
    attributes.flattens_batch = visit.version() < 8;
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    check_integers(context, 1);
    const PartialShape& data = context.shape(0);
    const PartialShape& indices = context.shape(1);
    OVTRIM_CHECK(attributes.batch_dims >= 0 && attributes.batch_dims < std::min(data.size(), indices.size()),
                 "batch_dims is out of range");
    const auto batch_dims = static_cast<int>(attributes.batch_dims);
    const Dim depth = indices.back();
    if (!depth.is_static()) return;
    OVTRIM_CHECK(depth.min <= data.size() - batch_dims, "an index has %ld parts, too many for the data", depth.min);
    PartialShape shape = batch_shape(data, indices, batch_dims);
    if (attributes.flattens_batch && batch_dims > 1) shape = {element_count(shape)};
    append(shape, indices, batch_dims, indices.size() - 1);
    append(shape, data, batch_dims + static_cast<int>(depth.min));
    context.set_shape(0, shape);
  }

  static void run(const Attributes& attributes, const KernelContext& context) {
    const Tensor& data = context.input(0);
    const Tensor& indices = context.input(1);
    const auto batch_dims = static_cast<int>(attributes.batch_dims);
    const auto depth = static_cast<int>(indices.shape.back());
    const int64_t items = element_count(indices.shape, 0, indices.rank() - 1);
    const int64_t items_in_batch = element_count(indices.shape, batch_dims, indices.rank() - 1);
    const int64_t inner = element_count(data.shape, batch_dims + depth);
    const int64_t bytes = bytes_of(data.type, inner);
    std::byte* output = context.output(0).raw();
    context.parallel_ranges(items, inner + depth * kCostOfAnIndex, [&](int64_t begin, int64_t end) {
      for (int64_t item = begin; item < end; ++item) {
        const int64_t slice = slice_named_by(indices, item, data.shape, batch_dims, item / items_in_batch);
        copy_bytes(output + item * bytes, data.raw() + slice * bytes, bytes);
      }
    });
  }
};

}  // namespace

OVTRIM_DEFINE_OP(Gather, ANY, Gather);
OVTRIM_DEFINE_OP(GatherElements, ANY, GatherElements);
OVTRIM_DEFINE_OP(GatherND, ANY, GatherND);

}  // namespace ovtrim
