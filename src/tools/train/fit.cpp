#include "tools/train/fit.h"

#include <chrono>
#include <cmath>
#include <numeric>

namespace netlift::train {
namespace {

using Indices = std::vector<std::int64_t>;

// A loss can explode and still stay finite. A run whose loss has grown by this factor has diverged.
constexpr double most_growth = 1000;
constexpr std::chrono::milliseconds report_interval{50};
// Each batch packs the weights again, so evaluation takes large ones.
constexpr std::int64_t evaluation_batch = 256;

Indices all_indices(const Examples& examples) {
  Indices indices(examples.count());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Batch batch_at(Batch all, std::int64_t first, std::int64_t size) {
  return all.subspan(first, std::min(size, std::ssize(all) - first));
}

// The mean of batches' scores, weighted by their sizes.
class MeanScore {
 public:
  void add(const Score& score, Batch batch) {
    const auto weight = static_cast<double>(batch.size());
    total_ = {total_.loss + weight * score.loss, total_.metric + weight * score.metric};
    examples_ += std::ssize(batch);
  }
  std::int64_t examples() const { return examples_; }
  Score mean() const {
    const auto count = static_cast<double>(examples_);
    return {total_.loss / count, total_.metric / count};
  }

 private:
  Score total_;
  std::int64_t examples_ = 0;
};

Metrics evaluate_some(Mlp& mlp, const Examples& examples, Batch some) {
  MeanScore score;
  while (score.examples() < std::ssize(some)) {
    const Batch batch = batch_at(some, score.examples(), evaluation_batch);
    score.add(mlp.evaluate(examples, batch), batch);
  }
  return mlp.metrics_of(score.mean(), false);
}

struct Split {
  Indices training;
  Indices held_out;
};

// Each example's class, which may be given as a row of probabilities. All are 0 if there are none.
Indices classes_of(const Examples& examples, Objective objective) {
  Indices classes(examples.count());
  const std::int64_t width = examples.targets.size() / examples.count();
  if (examples.has_classes()) {
    if (width == 1) std::ranges::copy(examples.targets.values<std::int64_t>(), classes.begin());
  } else if (objective == Objective::softmax) {
    for (std::int64_t example = 0; example < examples.count(); ++example) {
      const auto row = examples.targets.values<float>().subspan(example * width, width);
      classes[example] = std::ranges::max_element(row) - row.begin();
    }
  }
  return classes;
}

// A stratified split: the examples are shuffled, grouped by class, and held out at even intervals.
// The first of each class always stays in the training set.
Split split_of(const Mlp& mlp, const Examples& examples, double share) {
  Indices order = all_indices(examples);
  if (share == 0) return {order};
  const Indices classes = classes_of(examples, mlp.objective());
  const auto class_of = [&](std::int64_t example) { return classes[example]; };
  Random(mlp.split_seed()).shuffle(order);
  std::ranges::stable_sort(order, {}, class_of);
  Split split;
  double owed = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const bool is_first = place == 0 || class_of(order[place]) != class_of(order[place - 1]);
    // `owed` is how many examples should have been held out and were not. At most one carries over
    // from classes that were too small to give any.
    owed = (is_first ? std::min(owed, 1.0) : owed) + share;
    const bool is_held_out = owed >= 0.5 && !is_first;
    (is_held_out ? split.held_out : split.training).push_back(order[place]);
    owed -= is_held_out ? 1 : 0;
  }
  std::ranges::sort(split.training);
  std::ranges::sort(split.held_out);
  return split;
}

// About the loss of an untrained regression over all examples. If the targets have outliers, it is
// larger than the first batch suggests, and such a loss must not count as divergence.
double mean_square_of_unscaled_targets(const Mlp& mlp, const Examples& examples) {
  if (examples.has_classes() || !mlp.target_standardization().means.empty()) return 0;
  double sum = 0;
  for (const double target : examples.targets.values<float>()) sum += target * target;
  return sum / static_cast<double>(examples.targets.size());
}

template <class... Parts>
[[noreturn]] void fail_as_diverged(const Parts&... parts) {
  fail(ErrorKind::bad_input, "training diverged", parts..., "; try a lower learning rate");
}

[[noreturn]] void fail_as_grown(int epoch) {
  fail_as_diverged(" in epoch ", epoch, ": the loss grew more than ", most_growth, "-fold");
}

// One pass over the examples in `order`. It calls `report` after each batch but the last.
template <class Report>
Metrics train_epoch(Mlp& mlp, const Examples& examples, Indices order, const FitOptions& options,
                    int epoch, const Report& report) {
  if (options.shuffle) mlp.shuffler().shuffle(order);
  MeanScore score;
  for (;;) {
    const Batch batch = batch_at(order, score.examples(), options.batch_size);
    score.add(mlp.step(examples, batch), batch);
    const Metrics metrics = mlp.metrics_of(score.mean(), true);
    if (!std::isfinite(metrics.loss)) {
      fail_as_diverged(" in epoch ", epoch, ": the loss is no longer finite");
    }
    if (score.examples() == std::ssize(order)) return metrics;
    const double share = static_cast<double>(score.examples()) / static_cast<double>(order.size());
    report({epoch, share, {metrics}});
  }
}

}  // namespace

History fit(Mlp& mlp, const Examples& examples, const FitOptions& options) {
  require(options.epochs > 0, "the epochs must be at least 1, not ", options.epochs);
  require(options.batch_size > 0, "the batch size must be at least 1, not ", options.batch_size);
  require(options.validation_split >= 0 && options.validation_split < 1,
          "the validation split must be at least 0 and below 1, not ", options.validation_split);
  const Split split = split_of(mlp, examples, options.validation_split);
  auto last_report = std::chrono::steady_clock::now();
  // The end of an epoch is always reported.
  const auto report = [&](const FitProgress& progress) {
    if (progress.share < 1 && std::chrono::steady_clock::now() - last_report < report_interval)
      return;
    if (options.progress) options.progress(progress);
    last_report = std::chrono::steady_clock::now();
  };

  mlp.fit_standardization(examples, split.training);
  const Batch first_batch = batch_at(split.training, 0, options.batch_size);
  const double first_loss = mlp.evaluate(examples, first_batch).loss;
  const double most_loss =
      most_growth * std::max({first_loss, mean_square_of_unscaled_targets(mlp, examples), 1.0});
  History history{.held_out = split.held_out};
  for (int done = 0; done < options.epochs; ++done) {
    Epoch epoch{train_epoch(mlp, examples, split.training, options, done + 1, report)};
    if (epoch.training.loss > most_loss) fail_as_grown(done + 1);
    if (!split.held_out.empty()) epoch.validation = evaluate_some(mlp, examples, split.held_out);
    history.epochs.push_back(epoch);
    report({done + 1, 1, epoch});
  }
  // The last update came after the last loss was computed, so it is checked separately.
  const double last_loss = mlp.evaluate(examples, first_batch).loss;
  if (!std::isfinite(last_loss) || !std::ranges::all_of(mlp.layers(), &DenseLayer::is_finite)) {
    fail_as_diverged(": the weights or the loss are no longer finite");
  }
  if (last_loss > most_loss) fail_as_grown(options.epochs);
  return history;
}

Metrics step_on_all(Mlp& mlp, const Examples& examples) {
  const Indices all = all_indices(examples);
  mlp.fit_standardization(examples, all);
  const Score score = mlp.step(examples, all);
  if (!std::isfinite(score.loss)) fail_as_diverged(": the loss is no longer finite");
  return mlp.metrics_of(score, true);
}

Metrics evaluate_all(Mlp& mlp, const Examples& examples) {
  return evaluate_some(mlp, examples, all_indices(examples));
}

std::vector<DenseValues> gradients_on_all(Mlp& mlp, const Examples& examples) {
  mlp.compute_gradients(examples, all_indices(examples));
  std::vector<DenseValues> gradients;
  for (const DenseLayer& layer : mlp.layers()) gradients.push_back(layer.gradients());
  return gradients;
}

}  // namespace netlift::train
