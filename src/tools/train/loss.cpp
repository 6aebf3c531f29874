#include "tools/train/loss.h"

#include "backends/cpu/kernels/along_axis.h"
#include "backends/cpu/kernels/elementwise.h"

namespace netlift::train {
namespace {

// The rows are added in order, so that the threads do not change the sum.
template <class ScoreRow>
Score mean_of_rows(const Matrix& matrix, kernels::ThreadPool& pool, const ScoreRow& score_row) {
  std::vector<Score> scores(matrix.rows);
  pool.split(matrix.rows, 50 + 4 * matrix.columns, [&](kernels::Range rows) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      scores[row] = score_row(row, row * matrix.columns);
    }
  });
  Score total;
  for (const auto& [loss, quality] : scores) total = {total.loss + loss, total.quality + quality};
  const auto rows = static_cast<double>(matrix.rows);
  return {total.loss / rows, total.quality / rows};
}

std::int64_t place_of_largest(const float* values, std::int64_t size) {
  return std::max_element(values, values + size) - values;
}

void log_softmax(const float* logits, float* logs, std::int64_t size) {
  kernels::softmax(true, {1, size, 1}, logits, logs, {0, 1});
}

}  // namespace

Score softmax_loss(const Matrix& logits, std::span<const std::int64_t> classes, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float share = 1 / static_cast<float>(logits.rows);
  return mean_of_rows(logits, pool, [&](std::int64_t row, std::int64_t first) {
    float* const own = gradient + first;
    const std::int64_t truth = classes[row];
    log_softmax(logits.data + first, own, size);
    const Score score{-own[truth], place_of_largest(own, size) == truth ? 1.0 : 0.0};
    kernels::apply(UnaryFunction::exp, own, own, size);
    own[truth] -= 1;
    for (std::int64_t at = 0; at < size; ++at) own[at] *= share;
    return score;
  });
}

Score softmax_loss(const Matrix& logits, const float* distributions, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float share = 1 / static_cast<float>(logits.rows);
  return mean_of_rows(logits, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    float* const own = gradient + first;
    const float* const truth = distributions + first;
    log_softmax(logits.data + first, own, size);
    Score score{0, place_of_largest(own, size) == place_of_largest(truth, size) ? 1.0 : 0.0};
    float total = 0;
    for (std::int64_t at = 0; at < size; ++at) {
      score.loss -= truth[at] * own[at];
      total += truth[at];
    }
    kernels::apply(UnaryFunction::exp, own, own, size);
    for (std::int64_t at = 0; at < size; ++at) own[at] = (own[at] * total - truth[at]) * share;
    return score;
  });
}

Score sigmoid_loss(const Matrix& logits, const float* probabilities, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float share = 1 / static_cast<float>(logits.size());
  return mean_of_rows(logits, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    float* const own = gradient + first;
    const float* const sums = logits.data + first;
    const float* const truth = probabilities + first;
    kernels::apply(Activation{Activation::Kind::softplus}, sums, own, size);
    Score score;
    for (std::int64_t at = 0; at < size; ++at) {
      score.loss += double{own[at]} - double{truth[at]} * sums[at];
      score.quality += (sums[at] > 0) == (truth[at] > 0.5F) ? 1 : 0;
    }
    kernels::apply(Activation{Activation::Kind::sigmoid}, sums, own, size);
    for (std::int64_t at = 0; at < size; ++at) own[at] = (own[at] - truth[at]) * share;
    return Score{score.loss / static_cast<double>(size), score.quality / static_cast<double>(size)};
  });
}

Score squared_error(const Matrix& outputs, const float* targets, std::span<const float> units,
                    float* gradient, kernels::ThreadPool& pool) {
  const std::int64_t size = outputs.columns;
  const float share = 2 / static_cast<float>(outputs.size());
  return mean_of_rows(outputs, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    Score score;
    for (std::int64_t at = 0; at < size; ++at) {
      const float error = outputs.data[first + at] - targets[first + at];
      const double in_units = units.empty() ? error : double{error} * units[at];
      gradient[first + at] = error * share;
      score.loss += double{error} * error;
      score.quality += in_units * in_units;
    }
    return Score{score.loss / static_cast<double>(size), score.quality / static_cast<double>(size)};
  });
}

}  // namespace netlift::train
