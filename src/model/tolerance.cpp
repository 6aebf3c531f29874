#include "model/tolerance.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/option.h"
#include "model/loaded_model.h"

namespace netlift {
namespace {

bool is_16_bit_float(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

}  // namespace

void require_valid_tolerance(std::optional<double> tolerance) {
  const double share = tolerance.value_or(0);
  require(share >= 0 && std::isfinite(share), option("tolerance"),
          " takes a number from 0 up, not ", share);
}

bool computes_in_16_bits(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return is_16_bit_float(graph.dtype(node.outputs[0]));
  });
}

bool has_16_bit_weights(const Model& model) {
  const LoadedModel& loaded = ModelAccess::loaded(model);
  const Graph& graph = loaded.network.graph;
  const auto reads_16_bit_constant = [&](const Node& node) {
    return std::ranges::any_of(node.inputs, [&](Value input) {
      return input && graph.fact(input).constant && is_16_bit_float(graph.dtype(input));
    });
  };
  return loaded.precision() == Precision::fp16 || computes_in_16_bits(graph) ||
         std::ranges::any_of(graph.nodes(), reads_16_bit_constant);
}

}  // namespace netlift
