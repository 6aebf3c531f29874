#include "tools/train/parameter.h"

#include <numeric>

#include "backends/cpu/kernels/elementwise.h"
#include "tools/train/optimizer.h"

namespace netlift::train {
namespace {

// A fixed size, so that the rounding of a sum over chunks does not depend on the number of threads.
constexpr std::int64_t chunk_size = 4096;

float strength_of(std::string_view name, double strength) {
  require(strength >= 0 && strength <= std::numeric_limits<float>::max(), "the regulariser's ",
          name, " must be a number from 0 up, not ", strength);
  return static_cast<float>(strength);
}

}  // namespace

Activation activation_of(const Clip& clip) {
  require(clip.minimum || clip.maximum, "a clip needs a minimum, a maximum or both");
  const double low = clip.minimum.value_or(-infinity);
  const double high = clip.maximum.value_or(infinity);
  require(low < high, "the clip's minimum of ", low, " is not below its maximum of ", high);
  return {Activation::Kind::clip, low, high};
}

Parameter::Parameter(const Tensor& values, const ParameterOptions& options,
                     const Optimizer& default_optimizer)
    : rows_(values.shape()[0]),
      width_(values.size() / rows_),
      optimizer_(options.optimizer.value_or(default_optimizer)),
      clip_(options.clip ? activation_of(*options.clip) : Activation{}) {
  check_optimizer(optimizer_);
  const kernels::SplitActivation bounds(clip_);
  regularization_ = {bounds.low, bounds.high, strength_of("l1", options.regularizer.l1),
                     strength_of("l2", options.regularizer.l2)};
  const std::int64_t size = values.size();
  std::ranges::copy(values.values<float>(), values_.reserve(size));

  using Rule = kernels::Update::Rule;
  const Rule rule = update_of(optimizer_, 1).rule;
  const auto* adagrad = std::get_if<Adagrad>(&optimizer_);
  const auto start = static_cast<float>(adagrad != nullptr ? adagrad->initial_accumulator : 0);
  if (rule != Rule::descent) std::fill_n(first_state_.reserve(size), size, start);
  if (rule == Rule::adam) std::fill_n(second_state_.reserve(size), size, 0.0F);
}

std::int64_t Parameter::chunk_count() const {
  return selection_.empty() ? ceil_div(rows_ * width_, chunk_size) : std::ssize(selection_);
}

template <class Work>
void Parameter::for_each_chunk(kernels::ThreadPool& pool, const Work& work) const {
  const std::int64_t step = selection_.empty() ? chunk_size : width_;
  pool.split(chunk_count(), step, [&](kernels::Range part) {
    for (std::int64_t index = part.begin; index < part.end; ++index) {
      work(Chunk{.index = index,
                 .stored = (selection_.empty() ? index : selection_[index]) * step,
                 .selected = index * step,
                 .size = std::min(step, selected_size() - index * step)});
    }
  });
}

const float* Parameter::select(std::span<const std::int64_t> rows, kernels::ThreadPool& pool) {
  selection_ = rows;
  if (rows.empty() && clip_ == Activation{}) return values_.data();
  float* const copy = copy_.reserve(selected_size());
  for_each_chunk(pool, [&](const Chunk& at) {
    kernels::apply(clip_, values_.data() + at.stored, copy + at.selected, at.size);
  });
  return copy;
}

double Parameter::penalty(kernels::ThreadPool& pool) {
  if (!is_regularized()) return 0;
  penalties_.resize(chunk_count());
  for_each_chunk(pool, [&](const Chunk& at) {
    penalties_[at.index] = kernels::penalty(regularization_, values_.data() + at.stored, at.size);
  });
  return std::accumulate(penalties_.begin(), penalties_.end(), 0.0);
}

void Parameter::regularize_gradient(kernels::ThreadPool& pool) {
  if (!is_regularized() && clip_ == Activation{}) return;
  for_each_chunk(pool, [&](const Chunk& at) {
    kernels::regularize(regularization_, values_.data() + at.stored, gradient_.data() + at.selected,
                        at.size);
  });
}

void Parameter::update(std::int64_t step, kernels::ThreadPool& pool) {
  const kernels::Update update = update_of(optimizer_, step);
  if (update.rate == 0) return;
  for_each_chunk(pool, [&](const Chunk& at) {
    const auto within = [&](const Buffer& state) {
      return state.data() != nullptr ? state.data() + at.stored : nullptr;
    };
    kernels::apply(update, gradient_.data() + at.selected, values_.data() + at.stored,
                   within(first_state_), within(second_state_), at.size);
  });
}

}  // namespace netlift::train
