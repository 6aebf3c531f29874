#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/model.h"
#include "netlift/results.h"
#include "netlift/session.h"

namespace netlift::store {

/// The columns that `netlift fit` stored with a model, if any. A row may give their values by name
/// and in any order, as a table does in `netlift run`.
class NamedColumns {
 public:
  /// Throws if the model's metadata is damaged, or was written by a newer netlift.
  explicit NamedColumns(const Model& model);

  /// True if the model has columns, and this name is neither one of them nor its input. Such a
  /// member of a JSON object is skipped, so that a whole row of a table can be passed.
  bool ignores(std::string_view name) const;

  /// If a row's values are named for columns, joins them into the model's one input, in the order
  /// of training. Any other row is left as it is.
  void join(std::vector<NamedTensor>& row) const;

 private:
  /// Letter case matters only between columns that differ in nothing else. -1 if there is none.
  std::int64_t position_of(std::string_view name) const;

  std::vector<std::string> names_;
  std::string input_;
  std::map<std::string, std::int64_t, std::less<>> positions_;
};

/// The array that one row gives for one input. It points into the database's own memory, where the
/// elements need not be aligned.
struct InputView {
  static InputView of(std::string_view name, const Tensor& tensor) {
    return {name, tensor.dtype(), tensor.shape(), tensor.bytes().data()};
  }

  /// The input's name. If it is empty, the row's arrays are in the order of the model's inputs.
  std::string_view name;
  DType dtype;
  std::span<const std::int64_t> shape;
  const void* elements;
};

/// Runs a model on one row at a time, on the caller's thread. No row depends on an earlier one,
/// even in a stateful model.
///
/// An array is one example if it has the input's shape without the batch axis, or is a flat list of
/// as many values. An array that has every axis of its input is passed as it is.
class Scorer {
 public:
  /// Throws if the model cannot run.
  explicit Scorer(const Model& model);

  const Model& model() const { return session_.model(); }
  const NamedColumns& columns() const { return columns_; }
  std::int64_t working_bytes() const { return session_.working_bytes(); }

  /// The results are valid until the next row.
  const Results& score(std::span<const InputView> row);

  /// True if the last row was one example, and false if it had a batch axis of its own.
  bool added_batch_axis() const { return added_batch_axis_; }

  /// The shape of one of the last row's results, without the batch axis if the row had none.
  std::span<const std::int64_t> answer_shape(const Tensor& result) const {
    const bool drops_batch = added_batch_axis_ && result.rank() > 0 && result.shape()[0] == 1;
    return std::span(result.shape()).subspan(drops_batch ? 1 : 0);
  }

 private:
  // What the last row had at one position. Most columns have one type and shape throughout, so the
  // next row can usually be copied into the same tensor, with no lookup and no allocation.
  struct Slot {
    std::string name;
    std::vector<std::int64_t> given_shape;
    bool gives_floats_for_integers = false;
  };

  void reset_slot(std::size_t position, const InputView& array);
  void copy_in(std::size_t position, const InputView& array);

  Session session_;
  NamedColumns columns_;
  bool is_stateful_;
  std::vector<Slot> slots_;
  // One for each slot.
  std::vector<Tensor> tensors_;
  Results results_;
  bool added_batch_axis_ = false;
};

inline bool takes_fractions(DType dtype) { return is_float(dtype) || dtype == DType::complex64; }

/// The index of the largest score of a model's only output, for one example. A single probability
/// stands for two classes, as in `netlift run`.
std::int64_t top_class(const Results& results);

}  // namespace netlift::store
