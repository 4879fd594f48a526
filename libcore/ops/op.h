// How an op is defined. See tensor/shape_of.cpp for a small one, and op_list.inc for the table.
#pragma once

#include <new>

#include "libcore/ops/attribute_visitor.h"
#include "libcore/ops/kernel.h"
#include "libcore/ops/type_sets.h"

namespace ovtrim {

template <class... Indices>
constexpr uint32_t bit_set(Indices... indices) {
  return (0U | ... | (1U << indices));
}

struct OpTraits {
  static constexpr int kOutput = -1;

  // The inputs whose elements the shape rule reads, as a bit_set.
  uint32_t shape_inputs = 0;
  // The input whose type selects the kernel, or kOutput for output 0.
  int typed_by = 0;
  // Output shapes depend on data: the rule gives bounds, and the kernel calls allocate_output().
  bool sizes_outputs = false;
  // Output 0 has the bytes of input 0, so that a plugin may alias them and skip the kernel.
  bool is_view = false;
  // The kernel reads the shapes of its inputs, and no elements.
  bool reads_only_shapes = false;
  // Equal inputs may give other outputs, so it is never folded or shared.
  bool is_impure = false;
};

class Node;

struct OpDefinition {
  OpTraits traits;
  TypeSet types;
  uint32_t attribute_bytes;
  void (*construct)(void* attributes);
  void (*bind)(void* attributes, AttributeVisitor& visitor);
  void (*infer)(const void* attributes, ShapeContext& context);
  // In place of `infer`, for the ops that make a graph's structure: Parameter, Const, Loop and the like.
  void (*infer_node)(Node& node) = nullptr;
};

// An op is a struct that derives from this one, hides what it needs to, and adds
//   static void infer(const Attributes&, ShapeContext&);
//   template <class T> static void run(const Attributes&, const KernelContext&);   // no template for ANY
// A typed kernel gets every input and output in its arithmetic_type(). An ANY kernel gets them as they are, except
// that no element is narrower than a byte (Convert aside).
struct Op {
  // Plain data. Its initialisers are what OpenVINO assumes when a file omits the attribute.
  struct Attributes {};
  static constexpr OpTraits kTraits{};
  static void bind(auto& /*attributes*/, AttributeVisitor& /*visitor*/) {}
};

template <class Definition>
constexpr OpDefinition define_op(TypeSet types) {
  using Attributes = typename Definition::Attributes;
  static_assert(std::is_trivially_copyable_v<Attributes> && alignof(Attributes) <= 8);
  OpDefinition op{Definition::kTraits,
                  types,
                  sizeof(Attributes),
                  [](void* a) { new (a) Attributes; },
                  [](void* a, AttributeVisitor& visitor) { Definition::bind(*static_cast<Attributes*>(a), visitor); },
                  nullptr};
  if constexpr (requires { &Definition::infer_node; }) {
    op.infer_node = &Definition::infer_node;
  } else {
    op.infer = [](const void* a, ShapeContext& shapes) {
      Definition::infer(*static_cast<const Attributes*>(a), shapes);
    };
  }
  return op;
}

template <class Definition, class T>
constexpr Kernel define_kernel() {
  using Attributes = typename Definition::Attributes;
  if constexpr (std::is_void_v<T>) {
    return make_kernel<Attributes, &Definition::infer, &Definition::run>();
  } else {
    return make_kernel<Attributes, &Definition::infer, &Definition::template run<T>>();
  }
}

// A row of the op table.
struct OpType {
  std::string_view name;  // as the opset spells it: "Relu", "Softmax", "Constant"
  uint32_t versions;      // a bit_set of the opsets that define it anew
  const OpDefinition* definition;
};

// Null if the op is unknown or was trimmed away. Letter case matters.
const OpType* find_op(std::string_view name);
// Every op of this build. Listing them is not recorded as usage.
std::vector<const OpType*> all_ops();

}  // namespace ovtrim

// Gives the op and each of its kernels a symbol of its own. Use it in namespace ovtrim; the last argument is the
// struct.
#define OVTRIM_DEFINE_OP(Name, TYPES, ...)                                              \
  using Name##Definition = __VA_ARGS__;                                                 \
  extern const OpDefinition op_##Name;                                                  \
  constinit const OpDefinition op_##Name = define_op<Name##Definition>(TypeSet::TYPES); \
  OVTRIM_TYPES_##TYPES(OVTRIM_DEFINE_KERNEL, Name) static_assert(true)

#define OVTRIM_DEFINE_KERNEL(Name, suffix, T)   \
  extern const Kernel kernel_##Name##_##suffix; \
  constinit const Kernel kernel_##Name##_##suffix = define_kernel<Name##Definition, T>();
