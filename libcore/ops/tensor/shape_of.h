#pragma once

#include "libcore/base/element_type.h"

namespace ovtrim {

struct ShapeOfAttributes {
  ElementType output_type = ElementType::i64;
};

}  // namespace ovtrim
