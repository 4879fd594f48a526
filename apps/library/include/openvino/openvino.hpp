// The everyday subset of OpenVINO's C++ API, as a header-only layer over ovtrim's C API. It needs C++17.
#pragma once

#include "openvino/runtime/core.hpp"
