// Built twice, against OpenVINO and against a trimmed runtime; the two must print the same.
// Its argument is a folder with the models of app_models.py.
#include <atomic>
#include <iostream>
#include <openvino/openvino.hpp>

namespace {

void fill(ov::Tensor tensor, int seed) {
  float* values = tensor.data<float>();
  for (size_t i = 0; i < tensor.get_size(); ++i) values[i] = static_cast<float>((i + seed) * 37 % 101) / 50 - 1;
}

void print(const std::string& label, const ov::Tensor& tensor) {
  std::cout << label << ' ' << tensor.get_element_type() << ' ' << tensor.get_shape() << " =";
  for (size_t i = 0; i < tensor.get_size(); ++i) std::cout << ' ' << tensor.data<const float>()[i];
  std::cout << '\n';
}

template <class Call>
void print_refusal(const std::string& label, const Call& call) {
  try {
    call();
    std::cout << label << " is accepted\n";
  } catch (const ov::Exception&) {
    std::cout << label << " is refused\n";
  }
}

void use_fixed_shapes(ov::Core& core, const std::string& folder) {
  const std::shared_ptr<ov::Model> model = core.read_model(folder + "/classifier.xml");
  OPENVINO_ASSERT(model->inputs().size() == 1);
  print_refusal(model->get_friendly_name(), [&] { OPENVINO_ASSERT(model->outputs().empty(), "it has ", 1); });
  const ov::Output<const ov::Node> port = model->input();
  std::cout << port.get_any_name() << ' ' << port.get_shape() << ' ' << ov::shape_size(port.get_shape()) << ' '
            << (port.get_element_type() == ov::element::f32) << ' ' << model->is_dynamic() << '\n';
  ov::CompiledModel compiled = core.compile_model(model, "CPU", ov::inference_num_threads(1));
  std::cout << "threads " << compiled.get_property(ov::inference_num_threads) << '\n';

  ov::InferRequest request = compiled.create_infer_request();
  const ov::Tensor early = request.get_output_tensor();
  fill(request.get_input_tensor(), 1);
  request.infer();
  print("taken before the inference", early);

  std::vector<float> pixels(3 * 32 * 32, 0.5F), scores(10);
  request.set_tensor("image", ov::Tensor(ov::element::f32, {1, 3, 32, 32}, pixels.data()));
  request.set_tensor(compiled.output(), ov::Tensor(ov::element::f32, ov::Shape{1, 10}, scores.data()));
  request.infer();
  print("in the caller's memory", ov::Tensor(ov::element::f32, {10}, scores.data()));

  print_refusal("another shape", [&] { request.set_input_tensor(ov::Tensor(ov::element::f32, {1, 3, 8, 8})); });
  print_refusal("another type", [&] { request.set_input_tensor(ov::Tensor(ov::element::u8, {1, 3, 32, 32})); });
  print_refusal("another name", [&] { request.get_tensor("picture"); });
  print_refusal("reading as integers", [&] { request.get_input_tensor().data<int32_t>(); });
  print_refusal("a missing file", [&] { core.read_model(folder + "/missing.xml"); });
}

void use_dynamic_shapes(ov::Core& core, const std::string& folder) {
  ov::CompiledModel compiled = core.compile_model(folder + "/sequence.xml", "CPU");
  for (const auto& port : compiled.inputs()) std::cout << port.get_any_name() << port.get_partial_shape() << '\n';
  print_refusal("the only input", [&] { compiled.input(); });
  ov::InferRequest request = compiled.create_infer_request();
  for (const size_t length : {3, 7, 1}) {
    ov::Tensor x = request.get_tensor("x");
    x.set_shape({2, length, 24});
    fill(x, 2);
    ov::Tensor mask(ov::element::i32, {2, length});
    std::fill_n(mask.data<int32_t>(), mask.get_size(), 1);
    request.set_input_tensor(1, mask);
    request.infer();
    print("pooled", request.get_tensor(compiled.output("pooled")));
    std::cout << request.get_output_tensor(0).get_shape() << '\n';
  }
  const auto model = core.read_model(folder + "/sequence.xml");
  model->reshape({{"x", ov::PartialShape{1, ov::Dimension(1, 9), 24}}, {"mask", ov::PartialShape{1, -1}}});
  std::cout << core.compile_model(model, "CPU").input("x").get_partial_shape() << '\n';
}

void use_requests_side_by_side(ov::Core& core, const std::string& folder) {
  ov::CompiledModel compiled = core.compile_model(core.read_model(folder + "/classifier.xml"), "CPU",
                                                  ov::hint::performance_mode(ov::hint::PerformanceMode::THROUGHPUT));
  std::cout << (compiled.get_property(ov::optimal_number_of_infer_requests) > 0) << '\n';
  std::vector<ov::InferRequest> requests;
  std::atomic<int> finished = 0;
  for (int i = 0; i < 3; ++i) {
    ov::InferRequest& request = requests.emplace_back(compiled.create_infer_request());
    fill(request.get_input_tensor(0), i);
    request.set_callback([&](const std::exception_ptr& failure) { finished += failure ? 100 : 1; });
    request.start_async();
  }
  for (ov::InferRequest& request : requests) {
    request.wait();
    print("asynchronous", request.get_tensor("scores"));
  }
  std::cout << finished << " callbacks\n";
}

void use_state(ov::Core& core, const std::string& folder) {
  ov::InferRequest request = core.compile_model(folder + "/accumulator.xml", "CPU").create_infer_request();
  fill(request.get_input_tensor(), 3);
  const auto step = [&](const std::string& label) {
    request.infer();
    print(label, request.get_output_tensor());
  };
  step("first");
  step("second");
  for (ov::VariableState& state : request.query_state()) {
    print(state.get_name(), state.get_state());
    state.reset();
    step("after reset");
    ov::Tensor value(ov::element::f32, {1, 4});
    fill(value, 4);
    state.set_state(value);
    step("after set_state");
  }
  request.reset_state();
  step("after reset_state");
}

}  // namespace

int main(int /*argc*/, char** argv) {
  ov::Core core;
  core.set_property("CPU", ov::hint::inference_precision(ov::element::f32));
  for (const auto use : {use_fixed_shapes, use_dynamic_shapes, use_requests_side_by_side, use_state})
    use(core, argv[1]);
}
