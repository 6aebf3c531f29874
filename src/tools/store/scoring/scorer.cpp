#include "tools/store/scoring/scorer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "model/loaded_model.h"
#include "pipeline/common/metadata.h"
#include "pipeline/common/shapes.h"
#include "tensor/class_scores.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::store {
namespace {

using Sizes = std::vector<std::int64_t>;

// The shape in which `input` takes an array of the shape `given`. If there is none, `given` is
// returned, and the session refuses it with both shapes in its message.
Sizes shape_for(const TensorInfo& input, const Sizes& given) {
  if (!input.shape || input.shape->size() == given.size()) return given;
  Sizes sizes = *input.shape;
  if (!sizes.empty() && sizes[0] == free_size) sizes[0] = 1;
  if (given.size() + 1 == sizes.size() && sizes[0] == 1) {
    std::ranges::copy(given, sizes.begin() + 1);
    return sizes;
  }
  return given.size() > 1 ? given : pipeline::sizes_holding(sizes, product(given)).value_or(given);
}

// Null for an input that the model does not need, and for a position past its inputs.
const TensorInfo* find_input(const Model& model, std::size_t position, std::string_view name) {
  if (std::ranges::count(model.unneeded_inputs(), name) > 0) return nullptr;
  if (!name.empty()) position = ModelAccess::loaded(model).input_index[name];
  return position < model.inputs().size() ? &model.inputs()[position] : nullptr;
}

// From 2^24 on, several integers round to one float, and from 2^53 on to one double. An id that
// large may have lost digits in an SQL cast already, and would silently look up the wrong thing.
template <class Float>
void require_unrounded(std::span<Float> values) {
  constexpr auto first_ambiguous = Float(std::int64_t{1} << std::numeric_limits<Float>::digits);
  for (const Float value : values) {
    require(!std::isfinite(value) || std::abs(value) < first_ambiguous,
            "the input takes integers, and ", double(value),
            " came as a float, which may have lost its last digits; give it as an integer");
  }
}

}  // namespace

NamedColumns::NamedColumns(const Model& model) : names_(pipeline::stored_columns(model).names) {
  if (model.inputs().size() != 1) names_.clear();
  if (names_.empty()) return;
  input_ = model.inputs()[0].name;
  for (std::int64_t position = 0; const std::string& name : names_) {
    positions_.emplace(lower_case(name), position);
    positions_[name] = position++;
  }
}

std::int64_t NamedColumns::position_of(std::string_view name) const {
  auto found = positions_.find(name);
  if (found == positions_.end()) found = positions_.find(lower_case(name));
  return found == positions_.end() ? -1 : found->second;
}

bool NamedColumns::ignores(std::string_view name) const {
  return !names_.empty() && name != input_ && position_of(name) < 0;
}

void NamedColumns::join(std::vector<NamedTensor>& row) const {
  // A column may have the input's name, and is then told from the input by holding one number.
  const auto is_whole_input = [&](const NamedTensor& value) {
    return value.name.empty() ||
           (value.name == input_ && (position_of(input_) < 0 || value.tensor.size() != 1));
  };
  if (names_.empty() || std::ranges::any_of(row, is_whole_input)) return;

  // JSON has no NaN and SQLite turns it into NULL, so it can mark the columns not yet given.
  Tensor example = filled(DType::float64, {std::ssize(names_)}, NAN);
  const std::span<double> values = example.values<double>();
  for (const auto& [name, tensor] : row) {
    const std::int64_t position = position_of(name);
    if (position < 0) fail("there is no column named \"", name, "\"", suggestion(name, names_));
    double& value = values[position];
    require(std::isnan(value), "the column \"", name, "\" was given twice");
    require(tensor.size() == 1, "the column \"", name, "\" must be one number");
    value = ElementReader<double>(tensor)[0];
  }
  for (std::size_t position = 0; position < names_.size(); ++position) {
    if (!std::isnan(values[position])) continue;
    fail("nothing was given for the column \"", names_[position],
         "\"; the model takes the columns ", quoted_list(names_),
         ", or their values as the input \"", input_, '"');
  }
  row = {{input_, example}};
}

Scorer::Scorer(const Model& model)
    : session_(model, {.threads = 1}), columns_(model), is_stateful_(model.is_stateful()) {}

void Scorer::reset_slot(std::size_t position, const InputView& array) {
  const TensorInfo* input = find_input(model(), position, array.name);
  Sizes given(array.shape.begin(), array.shape.end());
  tensors_[position] =
      Tensor::uninitialized(array.dtype, input != nullptr ? shape_for(*input, given) : given);
  slots_[position] = {std::string(array.name), std::move(given),
                      input != nullptr && is_float(array.dtype) && !takes_fractions(input->dtype)};
}

void Scorer::copy_in(std::size_t position, const InputView& array) {
  const Slot& slot = slots_[position];
  Tensor& tensor = tensors_[position];
  if (!tensor || tensor.dtype() != array.dtype || slot.name != array.name ||
      !std::ranges::equal(slot.given_shape, array.shape)) {
    reset_slot(position, array);
  }
  if (tensor.size() > 0) std::memcpy(tensor.bytes().data(), array.elements, tensor.bytes().size());
  added_batch_axis_ |= tensor.shape().size() > array.shape.size();
  if (!slot.gives_floats_for_integers) return;
  if (tensor.dtype() == DType::float32) require_unrounded(tensor.values<float>());
  if (tensor.dtype() == DType::float64) require_unrounded(tensor.values<double>());
}

const Results& Scorer::score(std::span<const InputView> row) {
  slots_.resize(row.size());
  tensors_.resize(row.size());
  added_batch_axis_ = false;
  std::vector<NamedTensor> named;
  for (std::size_t position = 0; position < row.size(); ++position) {
    copy_in(position, row[position]);
    if (!row[position].name.empty()) named.push_back({slots_[position].name, tensors_[position]});
  }
  if (is_stateful_) session_.reset();
  // The session reuses the memory of its last results only if nothing else refers to them.
  results_ = {};
  results_ = named.size() == row.size() ? session_.run(std::span<const NamedTensor>(named))
                                        : session_.run(std::span<const Tensor>(tensors_));
  return results_;
}

std::int64_t top_class(const Results& results) {
  if (results.size() != 1) {
    fail("the model has ", results.size(), " outputs, so it has no one top class; choose one with ",
         option("outputs"));
  }
  const Tensor& output = results[0];
  require(output.size() > 0 && class_count(output) == output.size(), "the output is ",
          output.dtype(), " ", output.shape(), ", not one list of scores");
  const Tensor scores = output.size() == 1 ? as_two_classes(output) : output;
  require(bool(scores), "the output is one number that is no probability, so it has no class");
  const ScoredClass best = best_classes(scores, 0, 1)[0];
  require(!std::isnan(best.score), "a score is NaN, so there is no top class");
  return best.index;
}

}  // namespace netlift::store
