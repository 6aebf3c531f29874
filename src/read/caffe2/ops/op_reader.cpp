#include "read/caffe2/ops/op_reader.h"

#include <algorithm>

#include "base/option.h"
#include "read/common/names.h"

namespace netlift::caffe2 {
namespace {

// Caffe2's Python helpers put these arguments on every op. They choose among kernels that give the
// same answer.
constexpr std::string_view hints =
    "order use_cudnn exhaustive_search cudnn_exhaustive_search ws_nbytes_limit shared_buffer "
    "deterministic cudnn_state enable_tensor_core force_algo force_algo_fwd force_algo_dgrad "
    "force_algo_wgrad algo convolution_transform_strategy is_test net_pos";

// These engines compute what the op's default code does. Others may not: DNNLOWP, for one, rounds
// to 8 bits.
constexpr std::string_view exact_engines =
    "ARM BLOCK CUDNN DEPTHWISE_3x3 EIGEN IDEEP INTRA_OP_PARALLEL MIOPEN MKLDNN MOBILE NNPACK "
    "PACKED TBB";

void require_exact_engines(std::string engines) {
  std::ranges::replace(engines, ',', ' ');

  for (const std::string_view engine : split_names(engines)) {
    require(engine.empty() || is_among(engine, exact_engines), "the engine \"", engine,
            "\" is not supported");
  }
}

// The number of filters to assume when there is no init net and no later op suggests one.
constexpr std::int64_t usual_width = 64;
// A convolution with this many groups or more is assumed to be depthwise.
constexpr std::int64_t fewest_depthwise_groups = 8;

}  // namespace

Wire OpReader::input(std::size_t index) {
  require(index < input_count(), "expected ", index + 1, " inputs or more but found ",
          input_count());
  inputs_read_ = std::max(inputs_read_, index + 1);
  const Wire value = workspace_.find(op_.inputs[index]);
  require(bool(value), "its input \"", op_.inputs[index], "\" is not computed at inference");
  return value;
}

std::vector<Wire> OpReader::inputs() {
  std::vector<Wire> values{input(0)};
  while (values.size() < input_count()) values.push_back(input(values.size()));
  return values;
}

bool OpReader::is_missing_weight(std::size_t index) const {
  return index < input_count() && workspace_.absent.contains(op_.inputs[index]);
}

Wire OpReader::weight(std::size_t index, const Shape& shape, const Dim& fan_in, DType dtype) {
  if (!is_missing_weight(index)) return input(index);
  OpRecorder& recorder = workspace_.recorder;
  Wire value;
  if (recorder.options().random_weights_seed) {
    require(shape.is_fixed(), "its weights' shape follows from the input's; fix that with ",
            option("shapes"));
    value = workspace_.constant(recorder.missing_weight(dtype, shape.sizes(), fan_in.number()));
  } else {
    // The constant without values marks the model as one that has no weights.
    value = emit_unsupported(recorder.graph(), Error("", ErrorKind::unsupported),
                             {workspace_.constant(Constant::shape_only(dtype, {}))},
                             {{dtype, shape}})[0];
  }
  workspace_.absent.erase(op_.inputs[index]);
  workspace_.blobs[op_.inputs[index]] = value;
  return input(index);
}

Dim OpReader::assumed_width() const {
  if (!workspace_.recorder.options().random_weights_seed || op_.outputs.empty())
    return Dim::unknown();
  const std::vector<Operation>& ops = workspace_.predict_net.ops;
  auto next = std::ranges::find(ops, &op_, [](const Operation& op) { return &op; });
  std::string blob = op_.outputs[0];
  while (next != ops.end() && ++next != ops.end()) {
    if (next->inputs.empty() || next->outputs.empty() || next->inputs[0] != blob) continue;
    OpAttributes attributes(next->attributes);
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

bool OpReader::is_channels_last() { return choice("order", {"NCHW", "NHWC"}) == 1; }

void OpReader::set_output(std::size_t index, Wire value) {
  if (index < results_.size()) results_[index] = value;
}

std::vector<Wire> OpReader::finish() && {
  require(inputs_read_ == input_count(), "expected ", inputs_read_, " inputs but found ",
          input_count());
  require_exact_engines(op_.engines);
  ignore(hints);
  ignore_if_off("float16_compute", 0);
  require_all_read();
  return std::move(results_);
}

}  // namespace netlift::caffe2
