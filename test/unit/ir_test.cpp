#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <random>

#include "apps/library/loader.h"
#include "libcore/base/file.h"
#include "libcore/ir/reader.h"
#include "libcore/ir/writer.h"
#include "libcore/ops/math/attributes.h"
#include "libcore/runtime/request.h"
#include "libplugins/cpu/compiler.h"

namespace {
std::function<bool()> allows_rename;
}

// Stands in for the C library's, so that a test can act at each step of a write.
extern "C" int rename(const char* from, const char* to) noexcept {  // NOLINT(readability-inconsistent-*)
  if (!allows_rename || allows_rename()) return renameat(AT_FDCWD, from, AT_FDCWD, to);
  errno = EIO;
  return -1;
}

namespace ovtrim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
namespace fs = std::filesystem;

// Input ports count from 0, and the output port is 9.
std::string layer(int id, const char* type, int inputs, const std::string& data = "", const char* port = "") {
  std::string xml =
      text("<layer id='%d' name='n%d' type='%s' version='opset6'><data %s/><input>", id, id, type, data.c_str());
  for (int i = 0; i < inputs; ++i) xml += text("<port id='%d'/>", i);
  return xml + text("</input><output><port id='9' precision='FP32' %s/></output></layer>", port);
}

std::string parameter(int id, const char* shape = "2", const char* port = "") {
  return layer(id, "Parameter", 0, text("element_type='f32' shape='%s'", shape), port);
}

std::string edge(int from, int to, int port = 0) {
  return text("<edge from-layer='%d' from-port='9' to-layer='%d' to-port='%d'/>", from, to, port);
}

std::string net(const std::string& layers, const std::string& edges, int version = 11, const char* rest = "") {
  return text("<net name='m' version='%d'><layers>%s</layers><edges>%s</edges>%s</net>", version, layers.c_str(),
              edges.c_str(), rest);
}

std::string relu_net(int version = 11, const char* rest = "") {
  return net(parameter(0, "2", "names='x'") + layer(1, "ReLU", 1, "", "names='y,a\\,b'") + layer(2, "Result", 1),
             edge(0, 1) + edge(1, 2), version, rest);
}

std::string constant_net(const char* data) {
  return net(layer(0, "Const", 0, data) + layer(1, "Result", 1), edge(0, 1));
}

SharedBytes bytes(std::string_view contents) { return SharedBytes::copy_of(contents.data(), std::ssize(contents)); }

std::string refusal(const std::string& xml, std::string_view weights = "") {
  try {
    read_ir(xml, bytes(weights));
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

const std::vector<std::string>& output_names(const Graph& graph, int index = 0) {
  return graph.results[index]->output().names;
}

TEST(IrReader, TakesTheOrderOfPortsFromTheDocument) {
  const Graph graph = read_ir(net(layer(3, "Result", 1) + parameter(70, "?,1..4") + layer(5, "sOfTmAx", 1) +
                                      parameter(8) + layer(1, "Result", 1) + layer(4, "DeadAndUnknown", 0),
                                  edge(5, 3) + edge(70, 5) + edge(8, 1)),
                              {});
  EXPECT_EQ(graph.parameters[0]->name, "n70");
  EXPECT_EQ(graph.results[0]->input(0).producer->type(), "Softmax");
  EXPECT_EQ(to_string(graph.results[0]->output().shape), "[?,1..4]");
}

TEST(IrReader, NamesPortsAsEachVersionDoes) {
  EXPECT_THAT(output_names(read_ir(relu_net(11), {})), ElementsAre("a,b", "y"));
  const Graph old = read_ir(relu_net(10), {});
  EXPECT_THAT(output_names(old), ElementsAre("n1", "a,b", "y"));
  EXPECT_THAT(old.parameters[0]->output().names, ElementsAre("n0", "x"));
  const Graph twins =
      read_ir(net(parameter(0, "2", "names='x'") + layer(1, "ReLU", 1, "", "names='x'") + layer(2, "Result", 1),
                  edge(0, 1) + edge(1, 2)),
              {});
  EXPECT_THAT(output_names(twins), ElementsAre("x_1"));
}

TEST(IrReader, ReadsWhatEditorsSave) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : "\r\n" + relu_net()) utf16 += {c, '\0'};
  for (const std::string& xml : {"\xEF\xBB\xBF" + relu_net(), utf16})
    EXPECT_EQ(output_names(read_ir(xml, {})).back(), "y");
}

