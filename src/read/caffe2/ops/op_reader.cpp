#include "read/caffe2/ops/op_reader.h"

#include <algorithm>

namespace netlift::caffe2 {
namespace {

// Model helpers put these on every op. They choose among kernels that give the same answer.
constexpr std::string_view hints =
    "order use_cudnn exhaustive_search cudnn_exhaustive_search ws_nbytes_limit shared_buffer "
    "deterministic cudnn_state enable_tensor_core force_algo force_algo_fwd force_algo_dgrad "
    "force_algo_wgrad algo convolution_transform_strategy is_test net_pos";

// These compute what the op's own code does. Others may not: DNNLOWP, for one, rounds to 8 bits.
constexpr std::string_view exact_engines =
    "ARM BLOCK CUDNN DEPTHWISE_3x3 EIGEN IDEEP INTRA_OP_PARALLEL MIOPEN MKLDNN MOBILE NNPACK "
    "PACKED TBB";

void require_exact_engines(std::string engines) {
  std::ranges::replace(engines, ',', ' ');
  const std::vector<std::string_view> exact = oplist::words_of(exact_engines);
  for (const std::string_view engine : oplist::words_of(engines)) {
    require(engine.empty() || std::ranges::count(exact, engine) > 0, "the engine \"", engine,
            "\" is not supported");
  }
}

constexpr std::int64_t usual_width = 64;
// This many groups or more are taken to be one for each channel.
constexpr std::int64_t fewest_depthwise_groups = 8;

}  // namespace

Wire Call::input(std::size_t index) {
  require(index < input_count(), "expected ", index + 1, " inputs or more but found ",
          input_count());
  inputs_read_ = std::max(inputs_read_, index + 1);
  const Wire value = workspace_.find(op_.inputs[index]);
  require(bool(value), "its input \"", op_.inputs[index], "\" is not computed at inference");
  return value;
}

std::vector<Wire> Call::inputs() {
  std::vector<Wire> values{input(0)};
  while (values.size() < input_count()) values.push_back(input(values.size()));
  return values;
}

bool Call::lacks(std::size_t index) const {
  return index < input_count() && workspace_.absent.contains(op_.inputs[index]);
}

Wire Call::weight(std::size_t index, const Shape& shape, const Dim& fan_in, DType dtype) {
  if (!lacks(index)) return input(index);
  oplist::Listing& listing = workspace_.listing;
  Wire value;
  if (listing.options().random_weights_seed) {
    require(shape.is_fixed(), "its weights' shape follows from the input's; fix that with --shape");
    value = workspace_.constant(listing.missing_weight(dtype, shape.sizes(), fan_in.number()));
  } else {
    // The constant without values marks the model as one that has no weights.
    value = oplist::placeholder(listing.graph(), "",
                                {workspace_.constant(Constant::shape_only(dtype, {}))},
                                {{dtype, shape}})[0];
  }
  workspace_.absent.erase(op_.inputs[index]);
  workspace_.blobs[op_.inputs[index]] = value;
  return input(index);
}

Dim Call::assumed_width() const {
  if (!workspace_.listing.options().random_weights_seed || op_.outputs.empty())
    return Dim::unknown();
  const std::vector<Operation>& ops = workspace_.predict_net.ops;
  auto next = std::ranges::find(ops, &op_, [](const Operation& op) { return &op; });
  std::string blob = op_.outputs[0];
  while (next != ops.end() && ++next != ops.end()) {
    if (next->inputs.empty() || next->outputs.empty() || next->inputs[0] != blob) continue;
    Attributes attributes = next->attributes;
    const Integers shape = attributes.integers("shape");
    if (next->type == "Reshape" && shape.size() == 2 && shape[1] > 0) return shape[1];
    const std::int64_t groups = attributes.integer("group", 1);
    if (groups >= fewest_depthwise_groups) return groups;
    if (groups > 1) return usual_width / groups * groups;
    if (next->type.starts_with("Conv") || next->type.starts_with("FC")) break;
    blob = next->outputs[0];
  }
  return usual_width;
}

bool Call::is_channels_last() {
  const std::string order = string("order", "NCHW");
  require(order == "NCHW" || order == "NHWC", "the order \"", order, "\" is not supported");
  return order == "NHWC";
}

void Call::give(std::size_t index, Wire value) {
  if (index < results_.size()) results_[index] = value;
}

std::vector<Wire> Call::finish() && {
  require(inputs_read_ == input_count(), "expected ", inputs_read_, " inputs but found ",
          input_count());
  require_exact_engines(op_.engines);
  ignore(hints);
  ignore_while("float16_compute", 0);
  require_all_read();
  return std::move(results_);
}

}  // namespace netlift::caffe2
