#include "apps/library/include/ovtrim/ovtrim.h"
#include "apps/library/loader.h"
#include "apps/library/ports.h"
#include "apps/library/version.h"
#include "libcore/base/function_ref.h"
#include "libcore/runtime/control_flow.h"
#include "libcore/runtime/request.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the C API's.
struct ovtrim_model {
  std::shared_ptr<const ovtrim::Executable> executable;
};

struct ovtrim_request {
  std::shared_ptr<const ovtrim::Executable> executable;
  ovtrim::Request request;
};
// NOLINTEND(readability-identifier-naming)

namespace ovtrim {
namespace {

static_assert(OVTRIM_MAX_RANK == kMaxRank && OVTRIM_UNBOUNDED == Dim::kInfinity);
static_assert(OVTRIM_STRING == static_cast<int>(ElementType::string));

thread_local std::string last_error;

ovtrim_status guarded(FunctionRef<void()> body) noexcept {
  try {
    body();
    return OVTRIM_OK;
  } catch (const std::exception& error) {
    try {
      last_error = error.what();
    } catch (const std::bad_alloc&) {
      last_error = "out of memory";  // fits in the string itself
    }
    return OVTRIM_ERROR;
  }
}

template <class T>
T& required(T* pointer) {
  OVTRIM_CHECK(pointer, "an argument that is required is NULL");
  return *pointer;
}

bool is_type(ovtrim_type type) { return static_cast<unsigned>(type) < kElementTypeCount; }

Settings settings_of(const char* const* options) {
  Settings settings;
  for (; options && *options; ++options) settings.emplace_back(*options);
  return settings;
}

SharedBytes borrowed(const void* data, size_t bytes) {
  OVTRIM_CHECK(data || !bytes, "an argument that is required is NULL");
  return {{std::shared_ptr<void>(), static_cast<const std::byte*>(data)}, static_cast<int64_t>(bytes)};
}

const Program& program_of(const ovtrim_model* model) { return required(model).executable->program(); }
const char* name_of(ovtrim_port_kind kind) {
  return kind == OVTRIM_INPUT ? "input" : kind == OVTRIM_OUTPUT ? "output" : "variable";
}

std::span<const Port> ports_of(const Program& program, ovtrim_port_kind kind) {
  return kind == OVTRIM_INPUT ? program.inputs() : kind == OVTRIM_OUTPUT ? program.outputs() : program.variables();
}

const Port& port_of(const Program& program, ovtrim_port_kind kind, int index) {
  const auto ports = ports_of(program, kind);
  OVTRIM_CHECK(index >= 0 && index < std::ssize(ports), "there is no %s %d: the model has %zu", name_of(kind), index,
               ports.size());
  return ports[index];
}

void check_alignment(const void* data, ElementType type) {
  const int bytes = std::max(bits_of(type) / 8, 1);
  OVTRIM_CHECK(reinterpret_cast<uintptr_t>(data) % bytes == 0, "%s data must be aligned to %d bytes", name_of(type),
               bytes);
}

Tensor checked_view(const Program& program, ovtrim_port_kind kind, int index, const ovtrim_tensor& tensor) {
  const Port& port = port_of(program, kind, index);
  OVTRIM_CHECK(tensor.rank >= 0 && tensor.rank <= kMaxRank, "a rank of %d is not in 0..%d", tensor.rank, kMaxRank);
  const Tensor view{port.type, Shape(tensor.shape, tensor.shape + tensor.rank), const_cast<void*>(tensor.data)};
  const PartialShape allowed = program.shape_of(port);
  OVTRIM_CHECK(static_cast<int>(tensor.type) == static_cast<int>(port.type) && allowed.contains(view.shape) &&
                   std::ranges::all_of(view.shape, [](int64_t size) { return size >= 0; }),
               "%s %d '%s' takes %s %s, not %s %s", name_of(kind), index, first_name(program, port), name_of(port.type),
               to_string(allowed).c_str(), is_type(tensor.type) ? ovtrim_type_name(tensor.type) : "?",
               to_string(view.shape).c_str());
  OVTRIM_CHECK(view.data || view.size() == 0, "%s %d has no data", name_of(kind), index);
  check_alignment(view.data, view.type);
  return view;
}

void show(const Tensor& view, ovtrim_tensor& tensor) {
  tensor = {static_cast<ovtrim_type>(view.type), view.rank(), {}, view.data};
  std::copy(view.shape.begin(), view.shape.end(), tensor.shape);
}

}  // namespace
}  // namespace ovtrim

using namespace ovtrim;  // NOLINT(google-build-using-namespace): the C API is outside any namespace

const char* ovtrim_version() { return version(); }

int ovtrim_available_cpus() { return available_cpus(); }

const char* ovtrim_last_error() { return last_error.c_str(); }

const char* ovtrim_type_name(ovtrim_type type) {
  return is_type(type) ? name_of(static_cast<ElementType>(type)) : nullptr;
}