TEST(IrReader, CopiesOnlyMisalignedConstants) {
  const SharedBytes weights = bytes({"\7\0\0\0\1\0\0\0", 8});
  const auto constant = [&](const char* data) {
    return *read_ir(constant_net(data), weights).results[0]->input(0).constant();
  };
  EXPECT_EQ(constant("element_type='i32' shape='' offset='4' size='4'").bytes.data.get(), weights.data.get() + 4);
  const Constant misaligned = constant("element_type='i32' shape='1' offset='3' size='5'");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(misaligned.bytes.data.get()) % 4, 0);
  EXPECT_THAT(misaligned.integers(), ElementsAre(256));
  EXPECT_EQ(constant("element_type='boolean' shape='1' offset='0' size='1'").bytes.data.get()[0], std::byte{1});
}

TEST(IrReader, SubtractsALegacyMean) {
  const Graph graph = read_ir(net(parameter(0, "1,2,1,1") + layer(1, "Result", 1), edge(0, 1), 10,
                                  "<pre-process><channel id='1'><mean value='2.5'/></channel><channel id='0'><mean "
                                  "value='1'/></channel></pre-process>"),
                              {});
  const Node& subtract = *graph.results[0]->input(0).producer;
  ASSERT_EQ(subtract.type(), "Subtract");
  EXPECT_THAT(subtract.input(1).constant()->floats(), ElementsAre(1, 2.5));
  EXPECT_EQ(to_string(subtract.input(1).shape), "[2,1,1]");
}

TEST(IrReader, ListsAllUnsupportedLayers) {
  std::string later = layer(2, "ReLU", 1);
  later.replace(later.find("opset6"), 6, "opset99");
  try {
    read_ir(net(parameter(0) + layer(1, "Private", 1) + later + layer(3, "Result", 1),
                edge(0, 1) + edge(1, 2) + edge(2, 3)),
            {});
    FAIL();
  } catch (const UnsupportedLayers& error) {
    EXPECT_EQ(error.layers.size(), 2);
    EXPECT_THAT(error.what(), AllOf(HasSubstr("Private (opset6): 'n1'"), HasSubstr("ReLU (opset99): 'n2'")));
  }
}

TEST(IrReader, NamesTheCauseOfBadInput) {
  const std::string ends = parameter(0) + layer(2, "Result", 1);
  std::string nested = "<layers/>";
  std::string metadata;
  for (int i = 0; i < 70; ++i) {
    nested = "<layers><layer id='0' type='Loop' version='opset5'><output><port id='9'/></output><body>" + nested +
             "</body></layer>" + layer(1, "Result", 1) + "</layers><edges>" + edge(0, 1) + "</edges>";
    metadata.insert(0, "<a>").append("</a>");
  }
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"\x08\x07pytorch", "no xml"},
      {relu_net().substr(0, 200), "truncated"},
      {"<svg/>", "<svg>"},
      {relu_net(5), "version 5"},
      {net(parameter(0), ""), "no Result"},
      {net(ends + layer(1, "Add", 2), edge(0, 1) + edge(1, 1, 1) + edge(1, 2)), "cycle"},
      {net(ends, edge(7, 2)), "no layer has that id"},
      {net(ends, edge(0, 2, 4)), "no such port"},
      {net(ends + layer(3, "Result", 1), edge(0, 2) + edge(2, 3)), "reads a Result"},
      {net(ends, ""), "no edge leads to input 0"},
      {net(ends, edge(0, 2) + edge(0, 2)), "two edges"},
      {net(ends + parameter(0), edge(0, 2)), "id 0 is also"},
      {net(parameter(0, "1,1,1,1,1,1,1,1,1,1,1,1,1") + layer(2, "Result", 1), edge(0, 2)), "limit"},
      {net(parameter(0, "0,9223372036854775807") + layer(2, "Result", 1), edge(0, 2)), "limit is 2^48"},
      {net(ends + layer(1, "Clamp", 1, "min='0,5' max='1'"), edge(0, 1) + edge(1, 2)),
       "layer 'n1' (Clamp): the attribute min"},
      {constant_net("element_type='f32' shape='4' offset='0' size='16'"), "have 8 bytes, but at least 16"},
      {constant_net("element_type='f32' shape='2' offset='0' size='4'"), "takes 8 bytes"},
      {constant_net("element_type='f32' shape='1' offset='9223372036854775807' size='4'"), "outside any file"},
      {constant_net("element_type='f32' shape='4294967296,4294967296' offset='0' size='4'"), "layer 'n0'"},
      {constant_net("element_type='FP16' shape='1' offset='0' size='4'"), "element type"},
      {"<net version='11'>" + nested + "</net>", "nested more than"},
      {relu_net(11, metadata.c_str()), "nested more than"},
  };
  for (const auto& [xml, cause] : cases) EXPECT_THAT(refusal(xml, "12345678"), HasSubstr(cause));
}

