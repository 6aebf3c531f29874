#include "ops/viterbi.h"

#include <algorithm>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

// Fills `path` with one sequence's best tags, and returns their total score. The sequence's scores
// start at element `first`.
double decode(Inputs in, std::int64_t first, std::span<std::int64_t> path) {
  const ElementReader<double> scores(in[0]);
  const ElementReader<double> transitions(in[1]);
  const std::int64_t tags = in[0].shape()[2];
  std::vector<double> totals(tags);
  std::vector<double> arrivals(tags);
  std::vector<std::int64_t> previous(path.size() * tags);
  for (std::int64_t tag = 0; tag < tags; ++tag) totals[tag] = scores[first + tag];
  for (std::int64_t step = 1; step < std::ssize(path); ++step) {
    const std::vector<double> before = totals;
    for (std::int64_t to = 0; to < tags; ++to) {
      for (std::int64_t from = 0; from < tags; ++from) {
        arrivals[from] = before[from] + transitions[from * tags + to];
      }
      const auto best = std::ranges::max_element(arrivals);
      previous[step * tags + to] = best - arrivals.begin();
      totals[to] = *best + scores[first + step * tags + to];
    }
  }
  const auto best = std::ranges::max_element(totals);
  std::int64_t tag = best - totals.begin();
  for (std::int64_t step = std::ssize(path) - 1; step >= 0; --step) {
    path[step] = std::exchange(tag, previous[step * tags + tag]);
  }
  return *best;
}

}  // namespace

std::vector<DType> Viterbi::dtypes(Facts in) const {
  require_integers(in[2], "lengths");
  return {float_dtype(in, 2), DType::int64};
}

std::vector<Shape> Viterbi::shapes(Facts in) const {
  const Shape& scores = in[0].shape;
  require(scores.rank() == 3 && scores[1] != 0 && scores[2] != 0 &&
              may_equal(in[1].shape, {scores[2], scores[2]}) &&
              may_equal(in[2].shape, Shape{scores[0]}),
          "expected scores [batch, time, tags], transitions [tags, tags] and lengths [batch] but "
          "found ",
          scores, ", ", in[1].shape, " and ", in[2].shape);
  return {scores.part(0, 1), scores.part(0, 2)};
}

void Viterbi::run(Inputs in, Outputs out) const {
  const std::int64_t time = in[0].shape()[1];
  const std::span<std::int64_t> paths = out[1].values<std::int64_t>();
  std::ranges::fill(paths, 0);
  for (std::int64_t row = 0; row < out[0].size(); ++row) {
    const std::int64_t length = ElementReader<std::int64_t>(in[2])[row];
    require(length >= 0 && length <= time, "the length ", length, " must lie between 0 and ", time);
    std::int64_t unused = 0;
    const std::span path = length > 0 ? paths.subspan(row * time, length) : std::span(&unused, 1);
    ElementWriter<double>(out[0]).set(row, decode(in, row * time * in[0].shape()[2], path));
  }
}

}  // namespace netlift::ops
