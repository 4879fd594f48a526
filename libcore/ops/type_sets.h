// The sets of element types that an op can have portable kernels for.
#pragma once

#include <cstdint>

namespace ovtrim {

enum class TypeSet : uint8_t {
  NONE,     // no portable kernel: the op is part of the graph's structure
  ANY,      // one kernel for all types, for ops that only move data
  REAL,     // f32
  BOOLEAN,  // boolean
  INTEGER,  // i32, i64
  BITS,     // i32, i64, boolean
  NUMERIC,  // f32, i32, i64
  ALL,      // f32, i32, i64, boolean
};

}  // namespace ovtrim

// Each calls EACH(Name, suffix of the kernel's name, C++ type).
#define OVTRIM_TYPES_NONE(EACH, Name)
#define OVTRIM_TYPES_ANY(EACH, Name) EACH(Name, any, void)
#define OVTRIM_TYPES_REAL(EACH, Name) EACH(Name, f32, float)
#define OVTRIM_TYPES_BOOLEAN(EACH, Name) EACH(Name, boolean, Boolean)
#define OVTRIM_TYPES_INTEGER(EACH, Name) EACH(Name, i32, int32_t) EACH(Name, i64, int64_t)
#define OVTRIM_TYPES_BITS(EACH, Name) OVTRIM_TYPES_INTEGER(EACH, Name) OVTRIM_TYPES_BOOLEAN(EACH, Name)
#define OVTRIM_TYPES_NUMERIC(EACH, Name) OVTRIM_TYPES_REAL(EACH, Name) OVTRIM_TYPES_INTEGER(EACH, Name)
#define OVTRIM_TYPES_ALL(EACH, Name) OVTRIM_TYPES_NUMERIC(EACH, Name) OVTRIM_TYPES_BOOLEAN(EACH, Name)
