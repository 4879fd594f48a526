#pragma once

#include "libplugins/onednn/primitives/post_ops.h"
#include "libplugins/onednn/primitives/reordered_weights.h"

namespace ovtrim::onednn {

// A step's primitive and all its arguments, for one pair of input shapes. Running it only sets addresses.
class PreparedLayer {
 public:
  PreparedLayer(const LayerParameters& layer, const KernelContext& context, dnnl::stream& stream);

  bool fits(const KernelContext& context) const;
  void run(const KernelContext& context, dnnl::stream& stream);
  // Null unless they are constant.
  const std::shared_ptr<const ReorderedWeights>& weights() const { return weights_; }

 private:
  // A tensor of the step as an argument. If the primitive wants another type, that is a copy in scratch memory.
  struct Port {
    dnnl::memory own, argument;
    dnnl::reorder reorder;
    int64_t staged_at = -1;
  };

  Port make_port(int argument, const View& view, const Tensor& tensor, DataType type);
  int64_t add_scratch(const Layout& layout);
  void add_argument(int argument, const Layout& layout, const void* data = nullptr);
  void feed(Port& port, const Tensor& input, std::byte* scratch, dnnl::stream& stream) const;

  Shape source_shape_, weights_shape_;
  int32_t zero_level_;
  int addend_input_ = -1;
  dnnl::primitive primitive_;
  std::unordered_map<int, dnnl::memory> arguments_;
  std::shared_ptr<const ReorderedWeights> weights_;
  Port source_, computed_weights_, target_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace ovtrim::onednn
