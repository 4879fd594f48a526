#include "apps/ovtrim/usage/isa_list.h"

#include "libcc/usage/csv.h"

namespace ovtrim::cli {

std::string architecture_named(const std::string& name) {
  if (name == "x86_64" || name == "x86-64" || name == "amd64" || name == "AMD64") return "x86_64";
  if (name == "aarch64" || name == "arm64") return "aarch64";
  fail("the architecture '%s' is not supported; ovtrim builds for x86_64 and aarch64", name.c_str());
}

std::string host_architecture() {
#if defined(__aarch64__)
  return "aarch64";
#else
  return "x86_64";
#endif
}

bool belongs_to(Isa isa, const std::string& architecture) {
  return isa == Isa::scalar || default_isas(architecture).contains(isa);
}

IsaSet default_isas(const std::string& architecture) {
  return architecture == "aarch64" ? IsaSet{Isa::neon} : IsaSet{Isa::sse4, Isa::avx2, Isa::avx512};
}

void declare_isas(Options& options, IsaSet& isas) {
  options.add("--isa", "LIST", "Of scalar, sse4, avx2, avx512, neon (default: sse4,avx2,avx512; on aarch64, neon)",
              Option::kRepeatable, [&](const std::string& list) {
                for (const std::string_view name : cc::split(list, ',')) {
                  const std::optional<Isa> isa = isa_named(cc::trimmed(name));
                  OVTRIM_CHECK(isa,
                               "there is no instruction set '%s'; choose among scalar, sse4, avx2, avx512 and neon",
                               std::string(name).c_str());
                  isas.insert(*isa);
                }
              });
}

std::optional<TunedKernel> tuned_kernel_named(std::string_view name) {
  const size_t gap = name.rfind('_');
  const std::optional<Isa> isa = gap == std::string_view::npos ? std::nullopt : isa_named(name.substr(gap + 1));
  if (!isa) return std::nullopt;
  return TunedKernel{std::string(name.substr(0, gap)), *isa};
}

std::string kernel_for(std::string_view name, Isa isa) {
  const std::optional<TunedKernel> tuned = tuned_kernel_named(name);
  return tuned ? tuned->family + "_" + name_of(isa) : std::string(name);
}

}  // namespace ovtrim::cli
