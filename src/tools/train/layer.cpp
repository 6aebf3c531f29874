#include "tools/train/layer.h"

#include <cmath>
#include <numeric>

#include "backends/cpu/kernels/along_axis.h"
#include "backends/cpu/kernels/elementwise.h"
#include "base/error_context.h"
#include "tools/train/initializer.h"

namespace netlift::train {
namespace {

// Roughly the cycles that a vectorised activation takes for one element.
constexpr std::int64_t function_cycles = 2;

Tensor tensor_of(const Matrix& matrix, Workspace& workspace) {
  Tensor tensor = Tensor::uninitialized(DType::float32, {matrix.rows, matrix.columns});
  float* const values = tensor.values<float>().data();
  if (matrix.is_transposed) {
    workspace.copy_transposed(matrix, values);
  } else {
    std::copy_n(matrix.data, matrix.size(), values);
  }
  return tensor;
}

}  // namespace

DenseLayer::DenseLayer(Dense dense, const Sizes& input, const Optimizer& default_optimizer,
                       Random& seeds, Workspace& workspace)
    : dense_(std::move(dense)),
      spec_(dense_, input),
      workspace_(workspace),
      weight_(with_context("its weight",
                           [&] { return initial_weight(default_optimizer, seeds.seed()); })) {
  const std::uint64_t seed = seeds.seed();
  if (dense_.has_bias) {
    with_context("its bias", [&] {
      bias_.emplace(initial_values(dense_.bias.initializer, {spec_.outputs}, spec_.inputs, seed),
                    dense_.bias, default_optimizer);
    });
  }
  // Drops any initialiser that is a tensor: it may be large, or a view of memory that the caller
  // frees.
  dense_.weight.initializer = dense_.bias.initializer = ScaledUniform{};
}

// Random values are always drawn as [outputs, inputs], so that a seed gives the same layer whether
// or not it is transposed.
Parameter DenseLayer::initial_weight(const Optimizer& default_optimizer, std::uint64_t seed) const {
  const Initializer& initializer = dense_.weight.initializer;
  const std::int64_t inputs = spec_.inputs;
  const std::int64_t outputs = spec_.outputs;
  if (!dense_.transposed || !std::holds_alternative<Tensor>(initializer)) {
    return {initial_values(initializer, {outputs, inputs}, inputs, seed), dense_.weight,
            default_optimizer};
  }
  const Tensor given = initial_values(initializer, {inputs, outputs}, inputs, seed);
  const Matrix stored{given.values<float>().data(), inputs, outputs};
  return {tensor_of(stored.transposed(), workspace_), dense_.weight, default_optimizer};
}

Matrix DenseLayer::forward(const float* input, std::int64_t size, bool is_activated,
                           std::span<const std::int64_t> outputs) {
  kernels::ThreadPool& pool = workspace_.pool;
  const std::int64_t columns = outputs.empty() ? spec_.outputs : std::ssize(outputs);
  input_ = {input, size / spec_.inputs, spec_.inputs};
  used_weight_ = {weight_.select(outputs, pool), columns, spec_.inputs};
  is_activated_ = is_activated;

  // The matrix product can apply a clip, such as ReLU, itself, since a clip's derivative can be
  // read from its result. Other derivatives need the values from before the activation.
  const Activation activation = is_activated ? spec_.activation : Activation{};
  const bool is_fused = !kernels::SplitActivation(activation).has_rest();
  float* const sums = sums_.reserve(checked_multiply(input_.rows, columns));
  workspace_.multiply(input_, used_weight_.transposed(), sums,
                      bias_ ? bias_->select(outputs, pool) : nullptr,
                      is_fused ? activation : Activation{});
  result_ = {sums, input_.rows, columns};
  const bool has_softmax = is_activated && spec_.has_softmax;
  if (is_fused && !has_softmax) return result_;

  float* const activated = activated_.reserve(result_.size());
  pool.split(result_.rows, function_cycles * columns, [&](kernels::Range rows) {
    if (has_softmax)
      return kernels::softmax(false, {result_.rows, columns, 1}, sums, activated, rows);
    const std::int64_t first = rows.begin * columns;
    kernels::apply(activation, sums + first, activated + first, rows.size() * columns);
  });
  result_.data = activated;
  return result_;
}

void DenseLayer::backpropagate_activation(float* gradient) const {
  const std::int64_t columns = result_.columns;
  workspace_.pool.split(result_.rows, function_cycles * columns, [&](kernels::Range rows) {
    if (!spec_.has_softmax) {
      const std::int64_t first = rows.begin * columns;
      return kernels::scale_by_slope(spec_.activation, sums_.data() + first, gradient + first,
                                     rows.size() * columns);
    }
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const float* const probabilities = result_.data + row * columns;
      float* const own = gradient + row * columns;
      const float mean = std::inner_product(probabilities, probabilities + columns, own, 0.0F);
      for (std::int64_t at = 0; at < columns; ++at) own[at] = probabilities[at] * (own[at] - mean);
    }
  });
}

void DenseLayer::backward(float* result_gradient, float* input_gradient) {
  kernels::ThreadPool& pool = workspace_.pool;
  if (is_activated_) backpropagate_activation(result_gradient);
  const Matrix sums_gradient{result_gradient, result_.rows, result_.columns};
  if (input_gradient != nullptr) workspace_.multiply(sums_gradient, used_weight_, input_gradient);
  workspace_.multiply(sums_gradient.transposed(), input_, weight_.gradient());
  weight_.regularize_gradient(pool);
  if (!bias_) return;
  const AxisSplit down_columns{1, sums_gradient.rows, sums_gradient.columns};
  float* const bias_gradient = bias_->gradient();
  pool.split(kernels::bundle_count(down_columns), 4 * sums_gradient.rows,
             [&](kernels::Range bundles) {
               kernels::reduce(kernels::Reduction::sum, down_columns, result_gradient,
                               bias_gradient, bundles);
             });
  bias_->regularize_gradient(pool);
}

double DenseLayer::penalty() {
  return weight_.penalty(workspace_.pool) + (bias_ ? bias_->penalty(workspace_.pool) : 0);
}

void DenseLayer::update(std::int64_t step) {
  weight_.update(step, workspace_.pool);
  if (bias_) bias_->update(step, workspace_.pool);
}

DenseValues DenseLayer::copied(Matrix (Parameter::*part)() const) const {
  const Matrix weight = (weight_.*part)();
  DenseValues copy{tensor_of(dense_.transposed ? weight.transposed() : weight, workspace_)};
  if (bias_) copy.bias = tensor_of((*bias_.*part)(), workspace_).reshaped({weight.rows});
  return copy;
}

DenseValues DenseLayer::values() const { return copied(&Parameter::stored); }

DenseValues DenseLayer::gradients() const { return copied(&Parameter::last_gradient); }

bool DenseLayer::is_finite() const {
  const auto all_finite = [](const Matrix& matrix) {
    return std::all_of(matrix.data, matrix.data + matrix.size(),
                       [](float value) { return std::isfinite(value); });
  };
  return all_finite(weight_.stored()) && (!bias_ || all_finite(bias_->stored()));
}

}  // namespace netlift::train