int ovtrim_type_bits(ovtrim_type type) { return is_type(type) ? bits_of(static_cast<ElementType>(type)) : 0; }

ovtrim_model* ovtrim_model_load(const char* path, const char* const* options) {
  ovtrim_model* model = nullptr;
  guarded([&] {
    const std::string file = &required(path);
    model = new ovtrim_model{make_executable(load_program(file, settings_of(options)), file)};
  });
  return model;
}

ovtrim_model* ovtrim_model_load_memory(const void* model, size_t model_bytes, const void* weights, size_t weight_bytes,
                                       const char* const* options) {
  ovtrim_model* loaded = nullptr;
  guarded([&] {
    Program program = load_program(borrowed(model, model_bytes), borrowed(weights, weight_bytes), settings_of(options));
    loaded = new ovtrim_model{make_executable(std::move(program), "")};
  });
  return loaded;
}

void ovtrim_model_free(ovtrim_model* model) { delete model; }

const char* ovtrim_model_name(const ovtrim_model* model) {
  const char* name = nullptr;
  guarded([&] { name = program_of(model).name(); });
  return name;
}

int ovtrim_model_port_count(const ovtrim_model* model, ovtrim_port_kind kind) {
  int count = -1;
  guarded([&] { count = static_cast<int>(ports_of(program_of(model), kind).size()); });
  return count;
}

ovtrim_status ovtrim_model_port(const ovtrim_model* model, ovtrim_port_kind kind, int index, ovtrim_port* port) {
  return guarded([&] {
    const Program& program = program_of(model);
    const Port& source = port_of(program, kind, index);
    const PartialShape shape = program.shape_of(source);
    required(port) = {static_cast<ovtrim_type>(source.type), shape.has_rank() ? shape.size() : -1};
    for (int axis = 0; axis < shape.size(); ++axis) {
      port->min_shape[axis] = shape[axis].min;
      port->max_shape[axis] = shape[axis].max;
    }
  });
}

const char* ovtrim_model_port_name(const ovtrim_model* model, ovtrim_port_kind kind, int index, int which) {
  const char* name = nullptr;
  guarded([&] {
    const Program& program = program_of(model);
    const Port& port = port_of(program, kind, index);
    if (static_cast<uint32_t>(which) < port.names.count) name = program.name_of(port, which);
  });
  return name;
}

int ovtrim_model_find_port(const ovtrim_model* model, ovtrim_port_kind kind, const char* name) {
  int index = -1;
  guarded([&] {
    const Program& program = program_of(model);
    index = find_port(program, ports_of(program, kind), &required(name), name_of(kind));
  });
  return index;
}

ovtrim_request* ovtrim_request_create(const ovtrim_model* model, int threads) {
  ovtrim_request* request = nullptr;
  guarded([&] { request = new ovtrim_request{required(model).executable, {*model->executable, threads}}; });
  return request;
}

void ovtrim_request_free(ovtrim_request* request) { delete request; }

ovtrim_status ovtrim_request_set_input(ovtrim_request* request, int index, const ovtrim_tensor* tensor) {
  return guarded([&] {
    const Tensor input = checked_view(required(request).request.program(), OVTRIM_INPUT, index, required(tensor));
    request->request.set_input(index, input.shape, input.data);
  });
}

ovtrim_status ovtrim_request_set_output_buffer(ovtrim_request* request, int index, void* data, size_t bytes) {
  return guarded([&] {
    check_alignment(data, port_of(required(request).request.program(), OVTRIM_OUTPUT, index).type);
    request->request.set_output_memory(index, data, static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX)));
  });
}

ovtrim_status ovtrim_request_infer(ovtrim_request* request) {
  return guarded([&] { required(request).request.infer(); });
}

ovtrim_status ovtrim_request_get_output(const ovtrim_request* request, int index, ovtrim_tensor* tensor) {
  return guarded([&] { show(required(request).request.output(index), required(tensor)); });
}

ovtrim_status ovtrim_request_reset_state(ovtrim_request* request) {
  return guarded([&] { required(request).request.reset_state(); });
}

ovtrim_status ovtrim_request_set_variable(ovtrim_request* request, int index, const ovtrim_tensor* tensor) {
  return guarded([&] {
    Variable& variable = required(request).request.variable(index);
    if (tensor) {
      // Through new storage, since `tensor` may be the variable's own value.
      Storage storage;
      variable.value = keep(checked_view(request->request.program(), OVTRIM_VARIABLE, index, *tensor), storage);
      variable.storage.swap(storage);
    }
    variable.is_set = tensor != nullptr;
  });
}

ovtrim_status ovtrim_request_get_variable(ovtrim_request* request, int index, ovtrim_tensor* tensor) {
  return guarded([&] {
    const Program& program = required(request).request.program();
    const Port& port = port_of(program, OVTRIM_VARIABLE, index);
    const Variable& variable = request->request.variable(index);
    show(variable.is_set ? variable.value : Tensor{port.type, smallest_shape(program.shape_of(port))},
         required(tensor));
  });
}
