// Removes what a graph holds twice, or has no use for.
#include <cstring>

#include "libcore/ir/weights.h"
#include "libcore/passes/passes.h"
#include "libcore/passes/rewriting/matching.h"
#include "libcore/passes/rewriting/rewriter.h"

namespace ovtrim::passes {
namespace {

template <class T>
void append(std::string& key, const T& item) {
  key.append(reinterpret_cast<const char*>(&item), sizeof(item));
}

// Layers with other marks, such as `precise`, are not the same.
void append_marks(std::string& key, const Node& node) {
  for (const Annotation& mark : node.rt_info) {
    for (const auto& [name, value] : mark.attributes) key += value + '\n';
  }
}

std::string_view text_of(const SharedBytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data.get()), static_cast<size_t>(bytes.size)};
}

// Finds the first of the constants that are equal. Mapped weights take memory once they are read, so it reads as
// little as tells them apart: nothing, a few bytes, or all.
class ConstantIndex {
 public:
  Node& first_equal(Node& node) {
    std::string key;
    append(key, node.constant->type);
    for (const int64_t size : node.constant->shape) append(key, size);
    append_marks(key, node);
    for (int level = 0;; ++level) {
      Entry& entry = entries_.try_emplace(key, Entry{&node}).first->second;
      if (entry.first == &node || is_equal(*entry.first, node, level)) return *entry.first;
      if (level == kWholeLevel) return node;
      if (!std::exchange(entry.is_divided, true))
        entries_.try_emplace(refine(key, *entry.first, level), Entry{entry.first});
      key = refine(key, node, level);
    }
  }

 private:
  static constexpr int kWholeLevel = 2;
  static constexpr size_t kSampleBytes = 64;

  struct Entry {
    Node* first;
    bool is_divided = false;
  };

  static bool is_equal(const Node& a, const Node& b, int level) {
    const std::string_view first = text_of(a.constant->bytes);
    const std::string_view second = text_of(b.constant->bytes);
    return first.size() == second.size() && (first.data() == second.data() || (level > 0 && first == second));
  }

  static std::string refine(std::string key, const Node& node, int level) {
    const std::string_view bytes = text_of(node.constant->bytes);
    append(key, std::hash<std::string_view>()(level == 0 ? bytes.substr(0, kSampleBytes) : bytes));
    ir::release_pages(node.constant->bytes);
    return key;
  }

  std::unordered_map<std::string, Entry> entries_;
};

bool may_be_shared(const Node& node) {
  if (node.input_count() == 0 || node.traits().is_impure || node.op().definition->infer_node) return false;
  // OpenVINO recognises a dequantisation only where its Convert has one consumer.
  return !(is_widening(node) && is_integer(node.input(0).type) && node.input(0).constant());
}

std::string signature_of(const Node& node) {
  std::vector<std::pair<int, int>> inputs;
  for (const Value* input : node.inputs()) inputs.emplace_back(input->producer->id(), input->index);
  // Maximum and Minimum treat NaN by its side.
  if (node.is_any_of({"Add", "Multiply"}) && is_broadcasting(node) && inputs[1] < inputs[0]) {
    std::swap(inputs[0], inputs[1]);
  }
  std::string key(node.type());
  append(key, node.version());
  append(key, node.input_count());
  for (const auto& input : inputs) append(key, input);
  key.append(reinterpret_cast<const char*>(node.attribute_bytes().data()), node.attribute_bytes().size());
  append_marks(key, node);
  return key;
}

}  // namespace

int64_t remove_dead_code(Graph& graph, const PassOptions& /*options*/, PassReport& /*report*/) {
  const int before = graph.id_limit();
  graph.remove_dead_nodes();
  return before - graph.id_limit();
}

void share_constants(Rewriter& rewriter) {
  ConstantIndex index;
  rewriter.sweep([&](Node& node) {
    if (!node.constant) return;
    if (Node& first = index.first_equal(node); &first != &node) rewriter.replace(node, first);
  });
}

void share_subexpressions(Rewriter& rewriter) {
  std::unordered_map<std::string, Node*> seen;
  rewriter.sweep([&](Node& node) {
    if (!may_be_shared(node)) return;
    Node& first = *seen.try_emplace(signature_of(node), &node).first->second;
    if (&first != &node) rewriter.replace(node, first);
  });
}

}  // namespace ovtrim::passes
