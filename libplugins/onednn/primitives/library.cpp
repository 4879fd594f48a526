#include "libplugins/onednn/primitives/library.h"

#include <dlfcn.h>

#include "libcore/base/isa.h"

namespace ovtrim::onednn {
namespace {

constexpr auto kInference = dnnl::prop_kind::forward_inference;

// Looked up and not linked, so that it belongs to the OpenMP runtime that oneDNN uses, whatever compiled this file.
template <class Function>
Function* openmp_function(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  OVTRIM_CHECK(function, "this oneDNN does not use OpenMP, so its threads cannot be limited; install one that does");
  return reinterpret_cast<Function*>(function);
}

// Gives the number that held before.
int exchange_thread_count(int threads) {
  static auto* const get = openmp_function<int()>("omp_get_max_threads");
  static auto* const set = openmp_function<void(int)>("omp_set_num_threads");
  const int previous = get();
  set(threads);
  return previous;
}

dnnl::engine make_engine() {
  const auto is_forbidden = [](Isa isa) { return cpu_supports(isa) && !is_usable(isa); };
  // It has no effect if the program has used oneDNN already.
  if (is_forbidden(Isa::avx2) || is_forbidden(Isa::avx512))
    dnnl::set_max_cpu_isa(is_forbidden(Isa::avx2) ? dnnl::cpu_isa::sse41 : dnnl::cpu_isa::avx2);
  return {dnnl::engine::kind::cpu, 0};
}

// On x86 each value holds the bits of the instruction sets that it extends.
bool has([[maybe_unused]] dnnl::cpu_isa isa) {
#if defined(__x86_64__)
  cpu_engine();
  const auto bits = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
#else
  return false;
#endif
}

template <class Primitive, class... Arguments>
dnnl::primitive_desc describe(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(cpu_engine(), arguments..., attributes);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, cpu_engine());
#endif
}

template <class Primitive>
dnnl::primitive_desc describe_windowed(dnnl::algorithm algorithm, const Problem& problem,
                                       const dnnl::primitive_attr& attributes) {
  return describe<Primitive>(attributes, kInference, algorithm, problem.source, problem.weights, problem.bias,
                             problem.target, problem.strides, problem.dilations, problem.pads_begin, problem.pads_end);
}

}  // namespace

const dnnl::engine& cpu_engine() {
  // Never destroyed, since a Request in a static object may outlast it.
  static const auto* const engine = new dnnl::engine(make_engine());
  return *engine;
}

Arithmetic usable_arithmetic(Arithmetic wanted) {
  using enum dnnl::cpu_isa;
  const bool is_usable = wanted == Arithmetic::bf16 ? has(avx512_core_bf16) : has(avx512_core_vnni) || has(avx2_vnni);
  return is_usable ? wanted : Arithmetic::f32;
}

ThreadLimit::ThreadLimit(int threads) : previous_(exchange_thread_count(threads)) {}

ThreadLimit::~ThreadLimit() { exchange_thread_count(previous_); }

dnnl::primitive_desc describe_primitive(Operation operation, const Problem& problem,
                                        const dnnl::primitive_attr& attributes) {
  if (operation == Operation::convolution)
    return describe_windowed<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct, problem, attributes);
  if (operation == Operation::deconvolution)
    return describe_windowed<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct, problem, attributes);
  return describe<dnnl::matmul>(attributes, problem.source, problem.weights, problem.bias, problem.target);
}

void append_eltwise(dnnl::post_ops& post_ops, dnnl::algorithm algorithm, float alpha, float beta) {
#if DNNL_VERSION_MAJOR >= 3
  post_ops.append_eltwise(algorithm, alpha, beta);
#else
  post_ops.append_eltwise(1, algorithm, alpha, beta);
#endif
}

void expect_zero_point(dnnl::primitive_attr& attributes) {
#if DNNL_VERSION_MAJOR >= 3
  attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
#else
  attributes.set_zero_points(DNNL_ARG_SRC, 0, {DNNL_RUNTIME_S32_VAL});
#endif
}

}  // namespace ovtrim::onednn
