// A model's inputs, as options name and describe them.
#pragma once

#include "libcore/graph/graph.h"

namespace ovtrim::passes {

// By a name of its tensor or of its layer. Fails, listing the inputs, if there is none.
Node& find_input(const Graph& graph, const std::string& name);
// "image [1,3,224,224], mask [1,?]", for messages.
std::string list_inputs(const Graph& graph);

// A letter for each axis, '?' where its meaning has none, as in "NCHW"; empty if the model states no layout.
std::string layout_of(const Value& port);
void set_layout(Value& port, std::string_view layout);

}  // namespace ovtrim::passes
