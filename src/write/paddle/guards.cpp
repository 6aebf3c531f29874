// By default Paddle's predictor moves ops onto oneDNN's kernels and fuses neighbouring ops. Both
// can change the answer, so this pass allows each only where it is known to be right. Only the main
// block needs it, since the predictor does not optimise loops and branches.
//
// The oneDNN kernels drop NaNs, fail on empty tensors, and pass on memory layouts that some of them
// misread. They are worth having only for convolutions and pooling. The predictor decides whether
// to use oneDNN from the dtype of the operand whose slot name sorts first. So every other op gets
// an unused bool operand in such a slot, and then runs on Paddle's own kernel.
//
// The fusions do not check all that they assume: that nothing else reads the tensor in between,
// that it is float32, that a weight is not shared, that an op has not been fused before. Ops that
// would be fused are separated by a barrier, `elementwise_max(x, x)`, which no pass recognises.
#include <set>

#include "base/fail.h"
#include "read/paddle/program.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

using OpTypes = std::set<std::string_view>;

bool is_convolution(const TargetOp& op) { return op.type.find("conv") != std::string::npos; }

bool is_arithmetic(const TargetOp& op) {
  static const OpTypes types{"elementwise_add", "elementwise_sub", "elementwise_mul",
                             "elementwise_div"};
  return types.contains(op.type);
}

bool is_fusable_activation(const TargetOp& op) {
  static const OpTypes types{"abs",        "gelu",  "hard_sigmoid", "hard_swish",
                             "leaky_relu", "mish",  "sigmoid",      "softplus",
                             "sqrt",       "swish", "tanh"};
  return types.contains(op.type);
}

bool has_onednn_kernel(const TargetOp& op) {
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
  return types.contains(op.type) || is_convolution(op) || is_arithmetic(op) ||
         is_fusable_activation(op);
}

bool is_fusable_pair(const TargetOp& source, const TargetOp& reader) {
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
  explicit PassGuard(TargetProgram& program) : program_(program) {}

  void guard() && {
    for (TargetOp& op : program_.main.ops) {
      const bool uses_onednn = suits_onednn(op);
      if (uses_onednn && is_convolution(op)) separate_filter(op);
      if (!uses_onednn) add_barriers(op);
      if (!uses_onednn && may_run_on_onednn(op)) keep_off_onednn(op);
      for (const Value output : op.outputs) producers_[output] = ops_.size();
      ops_.push_back(std::move(op));
    }
    program_.main.ops = std::move(ops_);
  }

 private:
  const Variable& variable(Value value) const { return program_.variables.at(value); }

  bool may_run_on_onednn(const TargetOp& op) const {
    // One pass looks up the producer of every concat's first operand, and crashes if there is none.
    if (op.type == "concat") return true;
    const DType dtype = variable(op.inputs[0]).dtype;
    const bool is_taken = dtype == DType::float32 || dtype == DType::int8 || dtype == DType::uint8;
    return is_taken && has_onednn_kernel(op);
  }

  bool suits_onednn(const TargetOp& op) const {
    if (!is_convolution(op) && op.type != "pool2d") return false;
    const Variable& image = variable(op.inputs[0]);
    return image.dtype == DType::float32 && !depends_on_data(image.shape[0]);
  }

  void add_barriers(TargetOp& op) {
    for (Value& input : op.inputs) {
      const auto found = producers_.find(input);
      if (found == producers_.end() || size_of(variable(input).dtype) < 4) continue;
      if (!is_fusable_pair(ops_[found->second], op)) continue;
      Value& apart = barriers_[input];
      if (!apart)
        apart =
            add_step({"elementwise_max", {{"axis", -1}}, {}, {"X", "Y", "Out"}, {input, input}});
      input = apart;
    }
  }

  void keep_off_onednn(TargetOp& op) {
    if (!flag_) {
      const Value stored =
          add_unread_constant(program_, "netlift_no_onednn", Tensor(DType::boolean, {1}));
      flag_ = add_step({"assign", {}, {}, {"X", "Out"}, {stored}});
    }
    op.slots.emplace(op.slots.begin(), netlift::paddle::no_onednn_slot);
    op.inputs.insert(op.inputs.begin(), flag_);
  }

  // Adds an op whose result has the dtype and shape of its first operand.
  Value add_step(TargetOp op) {
    const Variable& like = variable(op.inputs[0]);
    op.outputs = {add_variable(program_, {text(like.name, "@copy"), like.dtype, like.shape})};
    return ops_.emplace_back(std::move(op)).outputs[0];
  }

  // Gives a convolution its own copy of a filter that one with other attributes reads too. The
  // oneDNN kernels fail on such a shared filter.
  void separate_filter(TargetOp& op) {
    Value& filter = op.inputs[1];
    const Variable shared = variable(filter);
    if (!shared.values || settings_.emplace(filter, op.attributes).first->second == op.attributes)
      return;
    filter = add_unread_constant(program_, text(shared.name, "_copy_", program_.constants.size()),
                                 shared.values);
  }

  TargetProgram& program_;
  std::vector<TargetOp> ops_;
  std::map<Value, std::size_t> producers_;
  std::map<Value, Value> barriers_;
  std::map<Value, Attributes> settings_;
  Value flag_;
};

}  // namespace

void guard_against_passes(TargetProgram& program) { PassGuard(program).guard(); }

}  // namespace netlift::write::paddle
