#include "read/tensorflow/attributes.h"

#include <set>

#include "base/fail.h"

namespace netlift::tensorflow {

const Attribute& AttributeView::one(Kind kind) const {
  require(!value_->is_list && value_->kind == kind, "it is of the wrong type");
  return *value_;
}

const Attribute& AttributeView::list(Kind kind) const {
  require(value_->is_list && (value_->kind == kind || value_->kind == Kind::none),
          "it is of the wrong type");
  return *value_;
}

DType AttributeView::dtype() const { return dtype_from(one(Kind::type).integers[0]); }

Constant AttributeView::tensor() const {
  const Attribute& value = one(Kind::tensor);
  if (value.error) fail(*value.error);
  return value.tensor;
}

std::vector<std::string> AttributeView::functions() const {
  return (value_->is_list ? list(Kind::function) : one(Kind::function)).texts;
}

NodeAttributes::NodeAttributes(const NodeDef& node) {
  for (const Attribute& attribute : node.attributes) set(attribute.name, AttributeView(&attribute));
}

int NodeAttributes::count(std::string_view name) {
  const std::int64_t value = integer(name);
  if (value >= 1 && value <= max_ports) return static_cast<int>(value);
  fail(subject(name), " is ", value, " but must lie between 1 and ", max_ports);
}

bool is_redundant(std::string_view name, const AttributeView& /*value*/) {
  // These only repeat the dtypes and the number of the operands.
  static const std::set<std::string_view> of_operands{
      "T",          "N",     "U",      "TI",     "Ta",           "Tb",
      "Tin",        "Tcond", "Tidx",   "Tindex", "Tindices",     "Tparams",
      "Taxis",      "Tdim",  "Tperm",  "Tshape", "Tpaddings",    "Tmultiples",
      "Tlen",       "Tk",    "Tshift", "Tcrops", "Tblock_shape", "Tnumsegments",
      "Tlabels",    "Index", "SrcT",   "Tseed",  "T_threshold",  "shape_type",
      "Tsegmentids"};
  static const std::set<std::string_view> hints{
      "use_cudnn_on_gpu", "use_locking", "parallel_iterations", "grad_a", "grad_b",
      "grad_x",           "grad_y"};
  // A name that starts with an underscore is a note for TensorFlow's runtime, such as a device
  // placement. The exception is `_kernel`, which selects a different implementation.
  return (name.starts_with('_') && name != "_kernel") || of_operands.contains(name) ||
         hints.contains(name);
}

}  // namespace netlift::tensorflow
