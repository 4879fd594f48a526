// Markers for selective builds. Only tables (files named *_table.cpp) include this header.
//
//   OFF      markers vanish
//   COLLECT  markers tell the recorder what was chosen      (OVTRIM_SELECTIVE_BUILD_COLLECT)
//   ON       what the generated header omits is dropped     (OVTRIM_SELECTIVE_BUILD_HEADER names that header)
#pragma once

#include "libcc/factory.h"

#if defined(OVTRIM_SELECTIVE_BUILD_HEADER)

#include OVTRIM_SELECTIVE_BUILD_HEADER

// Expands to its last arguments if `macro` is defined as 1, and to nothing otherwise.
#define OVTRIM_CC_IF(macro, ...) OVTRIM_CC_IF_VALUE(macro, __VA_ARGS__)
#define OVTRIM_CC_IF_VALUE(value, ...) \
  OVTRIM_CC_PICK(OVTRIM_CC_COMMA_##value OVTRIM_CC_KEEP, OVTRIM_CC_DROP)(__VA_ARGS__)
#define OVTRIM_CC_COMMA_1 ~,
#define OVTRIM_CC_PICK(...) OVTRIM_CC_SECOND(__VA_ARGS__, ~)
#define OVTRIM_CC_SECOND(first, second, ...) second
#define OVTRIM_CC_KEEP(...) __VA_ARGS__
#define OVTRIM_CC_DROP(...)

#else

#define OVTRIM_CC_IF(macro, ...) __VA_ARGS__

#endif

// One row of a table: `key` finds `value`, a constant that is defined elsewhere.
#define OVTRIM_FACTORY_ENTRY(module, key, value) OVTRIM_CC_IF(module##_##key, {#key, &(value)}, )

// Looks `key` up in `entries`, an array that ends with an empty entry. Null if it is absent or was trimmed away.
#if defined(OVTRIM_SELECTIVE_BUILD_COLLECT)
#include "libcc/recorder.h"
#define OVTRIM_FACTORY_CREATE(module, entries, key) \
  ::ovtrim::cc::record_if_found(::ovtrim::cc::find(entries, key), #module, key)
#else
#define OVTRIM_FACTORY_CREATE(module, entries, key) ::ovtrim::cc::find(entries, key)
#endif
