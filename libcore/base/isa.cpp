#include "libcore/base/isa.h"

#include <cstdlib>

#include "libcore/base/error.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace ovtrim {
namespace {

constexpr char kNames[kIsaCount][7] = {"scalar", "sse4", "avx2", "avx512", "neon"};

#if defined(__x86_64__)
// __builtin_cpu_supports would link 4 KB of model tables.
Isa best_isa() {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  if (!has(ecx, bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2)) return Isa::scalar;
  if (!has(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return Isa::sse4;
  unsigned saved_registers = 0;
  asm("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  if (!has(saved_registers, 0x06) || !has(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) return Isa::sse4;
  const bool avx512 = has(saved_registers, 0xE6) && has(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return avx512 ? Isa::avx512 : Isa::avx2;
}
#endif

}  // namespace

const char* name_of(Isa isa) { return kNames[static_cast<int>(isa)]; }

std::optional<Isa> isa_named(std::string_view name) {
  for (int i = 0; i < kIsaCount; ++i) {
    if (name == kNames[i]) return static_cast<Isa>(i);
  }
  return std::nullopt;
}

bool cpu_supports(Isa isa) {
#if defined(__x86_64__)
  static const Isa best = best_isa();
  return isa <= best;
#elif defined(__aarch64__)
  return isa == Isa::scalar || isa == Isa::neon;
#else
  return isa == Isa::scalar;
#endif
}

bool has_vnni([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  static const unsigned sets = [] {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
    const unsigned wide = ecx & bit_AVX512VNNI ? 1U << static_cast<int>(Isa::avx512) : 0;
    __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
    return wide | (eax & bit_AVXVNNI ? 1U << static_cast<int>(Isa::avx2) : 0);
  }();
  return sets >> static_cast<int>(isa) & 1;
#else
  return false;
#endif
}

bool widens_f16_for_free() {
#if defined(__x86_64__)
  static const bool is_amd = [] {
    unsigned vendor = 0;
    __get_cpuid_max(0, &vendor);
    return vendor == signature_AMD_ebx;
  }();
  return is_amd;
#else
  return false;
#endif
}

bool is_usable(Isa isa) {
  const char* setting = std::getenv("OVTRIM_MAX_ISA");
  if (!setting || !*setting) return cpu_supports(isa);
  const std::optional<Isa> cap = isa_named(setting);
  OVTRIM_CHECK(cap, "OVTRIM_MAX_ISA is '%s', but must be scalar, sse4, avx2, avx512 or neon", setting);
  return isa <= *cap && cpu_supports(isa);
}

}  // namespace ovtrim
