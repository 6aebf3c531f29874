#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

namespace files {
class FileRange;
}

/// A tensor that is the same on every run. Copies share it.
///
/// A constant holds one of four things: its values, the range of a file where they lie, a recipe
/// that computes them from other constants, or only a shape. A range and a recipe take no memory
/// until the values are asked for, so a weight that has been packed is not also held in its
/// original or transposed form. A shape alone lets every rewrite work on a model without weights.
class Constant {
 public:
  using Recipe = std::function<Tensor(std::span<const Tensor> sources)>;

  /// No constant: it converts to false.
  Constant() = default;
  Constant(Tensor tensor);
  /// A constant whose little-endian elements are `bytes`. Fails unless their size matches the
  /// shape. A large weight on disk stays there, and anything else is read at once.
  static Constant from_file(DType dtype, std::vector<std::int64_t> shape,
                            const files::FileRange& bytes);
  static Constant shape_only(DType dtype, std::vector<std::int64_t> shape);
  /// A constant that `recipe` computes from `sources`, any of which may be absent. A small result
  /// is computed at once, and a large one each time that it is needed.
  static Constant derived(DType dtype, std::vector<std::int64_t> shape,
                          std::vector<Constant> sources, Recipe recipe);

  explicit operator bool() const { return content_ != nullptr; }
  DType dtype() const;
  const std::vector<std::int64_t>& shape() const;
  bool has_values() const;
  /// The values, which the caller must not modify. A recipe runs again on every call, and a file
  /// is read again unless an earlier result is still in use. Fails if that file was overwritten.
  Tensor tensor() const;
  /// Empty unless the constant is derived from others.
  const Recipe& recipe() const;
  const std::vector<Constant>& sources() const;
  /// The leaves of the tree of recipes behind this constant; just itself if it has no recipe.
  std::vector<Constant> held_sources() const;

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
