#include "tools/store/scoring/scorer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "tensor/class_scores.h"
#include "tensor/extents.h"
#include "tools/store/scoring/numbers.h"

namespace netlift::store {
namespace {

using Sizes = std::vector<std::int64_t>;

// The shape in which the model takes a cell. If there is none, the session will say so.
Sizes shape_for(const TensorInfo& input, const Sizes& given) {
  if (!input.shape || input.shape->size() == given.size()) return given;
  Sizes sizes = *input.shape;
  if (!sizes.empty() && sizes[0] == free_size) sizes[0] = 1;
  if (given.size() + 1 == sizes.size() && sizes[0] == 1) {
    std::ranges::copy(given, sizes.begin() + 1);
    return sizes;
  }
  if (given.size() > 1 || std::ranges::count(sizes, free_size) > 1) return given;
  if (const auto free = std::ranges::find(sizes, free_size); free != sizes.end()) {
    *free = 1;
    *free = product(given) / std::max<std::int64_t>(product(sizes), 1);
  }
  return product(sizes) == product(given) ? sizes : given;
}

std::vector<std::string> names_of(const std::vector<TensorInfo>& tensors) {
  std::vector<std::string> names;
  for (const TensorInfo& tensor : tensors) names.push_back(tensor.name);
  return names;
}

// For each input, the cell that names it.
std::vector<Cell> in_order(const Model& model, std::span<const Cell> cells) {
  const std::vector<std::string> names = names_of(model.inputs());
  for (const Cell& cell : cells) {
    if (std::ranges::count(names, cell.name) +
            std::ranges::count(model.unneeded_inputs(), cell.name) ==
        0) {
      fail("there is no input named \"", cell.name, "\"", suggestion(cell.name, names));
    }
  }
  std::vector<Cell> ordered;
  for (const std::string& name : names) {
    const auto count = std::ranges::count(cells, name, &Cell::name);
    require(count > 0, "nothing was given for input \"", name, "\"");
    require(count == 1, "input \"", name, "\" was given twice");
    ordered.push_back(*std::ranges::find(cells, name, &Cell::name));
  }
  return ordered;
}

}  // namespace

Scorer::Scorer(const Model& model)
    : session_(model, {.threads = 1}),
      is_stateful_(model.is_stateful()),
      readings_(model.inputs().size()),
      inputs_(model.inputs().size()) {}

void Scorer::take(std::size_t input, const Cell& cell) {
  Reading& reading = readings_[input];
  Tensor& tensor = inputs_[input];
  if (!tensor || tensor.dtype() != cell.dtype || !std::ranges::equal(reading.given, cell.shape)) {
    Sizes given(cell.shape.begin(), cell.shape.end());
    tensor = Tensor::uninitialized(cell.dtype, shape_for(model().inputs()[input], given));
    reading.is_example = tensor.shape().size() > given.size();
    reading.may_be_rounded =
        is_float(cell.dtype) && !takes_fractions(model().inputs()[input].dtype);
    reading.given = std::move(given);
  }
  if (tensor.size() > 0) std::memcpy(tensor.bytes().data(), cell.elements, tensor.bytes().size());
  if (reading.may_be_rounded) require_unrounded(tensor);
  is_example_ |= reading.is_example;
}

const Results& Scorer::score(std::span<const Cell> cells) {
  std::vector<Cell> ordered;
  if (cells.empty() || !cells[0].name.empty()) cells = ordered = in_order(model(), cells);
  if (cells.size() != inputs_.size()) {
    fail("the model takes ", inputs_.size(), inputs_.size() == 1 ? " input (" : " inputs (",
         quoted_list(names_of(model().inputs())), ") but was given ", cells.size());
  }
  is_example_ = false;
  for (std::size_t input = 0; input < cells.size(); ++input) take(input, cells[input]);
  if (is_stateful_) session_.reset();
  // The session uses its memory again only once nothing holds it.
  results_ = {};
  results_ = session_.run(std::span<const Tensor>(inputs_));
  return results_;
}

std::int64_t top_class(const Results& results) {
  require(results.size() == 1, "the model has ", results.size(),
          " outputs, so it has no one top class; add it again with --output");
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
