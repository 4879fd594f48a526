// Attributes of the ops that make, move or select elements, as far as passes and plugins read them. A
// default-constructed struct suits an op's newest version. Transpose, Unsqueeze, Slice, VariadicSplit and Tile have
// none.
#pragma once

#include "libcore/base/element_type.h"
#include "libcore/base/shape.h"

namespace ovtrim {

// ShapeOf, NonZero and the other ops that choose between i32 and i64 for their result.
struct ShapeOfAttributes {
  ElementType output_type = ElementType::i64;
};

struct ReshapeAttributes {
  // A 0 in the pattern copies the input's dimension.
  bool special_zero = false;
};

struct SqueezeAttributes {
  // Since version 15: a listed dimension that is dynamic may turn out not to be 1, so the rank is unknown.
  bool allow_axis_skip = false;
};

struct ConcatAttributes {
  int64_t axis = 0;
};

struct SplitAttributes {
  int64_t num_splits = 0;
};

struct GatherAttributes {
  int64_t batch_dims = 0;
};

struct GatherElementsAttributes {
  int64_t axis = 0;
};

// Bit i of each mask belongs to item i of begin, end and stride.
struct StridedSliceAttributes {
  uint32_t begin_mask = 0;
  uint32_t end_mask = 0;
  uint32_t new_axis_mask = 0;
  uint32_t shrink_axis_mask = 0;
  uint32_t ellipsis_mask = 0;
};

// `explicit_axes` takes a third input that maps the data's axes to the output's.
enum class BroadcastMode : uint8_t { numpy, explicit_axes, pdpd, bidirectional };

struct BroadcastAttributes {
  BroadcastMode mode = BroadcastMode::numpy;
  // For pdpd; -1 aligns the last axes.
  int8_t axis = -1;
};

// DepthToSpace and SpaceToDepth.
struct DepthAttributes {
  enum class Mode : int64_t { blocks_first, depth_first };
  int64_t block_size = 1;
  Mode mode = Mode::blocks_first;
};

enum class PadMode : uint8_t { constant, edge, reflect, symmetric };

struct PadAttributes {
  PadMode mode = PadMode::constant;
};

enum class TopKMode : uint8_t { max, min };
enum class TopKSort : uint8_t { none, index, value };

struct TopKAttributes {
  int32_t axis = 0;
  TopKMode mode = TopKMode::max;
  TopKSort sort = TopKSort::none;
  ElementType index_element_type = ElementType::i32;
  bool stable = false;
};

// Range and Eye. Range-1 leaves it dynamic, and takes the type of its inputs.
struct OutputTypeAttributes {
  ElementType output_type = ElementType::dynamic;
};

struct BucketizeAttributes {
  ElementType output_type = ElementType::i64;
  bool with_right_bound = true;
};

struct UniqueAttributes {
  bool sorted = true;
  ElementType index_element_type = ElementType::i64;
  ElementType count_element_type = ElementType::i64;
};

// RandomUniform and Multinomial, whose `convert_type` is output_type here.
struct RandomAttributes {
  enum class Alignment : uint8_t { tensorflow, pytorch };

  uint64_t global_seed = 0;
  uint64_t op_seed = 0;
  ElementType output_type = ElementType::dynamic;
  Alignment alignment = Alignment::tensorflow;
  bool with_replacement = false;
  bool log_probs = false;
  int32_t unused = 0;  // in place of padding, so that equal attributes are equal bytes
};

}  // namespace ovtrim
