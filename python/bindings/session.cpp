#include "bindings/session.h"

#include "base/fail.h"
#include "bindings/arrays.h"
#include "bindings/gil.h"

namespace netlift::python {
namespace {

// The name of an input that is given by position. The session refuses one too many.
std::string_view name_at(const Model& model, std::size_t index) {
  return index < model.inputs().size() ? model.inputs()[index].name : std::string_view();
}

bool is_mapping(nb::handle value) {
  return nb::isinstance<nb::dict>(value) ||
         (array_rank(value) < 0 &&
          nb::isinstance(value, nb::module_::import_("collections.abc").attr("Mapping")));
}

// For a model with one input, a list is that input's rows, unless it only wraps the whole input.
bool lists_inputs(const Model& model, nb::handle value) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) return false;
  if (model.inputs().size() != 1) return true;
  const auto& shape = model.inputs()[0].shape;
  return nb::len(value) == 1 && shape && array_rank(nb::object(value[0])) == std::ssize(*shape);
}

}  // namespace

HeldArray hold_input(const Model& model, std::string_view name, nb::handle value) {
  try {
    return hold_array(value);
  } catch (const Error& error) {
    raise("InputError", text(model.name(), ": input \"", name, "\" ", error.what()));
  }
}

Runner::Runner(const Model& model, const SessionOptions& options, bool is_forgetful)
    : session_(unlocked("UnsupportedError", [&] { return Session(model, options); })),
      resets_(is_forgetful && model.is_stateful()) {
  for (const TensorInfo& output : model.outputs()) output_names_.push_back(str_of(output.name));
}

template <class Inputs>
nb::dict Runner::compute(const Inputs& inputs) {
  const Results results = unlocked("InputError", [&] {
    const std::scoped_lock turn(mutex_);
    if (resets_) session_.reset();
    return session_.run(inputs);
  });
  nb::dict outputs;
  auto name = output_names_.begin();
  for (const NamedTensor& output : results) outputs[*name++] = array_of(output.tensor);
  return outputs;
}

nb::dict Runner::run(nb::handle inputs) {
  if (lists_inputs(model_, inputs)) return run_in_order(inputs);
  if (is_mapping(inputs)) return run_by_name(inputs);
  return compute(hold_input(model_, name_at(model_, 0), inputs).tensor);
}

// Each array is held here, since another thread may change the caller's list or dict meanwhile.
nb::dict Runner::run_in_order(nb::handle inputs) {
  std::vector<nb::object> arrays;
  std::vector<Tensor> tensors;
  for (const nb::handle value : inputs) {
    auto [array, tensor] = hold_input(model_, name_at(model_, tensors.size()), value);
    arrays.push_back(std::move(array));
    tensors.push_back(std::move(tensor));
  }
  return compute(tensors);
}

nb::dict Runner::run_by_name(nb::handle inputs) {
  const auto by_name =
      nb::isinstance<nb::dict>(inputs)
          ? nb::borrow<nb::dict>(inputs)
          : nb::borrow<nb::dict>(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(inputs));
  std::vector<nb::object> arrays;
  std::vector<NamedTensor> tensors;
  for (const auto [key, value] : by_name) {
    const char* name = nb::isinstance<nb::str>(key) ? nb::borrow<nb::str>(key).c_str() : nullptr;
    if (name == nullptr) {
      raise("InputError",
            text(model_.name(), ": an input's name must be a str, not ", nb::repr(key).c_str()));
    }
    auto [array, tensor] = hold_input(model_, name, value);
    arrays.push_back(std::move(array));
    tensors.push_back({name, std::move(tensor)});
  }
  return compute(tensors);
}

void Runner::reset() {
  unlocked("Error", [&] {
    const std::scoped_lock turn(mutex_);
    session_.reset();
  });
}

}  // namespace netlift::python
