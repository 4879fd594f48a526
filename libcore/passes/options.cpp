#include "libcore/passes/options.h"

namespace ovtrim {

std::vector<InputShape> parse_input_shapes(std::string_view spelling) {
  if (spelling.find('[') == std::string_view::npos) return {{"", parse_partial_shape(spelling)}};
  std::vector<InputShape> shapes;
  for (std::string_view rest = spelling; !rest.empty();) {
    // A name may hold brackets of its own, so a shape ends only at a bracket before a comma or the end.
    size_t close = rest.find("],");
    if (close == std::string_view::npos) close = rest.find_last_not_of(' ');
    const size_t open = rest.rfind('[', close);
    OVTRIM_CHECK(open != std::string_view::npos && rest[close] == ']',
                 "'%s' is no list of shapes: write [1,3,224,224] or ids[1,?],mask[1,?]", std::string(spelling).c_str());
    shapes.push_back({std::string(rest.substr(0, open)), parse_partial_shape(rest.substr(open, close + 1 - open))});
    rest.remove_prefix(std::min(rest.find_first_not_of(", ", close + 1), rest.size()));
  }
  return shapes;
}

}  // namespace ovtrim
