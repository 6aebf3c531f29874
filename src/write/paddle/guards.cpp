// By default Paddle's predictor moves ops onto oneDNN's kernels and fuses neighbouring ones. Both
// can change the answer, so the program is written to allow each only where it is known to be
// right. The predictor leaves the blocks of loops and branches alone.
//
// The oneDNN kernels drop NaNs, fail on empty tensors, and hand each other layouts that some
// misread. They are worth having only for convolutions and pooling. The predictor
// decides by the dtype of an op's first operand in the order of the slots' names. So any other op
// gets a bool operand in a slot that sorts first, and runs on Paddle's own kernel.
//
// The fusions do not check all that they assume: that nothing else reads the tensor in between,
// that it is float32, that a weight is not shared, that an op has fused nothing yet. A barrier
// stands between such ops: `elementwise_max(x, x)`, which no pass knows.
#include <algorithm>
#include <set>

#include "base/fail.h"
#include "read/paddle/program.h"
#include "write/paddle/dialect.h"

namespace netlift::paddle_writer {
namespace {

using writing::Step;
using OpTypes = std::set<std::string_view>;

bool is_convolution(const Step& step) { return step.type.find("conv") != std::string::npos; }

bool is_arithmetic(const Step& step) {
  static const OpTypes types{"elementwise_add", "elementwise_sub", "elementwise_mul",
                             "elementwise_div"};
  return types.contains(step.type);
}

bool is_fusable_activation(const Step& step) {
  static const OpTypes types{"abs",        "gelu",  "hard_sigmoid", "hard_swish",
                             "leaky_relu", "mish",  "sigmoid",      "softplus",
                             "sqrt",       "swish", "tanh"};
  return types.contains(step.type);
}

bool has_onednn_kernel(const Step& step) {
  static const OpTypes types{"bilinear_interp_v2",
                             "cast",
                             "concat",
                             "elu",
                             "exp",
                             "expand_v2",
                             "layer_norm",
                             "matmul_v2",
                             "nearest_interp_v2",
                             "pad3d",
                             "pool2d",
                             "prelu",
                             "reduce_max",
                             "reduce_mean",
                             "reduce_min",
                             "reduce_sum",
                             "reshape2",
                             "scale",
                             "shape",
                             "slice",
                             "squeeze2",
                             "transpose2"};
  return types.contains(step.type) || is_convolution(step) || is_arithmetic(step) ||
         is_fusable_activation(step);
}

bool is_fusable_pair(const Step& source, const Step& reader) {
  const auto follows = [&](const OpTypes& types) { return types.contains(source.type); };
  const bool is_product = source.type == "matmul_v2" || is_convolution(source);
  const bool takes_more = is_product || is_arithmetic(source);
  if (reader.type == "matmul_v2") return follows({"scale", "transpose2", "reshape2", "squeeze2"});
  if (reader.type == "elementwise_add") return is_product;
  if (is_fusable_activation(reader)) return takes_more || follows({"concat", "softplus"});
  if (reader.type == "scale") return takes_more;
  if (reader.type == "transpose2") return follows({"matmul_v2", "squeeze2", "reshape2"});
  if (reader.type == "reshape2" || reader.type == "unsqueeze2")
    return follows({"transpose2", "elementwise_mul"});
  return false;
}

class PassGuard {
 public:
  explicit PassGuard(writing::Program& program) : program_(program) {}

  void guard() && {
    for (Step& step : program_.main.steps) {
      const bool uses_onednn = suits_onednn(step);
      if (uses_onednn && is_convolution(step)) separate_filter(step);
      if (!uses_onednn) keep_apart(step);
      if (!uses_onednn && may_be_moved(step)) keep_off_onednn(step);
      for (const Value output : step.outputs) producers_[output] = steps_.size();
      steps_.push_back(std::move(step));
    }
    program_.main.steps = std::move(steps_);
  }

 private:
  const writing::Variable& variable(Value value) const { return program_.variables.at(value); }

  bool may_be_moved(const Step& step) const {
    // One pass looks at the op behind any concat's first operand, and crashes if there is none.
    if (step.type == "concat") return true;
    const DType dtype = variable(step.inputs[0]).dtype;
    const bool is_taken = dtype == DType::float32 || dtype == DType::int8 || dtype == DType::uint8;
    return is_taken && has_onednn_kernel(step);
  }

  bool suits_onednn(const Step& step) const {
    if (!is_convolution(step) && step.type != "pool2d") return false;
    const writing::Variable& image = variable(step.inputs[0]);
    return image.dtype == DType::float32 && !writing::depends_on_data(image.shape[0]);
  }

  void keep_apart(Step& step) {
    for (Value& input : step.inputs) {
      const auto found = producers_.find(input);
      if (found == producers_.end() || size_of(variable(input).dtype) < 4) continue;
      if (!is_fusable_pair(steps_[found->second], step)) continue;
      Value& apart = barriers_[input];
      if (!apart)
        apart =
            add_step({"elementwise_max", {{"axis", -1}}, {}, {"X", "Y", "Out"}, {input, input}});
      input = apart;
    }
  }

  void keep_off_onednn(Step& step) {
    if (!flag_) {
      const Value stored =
          writing::add_unread_constant(program_, "netlift_no_onednn", Tensor(DType::boolean, {1}));
      flag_ = add_step({"assign", {}, {}, {"X", "Out"}, {stored}});
    }
    step.slots.emplace(step.slots.begin(), paddle::no_onednn_slot);
    step.inputs.insert(step.inputs.begin(), flag_);
  }

  // Adds a step whose result is like its first operand.
  Value add_step(Step step) {
    const writing::Variable& like = variable(step.inputs[0]);
    step.outputs = {
        writing::add_variable(program_, {text(like.name, "@copy"), like.dtype, like.shape})};
    return steps_.emplace_back(std::move(step)).outputs[0];
  }

  // The oneDNN kernels fail on a filter that convolutions with other settings share.
  void separate_filter(Step& step) {
    Value& filter = step.inputs[1];
    const writing::Variable shared = variable(filter);
    if (!shared.values ||
        settings_.emplace(filter, step.attributes).first->second == step.attributes)
      return;
    filter = writing::add_unread_constant(
        program_, text(shared.name, "_copy_", program_.constants.size()), shared.values);
  }

  writing::Program& program_;
  std::vector<Step> steps_;
  std::map<Value, std::size_t> producers_;
  std::map<Value, Value> barriers_;
  std::map<Value, Attributes> settings_;
  Value flag_;
};

}  // namespace

void guard_against_passes(writing::Program& program) { PassGuard(program).guard(); }

}  // namespace netlift::paddle_writer
