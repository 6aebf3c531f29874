#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/constant.h"
#include "tensor/shape.h"

namespace netlift {

/// What is known about a value before the graph runs.
struct Fact {
  DType dtype = DType::float32;
  /// Unranked for a list of tensors, so that all code treats a list's shape as data-dependent.
  Shape shape;
  /// Set if the value is the same on every run.
  Constant constant;
  /// The elements of a small integer tensor, as far as they are known. This is how a shape that
  /// the graph computes from other shapes keeps its free sizes.
  std::optional<std::vector<Dim>> elements;

  /// The fact for a constant, about which everything is known.
  static Fact of(const Constant& constant);

  /// The elements of an integer tensor of fixed size; unknown where they depend on data.
  std::vector<Dim> dims() const;
  /// The elements of an integer tensor, if all are known numbers.
  std::optional<std::vector<std::int64_t>> integers() const;
  /// The value of a constant that has one element.
  std::optional<double> scalar() const;
};

/// The facts about a node's inputs. An optional input may be absent.
class Facts {
 public:
  Facts(std::span<const Fact* const> facts) : facts_(facts) {}

  int size() const { return static_cast<int>(facts_.size()); }
  bool has(int index) const { return index < size() && facts_[index] != nullptr; }
  /// Fails if the input is absent.
  const Fact& operator[](int index) const;

 private:
  std::span<const Fact* const> facts_;
};

/// The largest tensor for which Fact::elements is tracked. Pad's amounts need two for each axis.
inline constexpr std::int64_t max_traced_elements = 2 * Tensor::max_rank;

}  // namespace netlift
