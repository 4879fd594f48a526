// The reader's first step: which layers a file has, how they connect, and which ops they are.
#pragma once

#include <pugixml.hpp>
#include <unordered_map>

#include "libcore/ir/reader.h"

namespace ovtrim::ir {

struct Topology;

struct Layer {
  struct Source {
    int layer = -1;
    int output = 0;
  };

  pugi::xml_node element;
  const OpType* op = nullptr;
  int version = 0;
  std::vector<Source> inputs;
  std::vector<Topology> bodies;

  std::string describe() const;
};

// A <net>, or a body.
struct Topology {
  pugi::xml_node element;
  std::vector<Layer> layers;                    // in document order, as are the next three
  std::vector<int> parameters, results, sinks;  // these and `order` index `layers`
  std::vector<int> order;                       // the live layers, each after its producers
  std::unordered_map<int64_t, int> layer_by_id;

  // The layer whose id is in an attribute of `reference`. Fails if there is none.
  int layer_named_by(pugi::xml_node reference, const char* attribute) const;
};

// Fails on a malformed structure. Live layers that have no op in this build are added to `unsupported`.
Topology read_topology(pugi::xml_node net, std::vector<UnsupportedLayer>& unsupported);

}  // namespace ovtrim::ir
