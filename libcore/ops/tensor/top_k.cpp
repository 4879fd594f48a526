#include "libcore/ops/op.h"
#include "libcore/ops/operands.h"
#include "libcore/ops/tensor/attributes.h"
#include "libcore/ops/tensor/order_key.h"

namespace ovtrim {
namespace {

// The lesser of two is the better; of equal values, that is the earlier. So every result is a stable one.
struct Candidate {
  int64_t key;
  int64_t index;

  bool operator<(const Candidate& other) const { return key != other.key ? key < other.key : index < other.index; }
};

// Puts `item` at `place` in a heap whose top is the worst, and lets it sink.
[[gnu::noinline]] void sink(Candidate* heap, int64_t size, int64_t place, Candidate item) {
  for (int64_t child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    child += child + 1 < size && heap[child] < heap[child + 1];
    if (!(item < heap[child])) break;
    heap[place] = heap[child];
  }
  heap[place] = item;
}

[[gnu::noinline]] void make_heap(Candidate* heap, int64_t size) {
  for (int64_t place = size / 2 - 1; place >= 0; --place) sink(heap, size, place, heap[place]);
}

[[gnu::noinline]] void sort_heap(Candidate* heap, int64_t size, TopKSort order) {
  if (order == TopKSort::index) {
    for (int64_t i = 0; i < size; ++i) heap[i].key = 0;
    make_heap(heap, size);
  }
  while (--size > 0) {
    const Candidate last = heap[size];
    heap[size] = heap[0];
    sink(heap, size, 0, last);
  }
}

// Leaves the best k of a line in a heap. `flip` is -1 to prefer large values, and 0 for small ones.
template <class T>
void find_best(const T* elements, AroundAxis layout, int flip, Candidate* heap, int64_t k) {
  for (int64_t i = 0; i < k; ++i) heap[i] = {order_key(elements[i * layout.inner]) ^ flip, i};
  make_heap(heap, k);
  for (int64_t i = k; i < layout.size; ++i) {
    const int64_t key = order_key(elements[i * layout.inner]) ^ flip;
    if (key < heap[0].key) sink(heap, k, 0, {key, i});
  }
}

// The best one of each of several neighbouring lines, in vector code: the class of each pixel, for one.
constexpr int kColumns = 32;

template <class T>
[[gnu::noinline]] void find_best_of_columns(const T* elements, AroundAxis layout, int flip, Candidate* best) {
  using Key = decltype(order_key(T{}));
  Key keys[kColumns];
  int32_t indices[kColumns] = {};
  std::ranges::fill(keys, std::numeric_limits<Key>::max());
  for (int32_t i = 0; i < layout.size; ++i, elements += layout.inner) {
    for (int j = 0; j < kColumns; ++j) {
      const Key key = order_key(elements[j]) ^ flip;
      // Masks, since the compiler would make branches of conditions.
      const Key is_better = -Key{key < keys[j]};
      indices[j] ^= (indices[j] ^ i) & static_cast<int32_t>(is_better);
      keys[j] ^= (keys[j] ^ key) & is_better;
    }
  }
  for (int j = 0; j < kColumns; ++j) best[j].index = indices[j];
}

struct TopK : Op {
  using Attributes = TopKAttributes;
  static constexpr OpTraits kTraits{.shape_inputs = bit_set(1)};

  static void bind(Attributes& attributes, AttributeVisitor& visit) {
    int64_t axis = attributes.axis;
    visit("axis", axis);
    OVTRIM_CHECK(axis >= -kMaxRank && axis < kMaxRank, "axis %ld is out of range", axis);
    attributes.axis = static_cast<int32_t>(axis);
    visit("mode", attributes.mode, {"max", "min"});
    visit("sort", attributes.sort, {"none", "index", "value"});
    visit("index_element_type", attributes.index_element_type);
    if (visit.version() >= 11) visit("stable", attributes.stable);
  }

  [[gnu::cold, gnu::noinline]] static void infer(const Attributes& attributes, ShapeContext& context) {
    context.set_output_count(2);
    set_index_type(context, 1, attributes.index_element_type);
    const Dim k = size_in(context, 1);
    PartialShape shape = context.shape(0);
    Dim& along = shape[normalize_axis(attributes.axis, shape.size())];
    along = {std::min(along.min, k.min), std::min(along.max, k.max)};
    context.set_shape(0, shape);
    context.set_shape(1, shape);
  }

  template <class T>
  static void run(const Attributes& attributes, const KernelContext& context) {
    constexpr int64_t kCostOfAnElement = 4;
    const Tensor& data = context.input(0);
    const Tensor& indices = context.output(1);
    const int axis = normalize_axis(attributes.axis, data.rank());
    const AroundAxis layout(data.shape, axis);
    const int64_t k = indices.shape[axis];
    const T* input = data.as<T>();
    T* values = context.output(0).as<T>();
    auto* heaps = context.scratch<Candidate>(indices.size());
    const int flip = attributes.mode == TopKMode::max ? -1 : 0;
    const auto find_in_lines = [&](int64_t begin, int64_t end) {
      const auto [outer, size, inner] = layout;
      Candidate* best = heaps + begin * k;
      for (int64_t line = begin; line < end;) {
        const int64_t column = line % inner;
        const T* elements = input + (line - column) * size + column;
        const bool is_wide = k == 1 && std::min(end - line, inner - column) >= kColumns && size <= INT32_MAX;
        is_wide ? find_best_of_columns(elements, layout, flip, best) : find_best(elements, layout, flip, best, k);
        if (k > 1) sort_heap(best, k, attributes.sort);
        // The results are the k of one line, or one for each of several lines.
        const int64_t first = (line - column) * k + column;
        for (int64_t i = 0; i < (is_wide ? kColumns : k); ++i) {
          const int64_t place = first + i * (is_wide ? 1 : inner);
          values[place] = elements[best[i].index * inner + (is_wide ? i : 0)];
          store_index(indices, place, best[i].index);
        }
        line += is_wide ? kColumns : 1;
      }
    };
    context.parallel_ranges(layout.outer * layout.inner, layout.size * kCostOfAnElement, find_in_lines);
  }
};

}  // namespace

OVTRIM_DEFINE_OP(TopK, NUMERIC, TopK);

}  // namespace ovtrim