// A Loop that slices one input and carries another through an If, with state and a constant.
std::string control_flow_net() {
  const std::string branch =
      "<layers>" + parameter(0, "1") + layer(1, "Result", 1) + "</layers><edges>" + edge(0, 1) + "</edges>";
  const std::string ties =
      "<input external_port_id='1' internal_layer_id='0'/><output external_port_id='0' internal_layer_id='1'/>";
  const auto holding = [](std::string host, const std::string& bodies) {
    return host.replace(host.find("opset6"), 6, "opset8").insert(host.rfind("</layer>"), bodies);
  };
  const std::string choice = holding(layer(3, "If", 2), "<then_port_map>" + ties + "</then_port_map><else_port_map>" +
                                                            ties + "</else_port_map><then_body>" + branch +
                                                            "</then_body><else_body>" + branch + "</else_body>");
  const std::string always = layer(4, "Const", 0, "element_type='boolean' shape='' offset='0' size='1'");
  const std::string loop = holding(
      layer(3, "Loop", 4),
      "<port_map><input external_port_id='2' internal_layer_id='0' axis='0' start='-1' end='0' stride='-1' "
      "part_size='1'/>"
      "<input external_port_id='3' internal_layer_id='1'/><output external_port_id='4' internal_layer_id='5' axis='0'/>"
      "<output external_port_id='-1' internal_layer_id='6' purpose='execution_condition'/></port_map>"
      "<back_edges><edge from-layer='5' to-layer='1'/></back_edges><body><layers>" +
          parameter(0, "1") + parameter(1, "1") + layer(2, "Add", 2) + choice + always + layer(5, "Result", 1) +
          layer(6, "Result", 1) + "</layers><edges>" + edge(0, 2) + edge(1, 2, 1) + edge(0, 3) + edge(2, 3, 1) +
          edge(3, 5) + edge(4, 6) + "</edges></body>");
  return net(parameter(0, "3") + layer(1, "ReadValue", 0, "variable_id='v' variable_type='f32' variable_shape='1'") +
                 layer(2, "Const", 0, "element_type='i32' shape='1' offset='0' size='4'") + loop + always +
                 layer(5, "Result", 1) + layer(6, "Assign", 1, "variable_id='v'"),
             edge(2, 3) + edge(4, 3, 1) + edge(0, 3, 2) + edge(1, 3, 3) + edge(3, 5) + edge(1, 6));
}

