#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "netlift/session.h"

namespace netlift::store {

/// What one row of a table gives for one input. The elements need not be aligned.
struct Cell {
  static Cell of(std::string_view name, const Tensor& tensor) {
    return {name, tensor.dtype(), tensor.shape(), tensor.bytes().data()};
  }

  /// Empty if its place among the cells says which input it is for.
  std::string_view name;
  DType dtype;
  std::span<const std::int64_t> shape;
  const void* elements;
};

/// Scores one row at a time on the caller's thread. No row depends on an earlier one, even in a
/// stateful model.
///
/// A cell is one example: it has the input's shape without the batch, or is a flat list of as many
/// values. A cell that has every axis of its input is passed as it is.
class Scorer {
 public:
  /// Throws if the model cannot run.
  explicit Scorer(const Model& model);

  const Model& model() const { return session_.model(); }
  std::int64_t working_bytes() const { return session_.working_bytes(); }

  /// The results are valid until the next row.
  const Results& score(std::span<const Cell> cells);

  /// False if the last row's cells had a batch axis of their own.
  bool was_example() const { return is_example_; }

  /// The shape of one of the last results, without the batch if the cells had none.
  std::span<const std::int64_t> shape_of(const Tensor& result) const {
    const bool drops_batch = is_example_ && result.rank() > 0 && result.shape()[0] == 1;
    return std::span(result.shape()).subspan(drops_batch ? 1 : 0);
  }

 private:
  // How the last cell for an input was read. Most columns have one shape throughout.
  struct Reading {
    std::vector<std::int64_t> given;
    bool is_example = false;
    // Floats for an input of integers.
    bool may_be_rounded = false;
  };

  void take(std::size_t input, const Cell& cell);

  Session session_;
  bool is_stateful_;
  std::vector<Reading> readings_;
  std::vector<Tensor> inputs_;
  Results results_;
  bool is_example_ = false;
};

/// The index of the largest score of a model's only output, for one example. A single probability
/// stands for two classes, as in `netlift run`.
std::int64_t top_class(const Results& results);

}  // namespace netlift::store
