#include "libcore/ops/strided.h"

#include <cstdlib>
#include <cstring>

namespace ovtrim {
namespace {

constexpr int kMaxOperands = StridedRow::kMaxOperands;
// A shorter row costs more to start than to run.
constexpr int64_t kShortRow = 8;
// Rows that skip through memory are cut to this length, so that the next row finds their cache lines.
constexpr int64_t kScatteredRow = 128;
// An axis this long divides evenly enough among threads.
constexpr int64_t kLongAxis = 16;

struct Loop {
  int64_t size = 1;
  int64_t strides[kMaxOperands] = {};
};

// The last loop is the row.
struct LoopNest {
  int depth = 0;
  int operand_count = 0;
  std::byte* data[kMaxOperands] = {};
  Loop loops[kMaxRank];

  void add(const Loop& loop) {
    bool continues = depth > 0;
    for (int k = 0; k < operand_count && continues; ++k) {
      continues = loops[depth - 1].strides[k] == loop.strides[k] * loop.size;
    }
    const int64_t outer_size = continues ? loops[--depth].size : 1;
    loops[depth] = loop;
    loops[depth++].size *= outer_size;
  }

  void advance(std::byte** pointers, int loop, int64_t steps) const {
    for (int k = 0; k < operand_count; ++k) pointers[k] += loops[loop].strides[k] * steps;
  }

  void run(int64_t longest_row, RowFunction body) const {
    const int last = depth - 1;
    for (int64_t done = 0; done < loops[last].size; done += longest_row) {
      StridedRow row{std::min(longest_row, loops[last].size - done), {}, {}};
      std::memcpy(row.data, data, sizeof(data));
      std::memcpy(row.strides, loops[last].strides, sizeof(row.strides));
      advance(row.data, last, done);
      int64_t position[kMaxRank] = {};
      for (int loop = last; loop >= 0;) {
        body(row);
        for (loop = last - 1; loop >= 0 && ++position[loop] == loops[loop].size; --loop) {
          advance(row.data, loop, 1 - loops[loop].size);
          position[loop] = 0;
        }
        if (loop >= 0) advance(row.data, loop, 1);
      }
    }
  }

  // Negative if every loop comes back to the same output.
  int loop_to_share() const {
    int best = -1;
    for (int loop = 0; loop < depth; ++loop) {
      const bool is_better = best < 0 || (loops[best].size < kLongAxis && loops[loop].size > loops[best].size);
      if (loops[loop].strides[0] != 0 && is_better) best = loop;
    }
    return best;
  }
};

template <class T>
void copy_lane(const StridedRow& row) {
  const Lane<T> target = row.lane<T>(0);
  const Lane<T> source = row.lane<T>(1);
  for (int64_t i = 0, count = row.count; i < count; ++i) std::memcpy(&target[i], &source[i], sizeof(T));
}

}  // namespace

void for_each_row(const KernelContext& context, std::span<const StridedView> operands, RowFunction body) {
  LoopNest nest;
  int rank = 0;
  for (const StridedView& operand : operands) {
    nest.data[nest.operand_count++] = operand.data;
    rank = std::max(rank, operand.shape.size());
  }
  int64_t total = 1;
  for (int from_end = rank; from_end > 0; --from_end) {
    Loop loop;
    for (int k = 0; k < nest.operand_count; ++k) {
      const int axis = operands[k].shape.size() - from_end;
      if (axis < 0 || operands[k].shape[axis] == 1) continue;
      loop.size = operands[k].shape[axis];
      loop.strides[k] = operands[k].strides[axis];
    }
    if (loop.size == 0) return;
    if (loop.size > 1) nest.add(loop);
    total *= loop.size;
  }
  nest.depth = std::max(nest.depth, 1);

  Loop* row = &nest.loops[nest.depth - 1];
  if (nest.depth > 1 && row->size < kShortRow && row[-1].size > row->size) std::swap(row[-1], *row);
  int64_t longest_row = total;
  for (int k = 0; k < nest.operand_count && nest.depth > 1; ++k) {
    if (std::abs(row->strides[k]) > operands[k].element_bytes) longest_row = kScatteredRow;
  }

  const int shared = nest.loop_to_share();
  if (shared < 0) return nest.run(longest_row, body);
  const int64_t size = nest.loops[shared].size;
  context.parallel_ranges(size, total / size, [&](int64_t begin, int64_t end) {
    LoopNest part = nest;
    part.advance(part.data, shared, begin);
    part.loops[shared].size = end - begin;
    part.run(longest_row, body);
  });
}

void copy_view(const KernelContext& context, const StridedView& target, const StridedView& source) {
  const StridedView operands[] = {target, source};
  for_each_row(context, operands, [width = target.element_bytes](const StridedRow& row) {
    if (row.strides[0] == width && row.strides[1] == width) {
      return copy_bytes(row.data[0], row.data[1], row.count * width);
    }
    switch (width) {
      case 1: return copy_lane<uint8_t>(row);
      case 2: return copy_lane<uint16_t>(row);
      case 4: return copy_lane<uint32_t>(row);
      default: return copy_lane<uint64_t>(row);
    }
  });
}

void copy_input(const KernelContext& context) {
  const Tensor& input = context.input(0);
  const Tensor& output = context.output(0);
  copy_bytes(output.raw(), input.raw(), std::min(input.bytes(), output.bytes()));
}

void copy_bytes(std::byte* target, const std::byte* source, int64_t bytes) {
  if (bytes == 4) {
    std::memcpy(target, source, 4);
  } else if (bytes > 0) {
    std::memcpy(target, source, bytes);
  }
}

void fill_with_zeros(const Tensor& tensor) {
  if (const int64_t bytes = tensor.bytes()) std::memset(tensor.data, 0, bytes);
}

}  // namespace ovtrim
