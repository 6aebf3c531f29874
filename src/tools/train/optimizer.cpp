#include "tools/train/optimizer.h"

#include <cmath>

#include "base/fail.h"

namespace netlift::train {
namespace {

void require_within(std::string_view name, double value, double low, double past) {
  require(value >= low && value < past, "the optimiser's ", name, " must be at least ", low,
          " and below ", past, ", not ", value);
}

// Bounds on the settings. Both fit a float32, and the lower is no denormal, which the kernels would
// flush to zero.
constexpr double least_setting = 1e-30;
constexpr double past_any_setting = 1e30;

}  // namespace

void check_optimizer(const Optimizer& optimizer) {
  std::visit(
      [](const auto& any) {
        require_within("learning rate", any.learning_rate, 0, past_any_setting);
      },
      optimizer);
  if (const auto* sgd = std::get_if<Sgd>(&optimizer)) {
    require_within("momentum", sgd->momentum, 0, 1);
  } else if (const auto* adagrad = std::get_if<Adagrad>(&optimizer)) {
    require_within("initial accumulator", adagrad->initial_accumulator, 0, past_any_setting);
    require_within("epsilon", adagrad->epsilon, least_setting, past_any_setting);
  } else {
    const auto& adam = std::get<Adam>(optimizer);
    require_within("beta1", adam.beta1, 0, 1);
    require_within("beta2", adam.beta2, 0, 1);
    require_within("epsilon", adam.epsilon, least_setting, past_any_setting);
  }
}

kernels::Update update_of(const Optimizer& optimizer, std::int64_t step) {
  using Rule = kernels::Update::Rule;
  if (const auto* sgd = std::get_if<Sgd>(&optimizer)) {
    const Rule with_momentum = sgd->nesterov ? Rule::nesterov : Rule::momentum;
    return {.rule = sgd->momentum == 0 ? Rule::descent : with_momentum,
            .rate = static_cast<float>(sgd->learning_rate),
            .momentum = static_cast<float>(sgd->momentum)};
  }
  if (const auto* adagrad = std::get_if<Adagrad>(&optimizer)) {
    return {.rule = Rule::adagrad,
            .rate = static_cast<float>(adagrad->learning_rate),
            .epsilon = static_cast<float>(adagrad->epsilon)};
  }
  const auto& [rate, beta1, beta2, epsilon] = std::get<Adam>(optimizer);
  const double correction = std::sqrt(1 - std::pow(beta2, step)) / (1 - std::pow(beta1, step));
  return {.rule = Rule::adam,
          .rate = static_cast<float>(rate * correction),
          .epsilon = static_cast<float>(epsilon),
          .mean_weight = static_cast<float>(1 - beta1),
          .square_weight = static_cast<float>(1 - beta2)};
}

}  // namespace netlift::train
