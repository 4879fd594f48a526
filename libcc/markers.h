// Markers for selective builds. Only tables (files named *_table.cpp) include this header.
//
//   OFF      markers vanish
//   COLLECT  markers tell the recorder what was chosen      (OVTRIM_SELECTIVE_BUILD_COLLECT)
//   ON       what the generated header omits is dropped     (OVTRIM_SELECTIVE_BUILD_HEADER names that header)
//
// OVTRIM_CC_DOMAIN(module);
//     Declares a module, at namespace scope, before its scopes and cases.
// OVTRIM_SCOPE(module, region);
//     A statement that marks the rest of its block. Where the region was trimmed away it throws, and the linker drops
//     what only that block called.
// OVTRIM_SWITCH_CASE(module, name, label);
//     The same, for one branch of the choice `name`:
//         case Device::vpu: { OVTRIM_SWITCH_CASE(ovtrim_plugin, device, VPU); return vpu::compile(graph); }
// OVTRIM_SCOPE_IS_ENABLED(module, region), OVTRIM_CASE_IS_ENABLED(module, name, label)
//     Constants, for callers that have better advice to give than the markers' own error.
// OVTRIM_FACTORY_ENTRY(module, key, value)
//     One row of a table: `key` finds `value`, a constant that is defined elsewhere.
// OVTRIM_FACTORY_CREATE(module, entries, key)
//     Looks `key` up in `entries`, an array that ends with an empty entry. Null if it is absent or was trimmed away.
// OVTRIM_CC_SUBJECT(model, device);
//     Says whom this thread's next uses are for.
//
// Modules, regions, labels and keys are stored in users' usage files: never rename one.
#pragma once

#include "libcc/factory.h"
#include "libcc/scope.h"

#define OVTRIM_CC_TEXT(...) OVTRIM_CC_QUOTE(__VA_ARGS__)
#define OVTRIM_CC_QUOTE(...) #__VA_ARGS__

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

#define OVTRIM_SCOPE_IS_ENABLED(module, region) ::ovtrim::cc::lists(OVTRIM_CC_TEXT(module##_##region), "1")
#define OVTRIM_CASE_IS_ENABLED(module, name, label) ::ovtrim::cc::lists(OVTRIM_CC_TEXT(module##_##name##_cases), #label)

#else

#define OVTRIM_CC_IF(macro, ...) __VA_ARGS__
#define OVTRIM_SCOPE_IS_ENABLED(module, region) true
#define OVTRIM_CASE_IS_ENABLED(module, name, label) true

#endif

#define OVTRIM_CC_DOMAIN(module) struct Domain_##module

#define OVTRIM_SCOPE(module, region) \
  OVTRIM_CC_REGION(module, OVTRIM_SCOPE_IS_ENABLED(module, region), "SIMPLE_" #module, #region, #region)

#define OVTRIM_SWITCH_CASE(module, name, label)                                                              \
  OVTRIM_CC_REGION(module, OVTRIM_CASE_IS_ENABLED(module, name, label), "SWITCH_" #module, #name "$" #label, \
                   #name " " #label)

#if defined(OVTRIM_SELECTIVE_BUILD_COLLECT)

#include "libcc/catalog.h"
#include "libcc/recorder.h"

#define OVTRIM_CC_REGION(module, enabled, domain, name, description) \
  using DeclaredDomain [[maybe_unused]] = Domain_##module;           \
  const ::ovtrim::cc::TimedUse timed_use(domain, ::ovtrim::cc::catalogued<domain, name>())
#define OVTRIM_FACTORY_ENTRY(module, key, value) {::ovtrim::cc::catalogued<"FACTORY_" #module, #key>(), &(value)},
#define OVTRIM_FACTORY_CREATE(module, entries, key) \
  ::ovtrim::cc::record_if_found(::ovtrim::cc::find(entries, key), "FACTORY_" #module, key)
#define OVTRIM_CC_SUBJECT(model, device) ::ovtrim::cc::set_subject(model, device)

#else

#define OVTRIM_CC_REGION(module, enabled, domain, name, description) \
  using DeclaredDomain [[maybe_unused]] = Domain_##module;           \
  if constexpr (!(enabled)) ::ovtrim::cc::fail_as_trimmed(description)
#define OVTRIM_FACTORY_ENTRY(module, key, value) OVTRIM_CC_IF(module##_##key, {#key, &(value)}, )
#define OVTRIM_FACTORY_CREATE(module, entries, key) ::ovtrim::cc::find(entries, key)
#define OVTRIM_CC_SUBJECT(model, device) (void(model), void(device))

#endif
