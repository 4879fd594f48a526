#include "libplugins/onednn/primitives/reordered_weights.h"

#include <mutex>

#include "libcore/base/convert.h"

namespace ovtrim::onednn {
namespace {

dnnl::memory reorder(const Tensor& weights, const View& view, const Layout& layout, dnnl::stream& stream) {
  // Reals go through f32, since oneDNN reads 16-bit ones only on some CPUs.
  const bool is_integer = weights.type == ElementType::i8;
  std::vector<float> widened(is_integer || weights.type == ElementType::f32 ? 0 : weights.size());
  if (!widened.empty()) convert_elements(weights.type, weights.data, ElementType::f32, widened.data(), weights.size());
  dnnl::memory source(view.as(is_integer ? DataType::s8 : DataType::f32), cpu_engine(),
                      widened.empty() ? weights.data : widened.data());
  dnnl::memory target(layout, cpu_engine());
  dnnl::reorder(source, target).execute(stream, source, target);
  stream.wait();
  return target;
}

}  // namespace

std::shared_ptr<const ReorderedWeights> reordered(const Tensor& weights, const View& view, const Layout& layout,
                                                  dnnl::stream& stream) {
  // A Program outlives its Requests, so an address stands for the same weights for as long as one of them is alive.
  static std::mutex mutex;
  static std::vector<std::weak_ptr<const ReorderedWeights>> all;
  const std::lock_guard lock(mutex);
  std::erase_if(all, [](const auto& entry) { return entry.expired(); });
  for (const auto& entry : all) {
    auto known = entry.lock();
    if (known && known->source == weights.data && known->view.strides == view.strides &&
        known->memory.get_desc() == layout) {
      return known;
    }
  }
  auto made = std::make_shared<const ReorderedWeights>(
      ReorderedWeights{weights.data, view, reorder(weights, view, layout, stream)});
  all.push_back(made);
  return made;
}

}  // namespace ovtrim::onednn
