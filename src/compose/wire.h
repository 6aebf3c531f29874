#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph.h"
#include "ops/compare.h"
#include "ops/pad.h"
#include "ops/reduce.h"
#include "ops/slice.h"
#include "tensor/elementwise.h"

// Readers and rewrites write `relu(matmul(x, kernel) + bias)`, and the nodes are added.

namespace netlift {

/// A tensor in a graph that is being built: a value together with its graph. A default-constructed
/// Wire is no value, and stands for an optional input that is absent.
class Wire {
 public:
  Wire() = default;
  Wire(Graph& graph, Value value) : graph_(&graph), value_(value) {}

  explicit operator bool() const { return bool(value_); }
  Graph& graph() const { return *graph_; }
  Value value() const { return value_; }
  const Fact& fact() const { return graph_->fact(value_); }
  DType dtype() const { return fact().dtype; }
  const Shape& shape() const { return fact().shape; }
  int rank() const { return shape().rank(); }

  /// A constant in the same graph.
  Wire constant(const Constant& constant) const {
    return {*graph_, graph_->add_constant(constant)};
  }
  /// A scalar of this value's dtype. Fails if an integer dtype cannot hold the number.
  Wire scalar(double number) const;
  /// A constant list of int64.
  Wire integers(const std::vector<std::int64_t>& values) const;

 private:
  Graph* graph_ = nullptr;
  Value value_;
};

using Axes = std::vector<std::int64_t>;

/// Adds a node, whose first input must be present, and returns its outputs or its first output.
std::vector<Wire> emit_all(Op op, const std::vector<Wire>& inputs);
Wire emit(Op op, const std::vector<Wire>& inputs);

// Arithmetic. Operands broadcast and must have one dtype; a number takes the other's.

Wire unary(UnaryFunction function, Wire x);
Wire binary(BinaryFunction function, Wire a, Wire b);
Wire activate(const Activation& activation, Wire x);
Wire compare(ops::Compare::Relation relation, Wire a, Wire b);
Wire select(Wire condition, Wire a, Wire b);
/// Adds nothing if x has that dtype.
Wire cast(Wire x, DType dtype);
Wire reduce(ops::Reduce::Kind kind, Wire x, Axes axes, bool keeps_axes = false);
/// NumPy's matmul: a vector is taken as one row on the left and one column on the right.
Wire matmul(Wire a, Wire b);

inline Wire operator-(Wire x) { return unary(UnaryFunction::negate, x); }
inline Wire operator+(Wire a, Wire b) { return binary(BinaryFunction::add, a, b); }
inline Wire operator-(Wire a, Wire b) { return binary(BinaryFunction::subtract, a, b); }
inline Wire operator*(Wire a, Wire b) { return binary(BinaryFunction::multiply, a, b); }
inline Wire operator/(Wire a, Wire b) { return binary(BinaryFunction::divide, a, b); }
inline Wire operator+(Wire a, double b) { return a + a.scalar(b); }
inline Wire operator-(Wire a, double b) { return a - a.scalar(b); }
inline Wire operator*(Wire a, double b) { return a * a.scalar(b); }
inline Wire operator/(Wire a, double b) { return a / a.scalar(b); }
inline Wire operator+(double a, Wire b) { return b + a; }
inline Wire operator-(double a, Wire b) { return b.scalar(a) - b; }
inline Wire operator*(double a, Wire b) { return b * a; }
inline Wire operator/(double a, Wire b) { return b.scalar(a) / b; }

// Sizes that may be free, which means not known until the model is given its inputs.

/// A number, or an integer tensor that the graph computes: one size or a list of several.
using Size = std::variant<std::int64_t, Wire>;

/// x's sizes from axis `begin` up to `end`, as an int64 list. A constant where they are fixed.
Wire sizes_of(Wire x, int begin, int end);
/// One of x's sizes, as an int64 list of one.
Wire size_of(Wire x, std::int64_t axis);
/// The sizes joined into one int64 list, in the graph of `like`.
Wire size_list(Wire like, const std::vector<Size>& sizes);

// Rearranging. A negative axis counts from the back.

/// One size may be -1.
Wire reshape(Wire x, const std::vector<Size>& sizes);
/// Makes one axis of those from `begin` up to `end`.
Wire merge_axes(Wire x, int begin, int end);
Wire squeeze(Wire x, Axes axes);
Wire unsqueeze(Wire x, Axes axes);
/// Adds nothing if the order is the identity.
Wire transpose(Wire x, Axes order);
/// Moves one axis, and keeps the order of the others.
Wire move_axis(Wire x, std::int64_t from, std::int64_t to);
/// x[begin:end:step] along one axis.
Wire slice(Wire x, std::int64_t axis, const Size& begin, const Size& end = ops::Slice::past_last,
           std::int64_t step = 1);
/// x[index] along one axis, which is dropped.
Wire pick(Wire x, std::int64_t axis, std::int64_t index);
Wire reverse(Wire x, std::int64_t axis);
Wire concat(const std::vector<Wire>& parts, std::int64_t axis);
Wire stack(const std::vector<Wire>& parts, std::int64_t axis);
/// `before` and `after` have one entry for each axis.
Wire pad(Wire x, const Axes& before, const Axes& after,
         ops::Pad::Mode mode = ops::Pad::Mode::constant, Wire fill = {});
/// x broadcast against a tensor of these sizes.
Wire expand(Wire x, const std::vector<Size>& sizes);

/// The axes from `begin` up to `end`.
Axes axis_range(int begin, int end);

}  // namespace netlift
