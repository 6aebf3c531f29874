#include "tools/train/fit.h"

#include <chrono>
#include <cmath>
#include <numeric>

namespace netlift::train {
namespace {

using Numbers = std::vector<std::int64_t>;

// A loss can explode and stay finite. No run that learns ends an epoch this far above its start.
constexpr double most_growth = 1000;
constexpr std::chrono::milliseconds report_interval{50};
// Enough rows to pay for packing the weights.
constexpr std::int64_t evaluation_batch = 256;

Numbers numbers_of(const Examples& examples) {
  Numbers numbers(examples.count());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Batch batch_at(Batch all, std::int64_t first, std::int64_t size) {
  return all.subspan(first, std::min(size, std::ssize(all) - first));
}

class MeanScore {
 public:
  void add(const Score& score, Batch batch) {
    const auto weight = static_cast<double>(batch.size());
    total_ = {total_.loss + weight * score.loss, total_.quality + weight * score.quality};
    examples_ += std::ssize(batch);
  }
  std::int64_t examples() const { return examples_; }
  Score mean() const {
    const auto count = static_cast<double>(examples_);
    return {total_.loss / count, total_.quality / count};
  }

 private:
  Score total_;
  std::int64_t examples_ = 0;
};

Metrics evaluate_some(Stack& stack, const Examples& examples, Batch some) {
  MeanScore score;
  while (score.examples() < std::ssize(some)) {
    const Batch batch = batch_at(some, score.examples(), evaluation_batch);
    score.add(stack.evaluate(examples, batch), batch);
  }
  return stack.metrics_of(score.mean(), false);
}

struct Split {
  Numbers training;
  Numbers held_out;
};

// Each example's class, which may be given as a row of probabilities. All are 0 if there are none.
Numbers classes_of(const Examples& examples, Objective objective) {
  Numbers classes(examples.count());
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

// Takes evenly from the examples, which are shuffled and then grouped by class. The first of each
// class stays, so that none goes unseen.
Split split_of(const Stack& stack, const Examples& examples, double share) {
  Numbers order = numbers_of(examples);
  if (share == 0) return {order};
  const Numbers classes = classes_of(examples, stack.objective());
  const auto class_of = [&](std::int64_t example) { return classes[example]; };
  Random(stack.split_seed()).shuffle(order);
  std::ranges::stable_sort(order, {}, class_of);
  Split split;
  double owed = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const bool is_first = place == 0 || class_of(order[place]) != class_of(order[place - 1]);
    // A class makes up for at most one example that smaller ones could not give.
    owed = (is_first ? std::min(owed, 1.0) : owed) + share;
    const bool is_held_out = owed >= 0.5 && !is_first;
    (is_held_out ? split.held_out : split.training).push_back(order[place]);
    owed -= is_held_out ? 1 : 0;
  }
  std::ranges::sort(split.training);
  std::ranges::sort(split.held_out);
  return split;
}

// Targets with outliers have a larger loss than a first batch shows.
double mean_square_of_unscaled_targets(const Stack& stack, const Examples& examples) {
  if (examples.has_classes() || !stack.target_scaling().means.empty()) return 0;
  double sum = 0;
  for (const double target : examples.targets.values<float>()) sum += target * target;
  return sum / static_cast<double>(examples.targets.size());
}

template <class... Parts>
[[noreturn]] void fail_as_diverged(const Parts&... parts) {
  fail("training diverged", parts..., "; try a lower learning rate");
}

[[noreturn]] void fail_as_grown(int epoch) {
  fail_as_diverged(" in epoch ", epoch, ": the loss grew more than ", most_growth, "-fold");
}

class Fitting {
 public:
  Fitting(Stack& stack, const Examples& examples, const FitOptions& options)
      : stack_(stack),
        examples_(examples),
        options_(options),
        split_(split_of(stack, examples, options.validation_split)) {}

  History run() && {
    stack_.calibrate(examples_, split_.training);
    const double first_loss =
        stack_.evaluate(examples_, batch_at(split_.training, 0, options_.batch_size)).loss;
    const double most_loss =
        most_growth *
        std::max({first_loss, mean_square_of_unscaled_targets(stack_, examples_), 1.0});
    History history{.held_out = split_.held_out};
    for (int done = 0; done < options_.epochs; ++done) {
      Epoch epoch{train_epoch(done + 1)};
      if (epoch.training.loss > most_loss) fail_as_grown(done + 1);
      if (!split_.held_out.empty()) {
        epoch.validation = evaluate_some(stack_, examples_, split_.held_out);
      }
      history.epochs.push_back(epoch);
      report({done + 1, 1, epoch});
    }
    // No loss has seen the last update.
    const double last_loss =
        stack_.evaluate(examples_, batch_at(split_.training, 0, options_.batch_size)).loss;
    if (!std::isfinite(last_loss) ||
        !std::ranges::all_of(stack_.layers(), &DenseLayer::is_finite)) {
      fail_as_diverged(": the weights or the loss are no longer finite");
    }
    if (last_loss > most_loss) fail_as_grown(options_.epochs);
    return history;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Metrics train_epoch(int epoch) {
    Numbers order = split_.training;
    if (options_.shuffle) stack_.shuffler().shuffle(order);
    MeanScore score;
    for (;;) {
      const Batch batch = batch_at(order, score.examples(), options_.batch_size);
      score.add(stack_.step(examples_, batch), batch);
      const Metrics metrics = stack_.metrics_of(score.mean(), true);
      if (!std::isfinite(metrics.loss)) {
        fail_as_diverged(" in epoch ", epoch, ": the loss is no longer finite");
      }
      if (score.examples() == std::ssize(order)) return metrics;
      if (Clock::now() - last_report_ < report_interval) continue;
      const double share =
          static_cast<double>(score.examples()) / static_cast<double>(order.size());
      report({epoch, share, {metrics}});
    }
  }

  void report(const FitProgress& progress) {
    if (options_.progress) options_.progress(progress);
    last_report_ = Clock::now();
  }

  Stack& stack_;
  const Examples& examples_;
  const FitOptions& options_;
  const Split split_;
  Clock::time_point last_report_ = Clock::now();
};

}  // namespace

History fit(Stack& stack, const Examples& examples, const FitOptions& options) {
  require(options.epochs > 0, "the epochs must be at least 1, not ", options.epochs);
  require(options.batch_size > 0, "the batch size must be at least 1, not ", options.batch_size);
  require(options.validation_split >= 0 && options.validation_split < 1,
          "the validation split must be at least 0 and below 1, not ", options.validation_split);
  return Fitting(stack, examples, options).run();
}

Metrics step_on_all(Stack& stack, const Examples& examples) {
  const Numbers all = numbers_of(examples);
  stack.calibrate(examples, all);
  const Score score = stack.step(examples, all);
  if (!std::isfinite(score.loss)) fail_as_diverged(": the loss is no longer finite");
  return stack.metrics_of(score, true);
}

Metrics evaluate_all(Stack& stack, const Examples& examples) {
  return evaluate_some(stack, examples, numbers_of(examples));
}

std::vector<DenseValues> gradients_on_all(Stack& stack, const Examples& examples) {
  stack.find_gradients(examples, numbers_of(examples));
  std::vector<DenseValues> gradients;
  for (const DenseLayer& layer : stack.layers()) gradients.push_back(layer.gradients());
  return gradients;
}

}  // namespace netlift::train
