// Prints the best class for an image. It is an ordinary OpenVINO program, and builds against either runtime.
//
//   c++ -std=c++17 classify.cpp $(pkg-config --cflags --libs ovtrim) -pthread -o classify
//   ./classify model.ovt image.f32        the file holds the input's raw elements
#include <algorithm>
#include <fstream>
#include <iostream>
#include <openvino/openvino.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: classify MODEL IMAGE.f32");
  ov::Core core;
  ov::CompiledModel model = core.compile_model(core.read_model(argv[1]), "CPU", ov::inference_num_threads(2));
  ov::InferRequest request = model.create_infer_request();

  ov::Tensor image = request.get_input_tensor();
  std::ifstream file(argv[2], std::ios::binary);
  file.read(static_cast<char*>(image.data()), static_cast<std::streamsize>(image.get_byte_size()));
  if (!file) throw std::runtime_error("cannot read a whole image");
  request.infer();

  ov::Tensor result = request.get_output_tensor();
  const float* scores = result.data<float>();
  const float* best = std::max_element(scores, scores + result.get_size());
  std::cout << "class " << best - scores << ", score " << std::fixed << *best << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
