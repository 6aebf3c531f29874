#include "read/tensorflow/variables.h"

#include <cmath>
#include <utility>

#include "read/common/fatal_error.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {
namespace {

// A variable's value when there is no checkpoint. The ranges keep activations finite if random
// weights are asked for: a vector is positive because it may be a variance, and a kernel is scaled
// by its fan-in.
Constant missing_weight(DType dtype, const Shape& declared, NetworkBuilder& builder) {
  require(declared.is_fixed(), "there is no checkpoint to give the variable its shape");
  std::vector<std::int64_t> shape = declared.sizes();
  if (shape.size() < 2) return builder.missing_weight(dtype, std::move(shape), 0.5, 1);
  const double fan_in = static_cast<double>(product(std::span(shape).first(shape.size() - 1)));
  const double limit = std::sqrt(3 / std::max(fan_in, 1.0));
  return builder.missing_weight(dtype, std::move(shape), -limit, limit);
}

std::pair<std::string, std::string> resource_key(const NodeDef& variable) {
  const auto text_of = [&](std::string_view name) {
    const Attribute* found = variable.attribute(name);
    return found == nullptr || found->texts.empty() ? std::string() : found->texts[0];
  };
  // TensorFlow's ResourceHandle::ANONYMOUS_NAME, which asks for a variable that is not shared.
  constexpr std::string_view anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  const std::string shared = text_of("shared_name");
  return {text_of("container"), shared.empty() || shared == anonymous ? variable.name : shared};
}

}  // namespace

Variables::Variables(const ModelDef& definitions, const files::Path& index)
    : definitions_(definitions) {
  if (!index.empty()) saved_.emplace(definitions, index);
  // In TensorFlow 2 each node is a separate variable, whatever its shared name.
  if (!definitions.objects.empty()) return;
  for (int node = 0; node < std::ssize(definitions.body.nodes); ++node) {
    const NodeDef& each = definitions.body.nodes[node];
    if (each.is_variable()) nodes_by_resource_[resource_key(each)].push_back(node);
  }
}

std::optional<Constant> Variables::saved_value(const std::vector<int>& nodes) {
  for (const int node : nodes) {
    if (std::optional<Constant> value =
            fatal_on_error(ErrorKind::bad_model, [&] { return saved_->read(node); }))
      return value;
  }
  return std::nullopt;
}

Variable& Variables::at(int node, DType dtype, const Shape& declared, NetworkBuilder& builder) {
  const NodeDef& own = definitions_.body.nodes[node];
  const std::vector<int> nodes =
      nodes_by_resource_.empty() ? std::vector{node} : nodes_by_resource_.at(resource_key(own));
  if (const auto found = variables_.find(nodes[0]); found != variables_.end()) return found->second;
  Variable variable{nodes[0], nullptr, own.op == "VarHandleOp"};
  Constant value;
  if (!saved_) {
    value = missing_weight(dtype, declared, builder);
  } else if (const std::optional<Constant> saved = saved_value(nodes)) {
    value = *saved;
    require(value.dtype() == dtype && may_equal(value.shape(), declared), ErrorKind::bad_model,
            "the variable is ", dtype, " ", declared, " but the checkpoint holds ", value.dtype(),
            " ", value.shape());
  } else {
    variable.error = Error("the checkpoint has no value for this variable", ErrorKind::bad_model);
    require(declared.is_fixed(), *variable.error);
    value = Constant::shape_only(dtype, declared.sizes());
  }
  variable.initial = std::make_shared<SourceWeight>(SourceWeight{own.name, value});
  return variables_[nodes[0]] = std::move(variable);
}

void Variables::forget_writes() {
  for (Variable* variable : std::exchange(states_, {})) variable->is_state = false;
}

void Variables::mark_written(Variable& variable) {
  if (!variable.is_state) states_.push_back(&variable);
  variable.is_state = true;
}

}  // namespace netlift::tensorflow
