// The reader's second step: from layers to inferred nodes.
#pragma once

#include "libcore/ir/topology.h"
#include "libcore/ir/weights.h"

namespace ovtrim::ir {

// Every live layer of `net` must have its op.
Graph build_graph(const Topology& net, int ir_version, Weights& weights);

// Ties a body's Parameters and Results to the ports of its layer.
void read_port_map(pugi::xml_node port_map, const Topology& topology, Body& body);

// Subtracts the mean that a <pre-process> section gives.
void apply_pre_process(pugi::xml_node section, Weights& weights, Graph& graph);

}  // namespace ovtrim::ir
