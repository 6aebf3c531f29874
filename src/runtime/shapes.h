#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace netlift::runtime {

using Sizes = std::vector<std::int64_t>;

/// The real shape of every value in a segment, for one set of inputs.
///
/// It also holds the elements of the segment's *shape values*: the small tensors that are computed
/// from shapes, or that a shape is computed from, such as the target of a Reshape.
class Shapes {
 public:
  bool has(Value value) const { return entries_[value.index] != nullptr; }
  const Sizes& operator[](Value value) const { return entries_[value.index]->sizes; }
  /// The number of elements.
  std::int64_t size(Value value) const { return entries_[value.index]->size; }
  std::int64_t bytes(Value value) const;
  /// Its constant is set for a shape value.
  const Fact& fact(Value value) const { return entries_[value.index]->fact; }

  /// True if the value did not change when these shapes were solved from `earlier`.
  bool is_kept_from(const Shapes& earlier, Value value) const {
    return entries_[value.index] == earlier.entries_[value.index];
  }

 private:
  friend class ShapeSolver;
  struct Entry {
    explicit Entry(Fact known);

    Fact fact;
    Sizes sizes;
    std::int64_t size;
  };

  std::vector<std::shared_ptr<const Entry>> entries_;
};

/// Finds the shapes in a segment from its inputs, by the operators' own shape rules, so that all
/// their checks are made on the real sizes.
///
/// It starts from the shapes of an earlier run and revisits only the nodes whose inputs changed.
/// When a decoder's cache grows by one token, that leaves little but its attention.
class ShapeSolver {
 public:
  explicit ShapeSolver(const Graph& graph);

  /// True for a shape value. The solver computes it, so no step does.
  bool computes(Value value) const { return is_shape_value_[value.index]; }

  /// The shapes that are the same for all inputs. The others are absent.
  const Shapes& fixed_shapes() const { return fixed_; }

  /// True if `shapes` are those for these inputs.
  bool fits(const Shapes& shapes, std::span<const Tensor> inputs) const;

  /// `earlier` with the entries of these inputs. Fails if one has a shape that the graph rules out.
  Shapes of_inputs(std::span<const Tensor> inputs, const Shapes& earlier) const;

  /// `earlier` is a result of this function, or `fixed_shapes()`. Fails if the inputs do not suit a
  /// node. Returns nothing if a shape stays unknown, or is not what the graph expected.
  std::optional<Shapes> solve(std::span<const Tensor> inputs, const Shapes& earlier) const;

 private:
  void find_shape_values();
  bool fits(const Shapes& shapes, Value input, const Tensor& given) const;
  bool solve_node(const Node& node, Shapes& shapes, std::vector<const Fact*>& facts) const;

  const Graph& graph_;
  std::vector<bool> is_shape_value_;
  Shapes fixed_;
  // The nodes that read or make something which is not the same for all inputs.
  std::vector<const Node*> varying_nodes_;
};

/// True if the value has so few elements that it could be a list of sizes.
bool is_small(const Graph& graph, Value value);

/// True if the node may be computed along with the shapes, once its inputs are known.
bool can_run_early(const Node& node);

}  // namespace netlift::runtime
