// The full runtime's way to oneDNN. Linking it would slow the start of every command, so it is loaded on first use.
#include <dlfcn.h>

#include "libplugins/onednn/parameters.h"

namespace ovtrim::onednn {
namespace {

const Kernel& load() {
  // $ORIGIN is the folder of the binary that holds this code: bin or lib.
  void* library = dlopen("$ORIGIN/../lib/libovtrim_onednn.so", RTLD_NOW | RTLD_LOCAL);
  const void* kernel = library ? dlsym(library, "ovtrim_onednn_kernel") : nullptr;
  OVTRIM_CHECK(kernel,
               "oneDNN's kernels cannot be loaded (%s). Install oneDNN and keep libovtrim_onednn.so in ovtrim's lib "
               "folder, or compile with --kernels native",
               dlerror());
  return **static_cast<const Kernel* const*>(kernel);
}

void run_loaded(const LayerParameters& layer, const KernelContext& context) {
  static const Kernel& loaded = load();
  loaded.run(&layer, context);
}

}  // namespace

constinit const Kernel kernel_layer = make_kernel<LayerParameters, infer_layer, run_loaded>();

}  // namespace ovtrim::onednn
