#include "libcore/ir/reader.h"

#include "libcore/base/file.h"
#include "libcore/ir/graph_builder.h"
#include "libcore/ir/limits.h"
#include "libcore/ir/xml_values.h"

namespace ovtrim {
namespace {

std::string describe_unsupported(const std::string& model, const std::vector<UnsupportedLayer>& layers) {
  std::map<std::string, std::string> names_by_op;
  bool has_standard_op = false;
  for (const UnsupportedLayer& layer : layers) {
    std::string& names = names_by_op[text("%s (%s)", layer.type.c_str(), layer.opset.c_str())];
    names += text("%s'%s'", names.empty() ? "" : ", ", layer.name.c_str());
    has_standard_op |= layer.opset.starts_with("opset");
  }
  std::string message = text("%s: this runtime does not support %zu of its layers:\n", model.c_str(), layers.size());
  for (const auto& [op, names] : names_by_op) message += text("  %s: %s\n", op.c_str(), names.c_str());
  message += text("Convert the model again with the standard ops of opset1 to opset%d.", OpName::kNewestOpset);
  if (has_standard_op) message += " If this runtime is a trimmed one, trim again with this model included.";
  return message;
}

std::string_view extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot != std::string_view::npos && path[dot] == '.' ? path.substr(dot) : "";
}

// In any encoding, '<' is the first character that is no byte order mark, padding or space.
bool looks_like_xml(std::string_view contents) {
  using namespace std::string_view_literals;
  const size_t first = contents.find_first_not_of("\xEF\xBB\xBF\xFE\xFF\0 \t\r\n"sv);
  return first != std::string_view::npos && contents[first] == '<';
}

void refuse_other_formats(std::string_view contents, const std::string& path) {
  const std::string_view extension = extension_of(path);
  const std::string stem = path.substr(0, path.size() - extension.size());
  OVTRIM_CHECK(!ir::equal_in_any_case(extension, ".bin"),
               "'%s' is no xml: a bin holds only weights, so give '%s.xml' as the model", path.c_str(), stem.c_str());
  if (looks_like_xml(contents)) return;
  for (const char* foreign : {".onnx", ".pb", ".tflite", ".pdmodel", ".pt2"}) {
    OVTRIM_CHECK(!ir::equal_in_any_case(extension, foreign),
                 "'%s' is no OpenVINO IR: convert it first, with `pip install openvino` and `ovc %s`", path.c_str(),
                 path.c_str());
  }
}

void parse_xml(std::string_view xml, pugi::xml_document& document) {
  OVTRIM_CHECK(!xml.empty(), "it is empty");
  OVTRIM_CHECK(looks_like_xml(xml), "it is no xml, and so no OpenVINO IR; `ovc` converts models of other formats");
  OVTRIM_CHECK(std::ssize(xml) <= ir::kMaxXmlBytes, "the xml is larger than %ld MiB, which is the limit",
               ir::kMaxXmlBytes >> 20);
  // Embedding saves a node for the text of each <dim>.
  const pugi::xml_parse_result parsed =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_embed_pcdata);
  if (parsed) return;
  // The offset counts UTF-8 bytes, whatever the file's encoding.
  const auto line = std::ranges::count(xml.substr(0, parsed.offset), '\n') + 1;
  fail("the xml is truncated or damaged%s: %s",
       parsed.encoding == pugi::encoding_utf8 ? text(" at line %td", line).c_str() : "", parsed.description());
}

int ir_version_of(pugi::xml_node net) {
  OVTRIM_CHECK(ir::equal_in_any_case(net.name(), "net"), "its root is <%s>, but that of OpenVINO IR is <net>",
               net.name());
  const int64_t version = ir::integer_of(net, "version");
  OVTRIM_CHECK(version == 10 || version == 11,
               "it has IR version %ld, but only versions 10 and 11 can be read: convert the original model again, with "
               "OpenVINO's `ovc`",
               version);
  return static_cast<int>(version);
}

// `file`, which may hold `xml`, is let go as soon as that is parsed.
Graph read_model(const std::string& model, std::string_view xml, SharedBytes file, ir::Weights weights) {
  std::vector<UnsupportedLayer> unsupported;
  try {
    pugi::xml_document document;
    parse_xml(xml, document);
    file = {};
    const int version = ir_version_of(document.document_element());
    const ir::Topology net = ir::read_topology(document.document_element(), unsupported);
    if (unsupported.empty()) return ir::build_graph(net, version, weights);
  } catch (const Error& error) {
    fail("%s: %s", model.c_str(), error.what());
  }
  throw UnsupportedLayers(model, std::move(unsupported));
}

}  // namespace

UnsupportedLayers::UnsupportedLayers(const std::string& model, std::vector<UnsupportedLayer> found)
    : Error(describe_unsupported(model, found)), layers(std::move(found)) {}

std::string weights_path_of(const std::string& xml_path) {
  return xml_path.substr(0, xml_path.size() - extension_of(xml_path).size()) + ".bin";
}

Graph read_ir(const std::string& xml_path) {
  SharedBytes file = map_file(xml_path);
  const std::string_view xml(reinterpret_cast<const char*>(file.data.get()), file.size);
  ir::refuse_lfs_pointer(file, xml_path);
  refuse_other_formats(xml, xml_path);
  return read_model("'" + xml_path + "'", xml, std::move(file), ir::Weights(weights_path_of(xml_path)));
}

Graph read_ir(std::string_view xml, SharedBytes weights) {
  return read_model("the model in memory", xml, {}, ir::Weights(std::move(weights)));
}

}  // namespace ovtrim
