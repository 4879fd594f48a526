#include "libcore/graph/evaluate.h"

namespace ovtrim {
namespace {

bool moves_data(const Node& node) { return node.op().definition->types == TypeSet::ANY; }

bool has_kernel_for(TypeSet types, ElementType type) {
  using enum TypeSet;
  if (types == ALL) return true;
  if (is_real(type)) return types == REAL || types == NUMERIC;
  return types == BITS || (is_integer(type) ? types == INTEGER || types == NUMERIC : types == BOOLEAN);
}

// Holds a kernel's outputs while it runs.
class Evaluation final : public KernelHost {
 public:
  explicit Evaluation(size_t count) : results(count), tensors(count) {}

  void allocate_output(int output, const Shape& shape) override {
    Tensor& tensor = tensors[output];
    tensor.shape = shape;
    std::byte* data = nullptr;
    results[output] = {tensor.type, shape, SharedBytes::allocate(tensor.bytes(), data)};
    tensor.data = data;
  }

  std::vector<Constant> results;
  std::vector<Tensor> tensors;
};

std::vector<Tensor*> pointers_to(std::vector<Tensor>& tensors) {
  std::vector<Tensor*> pointers;
  for (Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

std::vector<Constant> run_kernel(const Node& node, const std::vector<Constant>& inputs, Rounding rounding) {
  std::vector<Tensor> tensors(inputs.size());
  std::vector<TensorInfo> input_infos;
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors[i] = inputs[i].view();
    input_infos.push_back({inputs[i].type, inputs[i].shape, &tensors[i], {}});
  }
  std::vector<TensorInfo> output_infos;
  ShapeContext shapes(input_infos, output_infos);
  const void* attributes = node.attribute_bytes().data();
  node.op().definition->infer(attributes, shapes);
  if (node.traits().is_view) return {inputs[0].reshaped(output_infos[0].shape.to_shape())};

  Evaluation evaluation(output_infos.size());
  bool has_work = node.traits().sizes_outputs;
  for (int i = 0; i < std::ssize(output_infos); ++i) {
    // A Convert to bf16 or to a narrower real is there to round, and does so at run time too.
    const bool is_held_as_f32 = output_infos[i].type == ElementType::f16 || output_infos[i].type == ElementType::f64;
    const bool stays_wide = rounding == Rounding::keep_wide && node.is("Convert") && is_held_as_f32;
    evaluation.tensors[i].type = stays_wide ? ElementType::f32 : portable_type(node, output_infos[i].type);
    if (node.traits().sizes_outputs) continue;
    evaluation.allocate_output(i, output_infos[i].shape.to_shape());
    has_work |= evaluation.tensors[i].size() > 0;
  }
  const int deciding = node.traits().typed_by;
  const std::string name =
      portable_kernel_name(node, deciding == OpTraits::kOutput ? output_infos[0].type : shapes.type(deciding));
  const Kernel* kernel = find_portable_kernel(name);
  OVTRIM_CHECK(kernel, "this runtime has no kernel %s", name.c_str());
  ThreadPool one_thread(1);
  Storage scratch;
  if (has_work) {
    kernel->run(attributes, {pointers_to(tensors), pointers_to(evaluation.tensors), one_thread, scratch, evaluation});
  }
  return std::move(evaluation.results);
}

}  // namespace

std::string portable_kernel_name(const Node& node, ElementType deciding_type) {
  if (moves_data(node)) return std::string(node.type()) + "_any";
  const ElementType type = arithmetic_type(deciding_type);
  OVTRIM_CHECK(has_kernel_for(node.op().definition->types, type), "%s cannot compute on %s; put a Convert before it",
               node.describe().c_str(), name_of(deciding_type));
  return std::string(node.type()) + '_' + name_of(type);
}

ElementType portable_type(const Node& node, ElementType type) {
  // A cubic filter overshoots, and must know the range to stay in.
  if (node.is("Interpolate") && (type == ElementType::u8 || type == ElementType::i8)) return type;
  const bool as_it_is = moves_data(node) && (bits_of(type) >= 8 || node.is("Convert") || node.traits().is_view);
  return as_it_is ? type : arithmetic_type(type);
}

bool can_evaluate(const Node& node) { return node.op().definition->types != TypeSet::NONE && !node.traits().is_impure; }

std::vector<Constant> evaluate(const Node& node, const std::vector<Constant>& inputs, Rounding rounding) {
  try {
    std::vector<Constant> operands;
    for (const Constant& input : inputs) operands.push_back(input.converted(portable_type(node, input.type)));
    std::vector<Constant> results = run_kernel(node, operands, rounding);
    for (int i = 0; i < std::min<int>(node.output_count(), static_cast<int>(results.size())); ++i) {
      const ElementType declared = node.output(i).type;
      if (rounding == Rounding::keep_wide && (is_real(declared) || moves_data(node))) continue;
      results[i] = results[i].converted(declared);
    }
    return results;
  } catch (const Error& error) {
    fail("%s: %s", node.describe().c_str(), error.what());
  }
}

}  // namespace ovtrim
