// All that libovtrim_onednn.so exports; loader.cpp looks it up.
#include "libplugins/onednn/parameters.h"

extern "C" [[gnu::visibility("default")]] const ovtrim::Kernel* const ovtrim_onednn_kernel =
    &ovtrim::onednn::kernel_layer;
