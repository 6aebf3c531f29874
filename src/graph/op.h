#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "base/fail.h"
#include "graph/fact.h"

namespace netlift {

class Graph;

/// A graph inside an operator, such as a loop's body.
using Subgraph = std::shared_ptr<const Graph>;

/// A node's input tensors. An absent optional input converts to false, or lies past the end.
using Inputs = std::span<const Tensor>;

/// A node's output tensors, which arrive allocated but uninitialised. An output whose shape depends
/// on data arrives as a null Tensor, and the operator assigns it.
using Outputs = std::span<Tensor>;

/// Properties that let inference and rewrites handle an operator without knowing which one it is.
struct Traits {
  static constexpr int all = -1;

  /// If not 0, the operator only rearranges elements, as Transpose and Gather do. The elements come
  /// from this many leading inputs (or `all`), and the remaining inputs are indices or sizes.
  int moved_inputs = 0;
  /// Each output element depends only on the broadcast inputs' elements at the same position.
  bool elementwise = false;
  /// The output is the first input's memory under another shape.
  bool reshapes = false;
  /// The shape rule is called even if an input's rank is unknown.
  bool takes_unranked = false;
  /// An input may be a list of tensors.
  bool takes_lists = false;
  /// The operator may be constant-folded when all its inputs are constants.
  bool folds = true;
  /// The inputs whose elements the shape rule reads, such as the sizes that a Reshape is given. Bit
  /// i stands for input i.
  unsigned shape_inputs = 0;
  /// An output's shape is known only after the operator has run, as that of NonZero is.
  bool shapes_depend_on_data = false;

  constexpr bool is_shape_input(int index) const {
    return index < 32 && (shape_inputs >> index & 1U) != 0;
  }
};

/// A value for Traits::shape_inputs.
constexpr unsigned inputs_at(std::same_as<int> auto... indices) { return ((1U << indices) | ...); }

/// An operator is a plain struct of attributes with a name, a type rule, a shape rule and
/// reference code. docs/adding-an-operator.md describes the optional members.
template <class T>
concept Operator = requires(const T op, Facts facts) {
  { T::name } -> std::convertible_to<std::string_view>;
  { op.dtypes(facts) } -> std::same_as<std::vector<DType>>;
  { op.shapes(facts) } -> std::same_as<std::vector<Shape>>;
};

/// Holds an operator of any type, behind one interface. It is immutable, and copies share it.
class Op {
 public:
  template <Operator T>
  Op(T attributes) : self_(std::make_shared<const Holder<T>>(std::move(attributes))) {}

  /// The attributes, or null if this is another operator.
  template <Operator T>
  const T* as() const {
    const Interface& self = *self_;
    return typeid(self) == typeid(Holder<T>) ? &static_cast<const Holder<T>&>(self).op : nullptr;
  }

  std::string_view name() const { return self_->name(); }
  Traits traits() const { return self_->traits(); }
  std::vector<DType> dtypes(Facts inputs) const { return self_->dtypes(inputs); }
  std::vector<Shape> shapes(Facts inputs) const { return self_->shapes(inputs); }
  /// The multiply-adds of the operator's matrix products, given its first output's shape.
  Dim macs(Facts inputs, const Shape& output) const { return self_->macs(inputs, output); }
  /// Computes a small integer output symbolically, in terms of free sizes; see Fact::elements.
  std::optional<std::vector<Dim>> trace(Facts inputs) const { return self_->trace(inputs); }
  std::vector<Subgraph> subgraphs() const { return self_->subgraphs(); }
  /// The reference code: plain, slow, and the oracle for the fast kernels.
  /// The inputs must have passed the type and shape rules.
  void run(Inputs inputs, Outputs outputs) const { self_->run(inputs, outputs); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::string_view name() const = 0;
    virtual Traits traits() const = 0;
    virtual std::vector<DType> dtypes(Facts) const = 0;
    virtual std::vector<Shape> shapes(Facts) const = 0;
    virtual Dim macs(Facts, const Shape&) const = 0;
    virtual std::optional<std::vector<Dim>> trace(Facts) const = 0;
    virtual std::vector<Subgraph> subgraphs() const = 0;
    virtual void run(Inputs, Outputs) const = 0;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T attributes) : op(std::move(attributes)) {}
    std::string_view name() const override { return T::name; }
    Traits traits() const override {
      if constexpr (requires { T::traits; }) return T::traits;
      return {};
    }
    std::vector<DType> dtypes(Facts inputs) const override { return op.dtypes(inputs); }
    std::vector<Shape> shapes(Facts inputs) const override { return op.shapes(inputs); }
    Dim macs(Facts inputs, const Shape& output) const override {
      if constexpr (requires { op.macs(inputs, output); }) return op.macs(inputs, output);
      return 0;
    }
    std::optional<std::vector<Dim>> trace(Facts inputs) const override {
      if constexpr (requires { op.trace(inputs); }) return op.trace(inputs);
      return std::nullopt;
    }
    std::vector<Subgraph> subgraphs() const override {
      if constexpr (requires { op.subgraphs(); }) return op.subgraphs();
      return {};
    }
    void run(Inputs inputs, Outputs outputs) const override {
      if constexpr (requires { op.subgraphs(); }) {
        fail(ErrorKind::internal, T::name, " holds graphs, so only an interpreter can run it");
      } else {
        op.run(inputs, outputs);
      }
    }

    T op;
  };

  std::shared_ptr<const Interface> self_;
};

}  // namespace netlift
