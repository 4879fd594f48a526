#include "libplugins/cpu/drivers/chain.h"

namespace ovtrim::cpu {
namespace {

// The source, the operands and last the output.
constexpr int kMaxTensors = Chain::kMaxOperands + 2;

// The output's axes from the last to the first, merged wherever every tensor allows it.
struct Walk {
  Shape sizes;
  int64_t strides[kMaxTensors][kMaxRank + 1] = {};
};

Walk plan_walk(std::span<const Tensor* const> tensors, bool keeps_columns) {
  const Shape& shape = tensors.back()->shape;
  Walk walk;
  int64_t dense[kMaxTensors];
  for (size_t t = 0; t < tensors.size(); ++t) dense[t] = bytes_of(tensors[t]->type, 1);
  for (int back = 1; back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    const int axis = walk.sizes.size();
    bool merges = axis > keeps_columns;
    for (size_t t = 0; t < tensors.size(); ++t) {
      const Tensor& tensor = *tensors[t];
      const int64_t own = back <= tensor.rank() ? tensor.shape[tensor.rank() - back] : 1;
      walk.strides[t][axis] = own == size ? dense[t] : 0;
      dense[t] *= back == 1 && tensor.row_stride ? tensor.row_stride : own;
      merges = merges && walk.strides[t][axis] == walk.strides[t][axis - 1] * walk.sizes.back();
    }
    // A single column only matters if the next axis cannot take its place.
    const bool drops_column = axis == 1 && walk.sizes[0] == 1 && !keeps_columns;
    if (size == 1 && axis > 0) continue;
    if (drops_column) {
      for (auto& strides : walk.strides) strides[0] = strides[1];
    }
    merges || drops_column ? void(walk.sizes.back() *= size) : walk.sizes.push_back(size);
  }
  return walk;
}

void run_pass(const Chain& chain, const Tensor& source, const KernelContext& context, const Routines& routines) {
  InlineVector<const Tensor*, kMaxTensors> tensors{&source};
  for (int i = 1; i <= chain.operand_count; ++i) tensors.push_back(&context.input(chain.first_input + i));
  tensors.push_back(&context.output(0));
  bool keeps_columns = false;
  for (const Link& link : chain.links) keeps_columns |= link.per_column != 0;
  for (const Tensor* tensor : tensors) keeps_columns |= tensor->row_stride != 0;
  Walk walk = plan_walk({tensors.begin(), tensors.end()}, keeps_columns);
  if (walk.sizes.empty()) walk.sizes.push_back(1);

  // One long row is folded into short ones, since the epilogue works on several rows at once.
  constexpr int64_t kFoldedColumns = 32;
  const int64_t length = walk.sizes[0];
  const bool folds = !keeps_columns && (walk.sizes.size() == 1 || length >= 64 * kFoldedColumns);
  if (folds) {
    walk.sizes[0] = kFoldedColumns;
    walk.sizes.insert(1, ceil_div(length, kFoldedColumns));
    for (auto& strides : walk.strides) {
      for (int axis = kMaxRank; axis > 0; --axis) strides[axis] = strides[axis - 1] * (axis == 1 ? kFoldedColumns : 1);
    }
  }
  if (walk.sizes.size() == 1) walk.sizes.push_back(1);
  const int64_t rows = walk.sizes[1];
  const int64_t whole_rows = folds ? length / kFoldedColumns : rows;

  context.parallel_ranges(element_count(walk.sizes, 1), ceil_div(walk.sizes[0], 4), [&](int64_t first, int64_t end) {
    Epilogue epilogue = bind_chain(chain, context);
    for (Tile tile; first < end; first += tile.rows) {
      const int64_t row = first % rows;
      tile.rows = row < whole_rows ? std::min(end - first, whole_rows - row) : 1;
      tile.columns = row < whole_rows ? walk.sizes[0] : length % kFoldedColumns;
      for (int t = 0; t < tensors.size(); ++t) {
        Rows view{tensors[t]->raw(), walk.strides[t][1], rows_of(*tensors[t]).kind};
        if (walk.strides[t][0] == 0 && tile.columns > 1) {
          view.kind = view.kind == Rows::kLevels ? Rows::kRepeatedLevel : Rows::kRepeatedReal;
        }
        for (int64_t axis = 1, index = first; axis < walk.sizes.size(); index /= walk.sizes[axis++]) {
          view.data += index % walk.sizes[axis] * walk.strides[t][axis];
        }
        (t == 0 ? tile.source : t == tensors.size() - 1 ? tile.target : epilogue.operands[t - 1]) = view;
      }
      routines.finish(epilogue, tile);
    }
  });
}

}  // namespace

Rows rows_of(const Tensor& tensor) {
  return {tensor.raw(), bytes_of(tensor.type, tensor.row_stride ? tensor.row_stride : columns_of(tensor.shape)),
          tensor.type == ElementType::u8 ? Rows::kLevels : Rows::kReals};
}

void set_chained_shape(const Chain& chain, PartialShape shape, ShapeContext& context) {
  for (int i = 1; i <= chain.operand_count; ++i) shape = broadcast(shape, context.shape(chain.first_input + i));
  context.set_shape(0, shape);
}

Epilogue bind_chain(const Chain& chain, const KernelContext& context) {
  Epilogue epilogue{chain.links.begin(), chain.links.end(), context.input(chain.first_input).as<float>()};
  for (int i = 0; i < chain.operand_count; ++i)
    epilogue.operands[i] = rows_of(context.input(chain.first_input + 1 + i));
  return epilogue;
}

void compute_with_chain(const Chain& chain, const Shape& shape, const KernelContext& context, const Routines& routines,
                        FunctionRef<void(const Epilogue&, Rows)> compute) {
  Epilogue epilogue = bind_chain(chain, context);
  bool is_aligned = true;
  for (int i = 1; i <= chain.operand_count; ++i) is_aligned &= context.input(chain.first_input + i).shape == shape;
  if (is_aligned) return compute(epilogue, rows_of(context.output(0)));
  Storage memory;
  Tensor plain{ElementType::f32, shape};
  plain.data = memory.reserve(plain.bytes());
  epilogue.end = epilogue.links;
  compute(epilogue, rows_of(plain));
  run_pass(chain, plain, context, routines);
}

ChainHead take_head(Epilogue& epilogue, bool with_addend) {
  ChainHead head;
  const auto next_is = [&](Link::Kind kind) { return epilogue.links != epilogue.end && epilogue.links->kind == kind; };
  if (with_addend && next_is(Link::kAdd)) head.addend = epilogue.operands[epilogue.links++->operand];
  if ((next_is(Link::kClamp) && !epilogue.links->per_column) || (next_is(Link::kPrelu) && epilogue.links->per_column)) {
    head.activation = epilogue.links++;
  }
  return head;
}

ChainHead take_int8_head(Epilogue& epilogue, bool with_addend) {
  ChainHead head;
  const Link* first = epilogue.links;
  for (; epilogue.links != epilogue.end; ++epilogue.links) {
    const Link& link = *epilogue.links;
    if (link.kind <= Link::kQuantize) continue;
    if (link.kind != Link::kAddAffine || !with_addend || head.addend.data) break;
    head.addend = epilogue.operands[link.operand];
  }
  head.links = {first, epilogue.links};
  return head;
}

void infer_chain(const Chain& parameters, ShapeContext& context) {
  set_chained_shape(parameters, context.shape(0), context);
}

void run_chain(const Chain& parameters, const KernelContext& context, const Routines& routines) {
  run_pass(parameters, context.input(0), context, routines);
}

}  // namespace ovtrim::cpu
