#include <bit>
#include <cmath>
#include <limits>

#include "backends/cpu/steps/lowering.h"
#include "ops/top_k_order.h"
#include "tensor/extents.h"

namespace netlift::cpu {
namespace {

// An integer that is ordered as TopK orders the element. NaN is the largest, and -0 equals 0.
std::int64_t sort_key(std::int64_t element) { return element; }
std::int64_t sort_key(std::int32_t element) { return element; }
std::int64_t sort_key(float element) {
  const auto size = std::bit_cast<std::int32_t>(std::abs(element));
  const std::int32_t key = element < 0 ? -size : size;
  return std::isnan(element) ? std::numeric_limits<std::int32_t>::max() : key;
}

// The lanes are divided into `parts`, each with working memory for one lane's keys and their order.
struct SelectBest {
  bool is_argmax() const { return count == 1 && op.ties == ops::TopK::Ties::first; }
  std::int64_t part_integers() const { return is_argmax() ? 0 : 2 * shape.length; }

  void run(const Buffers& buffers) const {
    buffers.pool.share_parts(parts, [&](std::int64_t part) {
      const kernels::Range lanes = kernels::Range{0, shape.lanes()}.part(part, parts);
      auto* memory = reinterpret_cast<std::int64_t*>(buffers.scratch) + part * part_integers();
      switch (dtype) {
        case DType::float32: return select<float>(buffers, lanes, memory);
        case DType::int32: return select<std::int32_t>(buffers, lanes, memory);
        default: return select<std::int64_t>(buffers, lanes, memory);
      }
    });
  }

  template <class T>
  void select(const Buffers& buffers, kernels::Range lanes, std::int64_t* memory) const {
    T* const values = buffers.of<T>(step.outputs()[0]);
    auto* const indices = buffers.of<std::int64_t>(step.outputs()[1]);
    const AxisSplit results{shape.outer, count, shape.inner};
    // Inverting a key's bits reverses the order, so the best key is always the largest.
    const std::int64_t flip = op.largest ? 0 : -1;
    for (std::int64_t lane = lanes.begin; lane < lanes.end; ++lane) {
      const T* const line = buffers.of<T>(step.input()) + shape.at(lane, 0);
      const auto key_at = [&](std::int64_t index) {
        return sort_key(line[index * shape.inner]) ^ flip;
      };
      std::int64_t first_best = 0;
      const std::int64_t* best = &first_best;
      if (is_argmax()) {
        first_best = index_of_largest(key_at);
      } else {
        for (std::int64_t index = 0; index < shape.length; ++index) memory[index] = key_at(index);
        best = order_by_keys(memory);
      }
      const std::int64_t first = results.at(lane, 0);
      for (std::int64_t place = 0; place < count; ++place) {
        indices[first + place * shape.inner] = best[place];
        values[first + place * shape.inner] = line[best[place] * shape.inner];
      }
    }
  }

  template <class KeyAt>
  std::int64_t index_of_largest(KeyAt key_at) const {
    std::int64_t best = 0;
    std::int64_t largest = key_at(0);
    for (std::int64_t index = 1; index < shape.length; ++index) {
      if (const std::int64_t key = key_at(index); key > largest) {
        largest = key;
        best = index;
      }
    }
    return best;
  }

  // Writes the order after the keys, and returns it.
  const std::int64_t* order_by_keys(std::int64_t* keys) const {
    const std::span order(keys + shape.length, shape.length);
    const bool is_stable = op.ties == ops::TopK::Ties::first;
    ops::order_best(order, count, op.ties, [=](std::int64_t i, std::int64_t j) {
      return keys[i] > keys[j] || (is_stable && keys[i] == keys[j] && i < j);
    });
    return order.data();
  }

  const Step& step;
  ops::TopK op;
  DType dtype;
  AxisSplit shape;
  std::int64_t count;
  std::int64_t parts;
};

std::optional<Launch> launch_top_k(const Step& step, const Shapes& shapes,
                                   const kernels::Target& target) {
  const auto& op = *step.node().op.as<ops::TopK>();
  const Sizes& sizes = shapes[step.input()];
  const int axis = resolve_axis(op.axis, static_cast<int>(sizes.size()));
  const AxisSplit shape = split_at(sizes, axis);
  const SelectBest work{step,
                        op,
                        shapes.fact(step.input()).dtype,
                        shape,
                        shapes[step.output()][axis],
                        parts_to_share(shape.lanes(), 2 * shape.length, target)};
  Launch launch(work);
  launch.scratch_floats = Scratch::floats_for<std::int64_t>(work.parts * work.part_integers());
  launch.sizes = {
      {Extent::rows, shape.lanes()}, {Extent::length, shape.length}, {Extent::last, work.count}};
  return launch;
}

}  // namespace

std::optional<Step> lower_top_k(const Lowering& lowering, const Node& node) {
  const DType dtype = lowering.graph().dtype(node.outputs[0]);
  if (node.op.as<ops::TopK>() == nullptr ||
      (dtype != DType::float32 && dtype != DType::int32 && dtype != DType::int64)) {
    return std::nullopt;
  }
  return Step(Kernel::top_k, node, launch_top_k);
}

}  // namespace netlift::cpu