TEST(IrReader, AnswersAnyDamageWithAnError) {
  const std::string sound = control_flow_net();
  const auto run = [](const std::string& xml) {
    const Graph graph = read_ir(xml, bytes({"\3\0\0\0\0\0\0\0", 8}));
    measure_ir(graph);
    const Executable executable(cpu::compile(graph, {}), find_kernel);
    Request request(executable, 1);
    alignas(8) const float data[6] = {1, 2, 4};
    request.set_input(0, {3}, data);
    request.infer();
    const Tensor& output = request.output(0);
    return Constant{output.type, output.shape, SharedBytes::copy_of(output.data, output.bytes())}.integers();
  };
  EXPECT_THAT(run(sound), ElementsAre(4, 6, 7));

  const char* const values[] = {"",
                                "0",
                                "1",
                                "2",
                                "3",
                                "5",
                                "-1",
                                "-2",
                                "2,0",
                                "?",
                                "...",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "i64",
                                "u4",
                                "string",
                                "dynamic",
                                "Result",
                                "Parameter",
                                "Const",
                                "Loop",
                                "TensorIterator",
                                "Assign",
                                "current_iteration"};
  std::mt19937 random(0);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string xml = sound;
    for (int edits = 1 + round % 3; edits > 0; --edits) {
      const size_t start = xml.find("='", random() % xml.rfind("='")) + 2;
      xml.replace(start, xml.find('\'', start) - start, values[random() % std::size(values)]);
    }
    try {
      run(xml);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(State, ChangesWithEachInferenceUntilItIsReset) {
  const std::string layers = parameter(0, "1") +
                             layer(1, "ReadValue", 0, "variable_id='v' variable_type='f32' variable_shape='1'") +
                             layer(2, "Add", 2) + layer(3, "Assign", 1, "variable_id='v'") + layer(4, "Result", 1);
  const Graph graph = read_ir(net(layers, edge(0, 2) + edge(1, 2, 1) + edge(2, 3) + edge(2, 4)), {});
  const Executable executable(cpu::compile(graph, {}), find_kernel);
  Request request(executable, 1);
  const float step = 2;
  request.set_input(0, {1}, &step);
  std::vector<double> sums;
  for (int i = 0; i < 4; ++i) {
    if (i == 3) request.reset_state();
    request.infer();
    sums.push_back(request.output(0).real());
  }
  EXPECT_THAT(sums, ElementsAre(2, 4, 6, 2));
}

class IrFiles : public testing::Test {
 protected:
  IrFiles() { fs::create_directories(folder_); }
  ~IrFiles() override { fs::remove_all(folder_); }

  static std::string contents(const std::string& path) {
    const SharedBytes file = map_file(path);
    return {reinterpret_cast<const char*>(file.data.get()), static_cast<size_t>(file.size)};
  }
  Graph round_trip(const Graph& graph) const {
    write_ir(graph, xml_);
    return read_ir(xml_);
  }
  static Graph graph_of(const std::vector<Constant>& constants) {
    Graph graph;
    for (const Constant& constant : constants) graph.add_result(graph.add_constant(constant));
    return graph;
  }
  static Constant ramp(int count, float last) {
    std::vector<float> values(count);
    values.back() = last;
    return Constant::of({count}, values);
  }

  fs::path folder_ = fs::path(testing::TempDir()) / text("模型 %d.d", getpid());
  std::string xml_ = folder_ / "a.b.xml";
  std::string bin_ = folder_ / "a.b.bin";
};

TEST_F(IrFiles, ExplainOtherKindsOfFile) {
  write_file(xml_, constant_net("element_type='u8' shape='1' offset='0' size='1'"));
  const auto refuses = [](const std::string& path, const std::string& cause) {
    EXPECT_THAT([&] { read_ir(path); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refuses(xml_, "cannot read '" + bin_);
  write_file(bin_, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
  refuses(xml_, "git lfs pull");
  write_file(bin_, "<1234");
  refuses(bin_, "give '" + xml_);
  write_file(folder_ / "m.onnx", "\x08\x07");
  refuses(folder_ / "m.onnx", "ovc ");
}

TEST_F(IrFiles, StoreEqualBytesOnceAndAligned) {
  const Graph graph = graph_of({Constant::scalar(ElementType::u8, 1), ramp(1000, 1), ramp(1000, 2), ramp(1000, 3),
                                ramp(1000, 2).reshaped({10, 100}), ramp(1000, 1)});
  const IrSize size = write_ir(graph, xml_);
  EXPECT_EQ(size.bin_bytes, 8 + 3 * 4000);
  EXPECT_EQ(size.xml_bytes, fs::file_size(xml_));
  EXPECT_EQ(size.xml_bytes, measure_ir(graph).xml_bytes);
  const Graph again = read_ir(xml_);
  std::vector<float> lasts;
  for (const Node* result : again.results) lasts.push_back(result->input(0).constant()->floats().back());
  EXPECT_THAT(lasts, ElementsAre(1, 1, 2, 3, 2, 1));
}

TEST_F(IrFiles, RepeatWhenWrittenOverTheirOwnMapping) {
  const Graph mapped = round_trip(graph_of({ramp(100'000, 1), ramp(100'000, 2)}));
  const std::string first = contents(xml_) + contents(bin_);
  write_ir(mapped, xml_);
  EXPECT_TRUE(contents(xml_) + contents(bin_) == first);
  EXPECT_EQ(mapped.results[1]->input(0).constant()->floats().back(), 2);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2);
}

TEST_F(IrFiles, SurviveAWriteThatFails) {
  write_ir(graph_of({ramp(10, 1)}), xml_);
  const std::string before = contents(xml_) + contents(bin_);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{10'000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write_ir(graph_of({ramp(100'000, 1)}), xml_), Error);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents(xml_) + contents(bin_), before);

  const std::string xml_before = contents(xml_);
  fs::remove(bin_);
  fs::create_directory(bin_);
  EXPECT_THROW(write_ir(graph_of({ramp(20, 1)}), xml_), Error);
  EXPECT_EQ(contents(xml_), xml_before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2);
}

