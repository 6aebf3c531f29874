#include "tools/latency/stand_in_weights.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/rewrite.h"
#include "tensor/extents.h"
#include "tensor/random.h"

namespace netlift::latency {

Tensor stand_in_weight(DType dtype, const std::vector<std::int64_t>& shape) {
  if (!is_float(dtype) || product(shape) == 0) return {dtype, shape};
  const std::int64_t summed = shape.empty() ? 1 : product(shape) / shape.back();
  const double limit = std::sqrt(3 / std::max<double>(summed, 9));
  const Tensor sample = random_tensor(dtype, {1021}, 0, -limit, limit);
  Tensor values = Tensor::uninitialized(dtype, shape);
  for (std::span<std::byte> rest = values.bytes(); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), sample.bytes().size());
    std::copy_n(sample.bytes().begin(), count, rest.begin());
    rest = rest.subspan(count);
  }
  return values;
}

Graph with_stand_in_weights(const Graph& graph) {
  std::map<Constant, Value> made;
  return prune(rewrite(graph, [&](const RewriteSite& site) {
    std::vector<Value> inputs = site.inputs;
    for (Value& input : inputs) {
      const Constant missing = input ? site.graph.fact(input).constant : Constant();
      if (!missing || missing.has_values()) continue;
      Value& stand_in = made[missing];
      if (!stand_in) {
        const Constant values = stand_in_weight(missing.dtype(), missing.shape());
        stand_in = site.graph.add_constant(
            missing.fits_float16() ? values.marked_as_fitting_float16() : values);
      }
      input = stand_in;
    }
    return inputs == site.inputs ? site.outputs : site.graph.add_node(site.op, inputs);
  }));
}

}  // namespace netlift::latency
