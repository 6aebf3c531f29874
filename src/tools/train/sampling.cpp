#include "tools/train/sampling.h"

#include <cmath>
#include <unordered_map>
#include <unordered_set>

namespace netlift::train {

Sampler::Sampler(const SampledSoftmax& options, std::int64_t classes, std::uint64_t seed)
    : options_(options), classes_(classes), random_(seed) {
  require(options.samples > 0 && options.samples < classes, "a sampled softmax over ", classes,
          " classes takes from 1 to ", classes - 1, " samples, not ", options.samples);
}

Sample Sampler::draw() {
  const bool is_uniform = options_.distribution == SampledSoftmax::Distribution::uniform;
  const double log_range = std::log1p(classes_);
  Sample sample;
  std::unordered_set<std::int64_t> found(options_.samples);
  for (; std::ssize(sample.classes) < options_.samples; ++sample.draws) {
    const std::int64_t drawn =
        is_uniform
            ? random_.below(classes_)
            : static_cast<std::int64_t>(std::expm1(random_.uniform() * log_range)) % classes_;
    if (found.insert(drawn).second) sample.classes.push_back(drawn);
  }
  return sample;
}

double Sampler::expected_count(std::int64_t label, std::int64_t draws) const {
  const double probability =
      options_.distribution == SampledSoftmax::Distribution::uniform
          ? 1 / static_cast<double>(classes_)
          : std::log1p(1 / static_cast<double>(label + 1)) / std::log1p(classes_);
  const auto count = static_cast<double>(draws);
  // TensorFlow's estimate, which takes the number of draws as fixed.
  return draws == options_.samples ? probability * count
                                   : -std::expm1(count * std::log1p(-probability));
}

Candidates::Candidates(const Sampler& sampler, const Sample& sample,
                       std::span<const std::int64_t> labels)
    : sampled_(std::ssize(sample.classes)) {
  std::unordered_map<std::int64_t, std::int64_t> columns(sample.classes.size() + labels.size());
  const auto column_of = [&](std::int64_t label) {
    const auto [place, is_new] = columns.emplace(label, std::ssize(classes_));
    if (is_new) {
      classes_.push_back(label);
      const double count = sampler.expected_count(label, sample.draws);
      log_counts_.push_back(static_cast<float>(std::log(count)));
    }
    return place->second;
  };
  for (const std::int64_t sampled : sample.classes) column_of(sampled);
  for (const std::int64_t target : labels) true_columns_.push_back(column_of(target));
}

void Candidates::correct(const Matrix& logits, float* corrected) const {
  for (std::int64_t row = 0; row < logits.rows; ++row) {
    const float* const from = logits.data + row * logits.columns;
    float* const to = corrected + row * logits.columns;
    std::transform(from, from + sampled_, log_counts_.begin(), to, std::minus());
    std::fill(to + sampled_, to + logits.columns, -std::numeric_limits<float>::infinity());
    const std::int64_t own = true_columns_[row];
    to[own] = from[own] - log_counts_[own];
  }
}

}  // namespace netlift::train
