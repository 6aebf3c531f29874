#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/pool.h"
#include "ops/softmax.h"
#include "passes/rules.h"

namespace netlift::passes {

Wire widen_half_floats(const RewriteSite& site) {
  const bool has_kernel =
      site.op.as<ops::Activate>() != nullptr || site.op.as<ops::Binary>() != nullptr ||
      site.op.as<ops::Pool>() != nullptr || site.op.as<ops::Softmax>() != nullptr;
  if (!has_kernel || site.graph.dtype(site.outputs[0]) != DType::float16) return {};
  std::vector<Wire> inputs;
  inputs.reserve(site.inputs.size());
  for (const Value input : site.inputs) inputs.push_back(cast({site.graph, input}, DType::float32));
  return cast(emit(site.op, inputs), DType::float16);
}

}  // namespace netlift::passes
