#include "tools/train/loss.h"

#include "backends/cpu/kernels/along_axis.h"
#include "backends/cpu/kernels/elementwise.h"

namespace netlift::train {
namespace {

// The rows' scores are added in order, so that the sum does not depend on the number of threads.
template <class ScoreRow>
Score mean_of_rows(const Matrix& matrix, kernels::ThreadPool& pool, const ScoreRow& score_row) {
  std::vector<Score> scores(matrix.rows);
  pool.split(matrix.rows, 50 + 4 * matrix.columns, [&](kernels::Range rows) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      scores[row] = score_row(row, row * matrix.columns);
    }
  });
  Score total;
  for (const auto& [loss, metric] : scores) total = {total.loss + loss, total.metric + metric};
  const auto rows = static_cast<double>(matrix.rows);
  return {total.loss / rows, total.metric / rows};
}

std::int64_t argmax(const float* values, std::int64_t size) {
  return std::max_element(values, values + size) - values;
}

void log_softmax(const float* logits, float* logs, std::int64_t size) {
  kernels::softmax(true, {1, size, 1}, logits, logs, {0, 1});
}

}  // namespace

Score softmax_loss(const Matrix& logits, std::span<const std::int64_t> classes, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float scale = 1 / static_cast<float>(logits.rows);
  return mean_of_rows(logits, pool, [&](std::int64_t row, std::int64_t first) {
    float* const own = gradient + first;
    const std::int64_t target = classes[row];
    log_softmax(logits.data + first, own, size);
    const Score score{-own[target], argmax(own, size) == target ? 1.0 : 0.0};
    kernels::apply(UnaryFunction::exp, own, own, size);
    own[target] -= 1;
    for (std::int64_t at = 0; at < size; ++at) own[at] *= scale;
    return score;
  });
}

Score softmax_loss(const Matrix& logits, const float* distributions, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float scale = 1 / static_cast<float>(logits.rows);
  return mean_of_rows(logits, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    float* const own = gradient + first;
    const float* const target = distributions + first;
    log_softmax(logits.data + first, own, size);
    Score score{0, argmax(own, size) == argmax(target, size) ? 1.0 : 0.0};
    float total = 0;
    for (std::int64_t at = 0; at < size; ++at) {
      score.loss -= target[at] * own[at];
      total += target[at];
    }
    kernels::apply(UnaryFunction::exp, own, own, size);
    for (std::int64_t at = 0; at < size; ++at) own[at] = (own[at] * total - target[at]) * scale;
    return score;
  });
}

Score sigmoid_loss(const Matrix& logits, const float* probabilities, float* gradient,
                   kernels::ThreadPool& pool) {
  const std::int64_t size = logits.columns;
  const float scale = 1 / static_cast<float>(logits.size());
  return mean_of_rows(logits, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    float* const own = gradient + first;
    const float* const sums = logits.data + first;
    const float* const target = probabilities + first;
    kernels::apply(Activation{Activation::Kind::softplus}, sums, own, size);
    Score score;
    for (std::int64_t at = 0; at < size; ++at) {
      score.loss += double{own[at]} - double{target[at]} * sums[at];
      score.metric += (sums[at] > 0) == (target[at] > 0.5F) ? 1 : 0;
    }
    kernels::apply(Activation{Activation::Kind::sigmoid}, sums, own, size);
    for (std::int64_t at = 0; at < size; ++at) own[at] = (own[at] - target[at]) * scale;
    return Score{score.loss / static_cast<double>(size), score.metric / static_cast<double>(size)};
  });
}

Score squared_error(const Matrix& outputs, const float* targets, std::span<const float> deviations,
                    float* gradient, kernels::ThreadPool& pool) {
  const std::int64_t size = outputs.columns;
  const float scale = 2 / static_cast<float>(outputs.size());
  return mean_of_rows(outputs, pool, [&](std::int64_t /*row*/, std::int64_t first) {
    Score score;
    for (std::int64_t at = 0; at < size; ++at) {
      const float error = outputs.data[first + at] - targets[first + at];
      const double in_units = deviations.empty() ? error : double{error} * deviations[at];
      gradient[first + at] = error * scale;
      score.loss += double{error} * error;
      score.metric += in_units * in_units;
    }
    return Score{score.loss / static_cast<double>(size), score.metric / static_cast<double>(size)};
  });
}

}  // namespace netlift::train