TEST_F(IrFiles, StayAPairAtWhicheverStepAWriteIsStopped) {
  const Graph earlier = graph_of({ramp(10, 1)}), later = graph_of({ramp(20, 2)});
  const auto both = [&] { return contents(xml_) + contents(bin_); };
  write_ir(earlier, xml_);
  const std::string before = both();
  int steps = 0;
  allows_rename = [&] { return ++steps; };
  write_ir(later, xml_);
  allows_rename = nullptr;
  const std::string after = both();
  ASSERT_GT(steps, 1);

  constexpr int kFailure = 0;
  for (const int stop : {kFailure, SIGINT, SIGKILL}) {
    for (int step = 0; step < steps; ++step) {
      write_ir(earlier, xml_);
      if (fork() == 0) {
        std::signal(SIGINT, SIG_DFL);
        allows_rename = [&, count = 0]() mutable { return count++ != step || (stop != kFailure && raise(stop) == 0); };
        try {
          write_ir(later, xml_);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
        }
        _exit(0);
      }
      int status = 0;
      wait(&status);
      EXPECT_EQ(WTERMSIG(status), stop);
      EXPECT_TRUE(both() == before || (step > 0 && both() == after)) << "signal " << stop << " at step " << step;
      EXPECT_TRUE(stop == SIGKILL || std::distance(fs::directory_iterator(folder_), {}) == 2) << stop << " " << step;
    }
  }
}

TEST_F(IrFiles, KeepTextNumbersAndMetadata) {
  Graph graph = read_ir(
      relu_net(11, "<rt_info><labels value='a&amp;b&#10;\"c\"'/><config>{\"x\": 1 &lt; 2}</config></rt_info>"), {});
  Value& clamped = graph.add("Clamp", {&graph.parameters[0]->output()}, ClampAttributes{0.1, HUGE_VAL});
  clamped.producer->name = "<\"&\t>";
  graph.results[0]->set_input(0, clamped);
  const Graph again = round_trip(graph);
  const Node& clamp = *again.results[0]->input(0).producer;
  EXPECT_EQ(clamp.name, clamped.producer->name);
  EXPECT_EQ(clamp.attributes<ClampAttributes>().min, 0.1);
  EXPECT_EQ(clamp.attributes<ClampAttributes>().max, HUGE_VAL);
  EXPECT_EQ(again.metadata[0].children[0].attributes[0].second, "a&b\n\"c\"");
  EXPECT_EQ(again.metadata[0].children[1].attributes[0].second, "{\"x\": 1 < 2}");
  EXPECT_THAT(contents(xml_), Not(HasSubstr("<dim>")));
}

TEST_F(IrFiles, KeepOutputNamesWhenAnotherLayerFeedsTheResult) {
  for (const int version : {10, 11}) {
    Graph graph = read_ir(relu_net(version), {});
    const std::vector<std::string> names = output_names(graph);
    // The layer that had the names stays alive, before the new one.
    graph.results[0]->set_input(0, graph.add("Negative", {&graph.results[0]->input(0)}));
    const Graph again = round_trip(graph);
    EXPECT_EQ(again.ir_version, version);
    EXPECT_EQ(output_names(again), names);
    EXPECT_TRUE(again.results[0]->input(0).producer->input(0).names.empty());
  }
  Graph direct = read_ir(relu_net(), {});
  direct.results[0]->set_input(0, direct.parameters[0]->output());
  const Graph again = round_trip(direct);
  EXPECT_THAT(output_names(again), ElementsAre("a,b", "y"));
  EXPECT_THAT(again.parameters[0]->output().names, ElementsAre("x"));
}

TEST(IrWriter, EstimatesWhatALayerAdds) {
  Graph graph = read_ir(relu_net(), {});
  graph.lists_dims = true;
  const int64_t before = measure_ir(graph).xml_bytes;
  Value& sum = graph.add("Add", {&graph.results[0]->input(0), &graph.parameters[0]->output()});
  graph.results[0]->set_input(0, sum);
  EXPECT_NEAR(estimate_xml_bytes(*sum.producer), measure_ir(graph).xml_bytes - before, 16);
}

}  // namespace
}  // namespace ovtrim
