#pragma once

#include <memory>

#include "libplugins/onednn/primitives/problem.h"

namespace ovtrim::onednn {

struct ReorderedWeights {
  const void* source;
  View view;
  dnnl::memory memory;
};

// A constant of a Program in the layout that a primitive has asked for. All Requests that hold it share one copy.
std::shared_ptr<const ReorderedWeights> reordered(const Tensor& weights, const View& view, const Layout& layout,
                                                  dnnl::stream& stream);

}  // namespace ovtrim::onednn
