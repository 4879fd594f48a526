// The full runtime's way to oneDNN. Linking it would slow the start of every command, so it is loaded on first use.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <filesystem>

#include "libplugins/onednn/parameters.h"

namespace ovtrim::onednn {
namespace {

// Of the binary that holds this code: bin or lib. $ORIGIN would be that of a sanitiser, which wraps dlopen.
std::filesystem::path own_folder() {
  Dl_info symbol;
  link_map* binary = nullptr;
  dladdr1(reinterpret_cast<void*>(own_folder), &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
  if (!binary || !*binary->l_name) return std::filesystem::read_symlink("/proc/self/exe").parent_path();
  char folder[PATH_MAX] = "";
  dlinfo(binary, RTLD_DI_ORIGIN, folder);
  return folder;
}

const Kernel& load() {
  void* library = dlopen((own_folder() / "../lib/libovtrim_onednn.so").c_str(), RTLD_NOW | RTLD_LOCAL);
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
