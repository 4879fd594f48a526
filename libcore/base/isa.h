#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ovtrim {

// Instruction sets that tuned kernels exist for. Within an architecture, later is better.
enum class Isa : uint8_t { scalar, sse4, avx2, avx512, neon };
constexpr int kIsaCount = 5;

const char* name_of(Isa isa);
std::optional<Isa> isa_named(std::string_view name);

// Whether this CPU has it.
bool cpu_supports(Isa isa);
// Whether this CPU has the integer dot products that extend avx2 or avx512.
bool has_vnni(Isa isa);
// Whether it widens f16 on other ports than those that multiply, as AMD's do.
bool widens_f16_for_free();
// Whether this CPU has it and OVTRIM_MAX_ISA allows it. Fails if that variable holds no instruction set.
bool is_usable(Isa isa);

}  // namespace ovtrim
