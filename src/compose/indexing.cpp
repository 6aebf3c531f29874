#include "compose/indexing.h"

#include <algorithm>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/shapes.h"

namespace netlift {
namespace {

template <class Kind>
bool is(const Subscript& subscript) {
  return std::holds_alternative<Kind>(subscript);
}

// The axis that subscript `at` stands for, when subscripts of the kind `Skipped` take up none.
// Those after an ellipsis count from the back.
template <class Skipped>
std::int64_t axis_of(const std::vector<Subscript>& subscripts, std::ptrdiff_t at) {
  const auto here = subscripts.begin() + at;
  const auto takes_axis = [](const Subscript& subscript) { return !is<Skipped>(subscript); };
  if (std::any_of(subscripts.begin(), here, is<Ellipsis>)) {
    return -std::count_if(here, subscripts.end(), takes_axis);
  }
  return std::count_if(subscripts.begin(), here, takes_axis);
}

Wire take_spans(Wire x, const std::vector<Subscript>& subscripts) {
  ops::Slice op;
  std::vector<Size> begins;
  std::vector<Size> ends;
  for (std::ptrdiff_t at = 0; at < std::ssize(subscripts); ++at) {
    const Span* span = std::get_if<Span>(&subscripts[at]);
    if (span == nullptr || (!span->begin && !span->end && span->step == 1)) continue;
    op.axes.push_back(axis_of<NewAxis>(subscripts, at));
    op.steps.push_back(span->step);
    begins.push_back(span->begin.value_or(span->step > 0 ? 0 : -1));
    ends.push_back(
        span->end.value_or(span->step > 0 ? ops::Slice::past_last : ops::Slice::before_first));
  }
  return op.axes.empty() ? x : emit(op, {x, size_list(x, begins), size_list(x, ends)});
}

}  // namespace

Wire index(Wire x, const std::vector<Subscript>& subscripts) {
  const auto ellipses = std::ranges::count_if(subscripts, is<Ellipsis>);
  const auto used =
      std::ssize(subscripts) - ellipses - std::ranges::count_if(subscripts, is<NewAxis>);
  require(ellipses <= 1, "a subscript can have only one ellipsis");
  require(!x.shape().is_ranked() || used <= x.rank(), used,
          " subscripts are too many for the shape ", x.shape());

  x = take_spans(x, subscripts);
  std::vector<std::pair<std::int64_t, Size>> picks;
  Axes new_axes;
  for (std::ptrdiff_t at = 0; at < std::ssize(subscripts); ++at) {
    if (const Pick* pick = std::get_if<Pick>(&subscripts[at])) {
      picks.emplace_back(axis_of<NewAxis>(subscripts, at), pick->position);
    }
    if (is<NewAxis>(subscripts[at])) new_axes.push_back(axis_of<Pick>(subscripts, at));
  }
  // Each pick drops an axis. Starting with the largest |axis| keeps the other axes' numbers valid.
  std::ranges::sort(picks, std::greater{}, [](const auto& pick) { return std::abs(pick.first); });
  for (const auto& [axis, position] : picks) {
    x = take(x, squeeze(size_list(x, {position}), {0}), axis);
  }
  return unsqueeze(x, new_axes);
}

Size size_at(Wire sizes, std::int64_t index) {
  const auto& elements = sizes.fact().elements;
  if (elements && index < std::ssize(*elements) && (*elements)[index].is_number()) {
    return (*elements)[index].number();
  }
  return pick(sizes, 0, index);
}

Wire strided_slice(Wire x, Wire begins, Wire ends, const Axes& steps,
                   const std::function<std::int64_t(std::string_view)>& mask) {
  require(steps.size() <= 2 * Tensor::max_rank, "it has ", steps.size(), " subscripts");
  std::vector<Subscript> subscripts;
  for (std::int64_t at = 0; at < std::ssize(steps); ++at) {
    const auto has = [&](std::string_view name) { return (mask(name) >> at & 1) != 0; };
    if (has("ellipsis_mask")) {
      subscripts.emplace_back(Ellipsis{});
    } else if (has("new_axis_mask")) {
      subscripts.emplace_back(NewAxis{});
    } else if (has("shrink_axis_mask")) {
      subscripts.emplace_back(Pick{size_at(begins, at)});
    } else {
      Span span{.step = steps[at]};
      if (!has("begin_mask")) span.begin = size_at(begins, at);
      if (!has("end_mask")) span.end = size_at(ends, at);
      subscripts.emplace_back(span);
    }
  }
  return index(x, subscripts);
}

Wire slice_by_sizes(Wire x, Wire begins, Wire sizes, std::int64_t rank) {
  require(std::cmp_less_equal(rank, Tensor::max_rank), "it has ", rank, " beginnings");
  std::vector<Subscript> spans;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const Wire begin = int64(pick(begins, 0, axis));
    const Wire size = int64(pick(sizes, 0, axis));
    const Dim known = size.shape().is_fixed() ? size.fact().dims()[0] : Dim::unknown();
    Span span;
    if (begin.fact().scalar() != 0) span.begin = begin;
    if (known.is_never_negative()) {
      span.end = begin + size;
    } else if (known != -1) {
      span.end = select(size < 0, length_of(x, axis), begin + size);
    }
    spans.emplace_back(span);
  }
  return index(x, spans);
}

Wire with_block(Wire x, Wire block, Wire begins) {
  const Wire room = shape_of(x) - shape_of(block);
  const Wire before = clamp(int64(begins), room.scalar(0), room);
  const auto placed = [&](Wire part) {
    return reshape(emit(ops::Pad{}, {part, stack({before, room - before}, 1)}), {shape_of(x)});
  };
  return select(placed(broadcast_like(to_bool(room.scalar(1)), block)), placed(block), x);
}

}  // namespace netlift
