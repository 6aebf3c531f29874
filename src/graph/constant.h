#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// A tensor that is the same on every run. Copies share it.
///
/// A constant holds one of three things: its values, a recipe that computes them from other
/// constants on demand, or only a shape. A recipe lets a rewrite transpose or rescale a large
/// weight without keeping a second copy. A shape alone lets every rewrite work on a model without
/// weights.
class Constant {
 public:
  using Recipe = std::function<Tensor(std::span<const Tensor> sources)>;

  /// No constant: it converts to false.
  Constant() = default;
  Constant(Tensor tensor);
  static Constant shape_only(DType dtype, std::vector<std::int64_t> shape);
  /// A constant that `recipe` computes from `sources`, any of which may be absent. A small result
  /// is computed at once, and a large one each time that it is needed.
  static Constant derived(DType dtype, std::vector<std::int64_t> shape,
                          std::vector<Constant> sources, Recipe recipe);

  explicit operator bool() const { return content_ != nullptr; }
  DType dtype() const;
  const std::vector<std::int64_t>& shape() const;
  bool has_values() const;
  /// The values, which the caller must not modify. A recipe runs again on every call.
  Tensor tensor() const;
  /// Empty if the constant holds its values.
  const Recipe& recipe() const;
  const std::vector<Constant>& sources() const;
  /// The leaves of the tree of recipes behind this constant; just itself if it has no recipe.
  std::vector<Constant> held_sources() const;

  /// Registers a way to reload the values, so that `release` may free them. Call it before the
  /// constant is shared with another thread.
  void allow_release(std::function<Tensor()> restore) const;
  /// Frees the values if `allow_release` was called, and otherwise does nothing.
  void release() const;

  /// True if the values come from float16 tensors through casts and rearrangements alone.
  /// Storing it as float16 then loses nothing.
  bool fits_float16() const;
  /// A copy for which `fits_float16` is true.
  Constant marked_as_fitting_float16() const;

  /// Constants compare by identity, which survives every rewrite that leaves them alone.
  auto operator<=>(const Constant&) const = default;

 private:
  struct Content;
  std::shared_ptr<Content> content_;
};

}  // namespace netlift
