#include "bindings/session.h"

#include "bindings/arrays.h"
#include "bindings/objects.h"

namespace netlift::python {
namespace {

// An index past the last input has no name. The session then refuses the number of inputs.
BorrowedArray borrow_input_at(const Model& model, std::size_t index, nb::handle value) {
  const bool exists = index < model.inputs().size();
  return borrow_input(model, exists ? model.inputs()[index].name : std::string_view(), value);
}

bool is_mapping(nb::handle value) {
  return nb::isinstance<nb::dict>(value) ||
         (array_rank(value) < 0 && nb::isinstance(value, imported("collections.abc", "Mapping")));
}

}  // namespace

bool is_list_of_inputs(const Model& model, nb::handle value) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) return false;
  if (model.inputs().size() != 1) return true;
  const auto& shape = model.inputs()[0].shape;
  return nb::len(value) == 1 && shape && array_rank(nb::object(value[0])) == std::ssize(*shape);
}

PythonSession::PythonSession(const Model& model, const SessionOptions& options,
                             bool resets_each_run)
    : session_(without_gil("Error", [&] { return Session(model, options); })),
      resets_each_run_(resets_each_run && model.is_stateful()) {
  for (const TensorInfo& output : model.outputs()) output_names_.push_back(to_python(output.name));
}

template <class Inputs>
nb::dict PythonSession::compute(const Inputs& inputs) {
  const Results results = call([&](Session& session) { return session.run(inputs); });
  nb::dict outputs;
  auto name = output_names_.begin();
  for (const NamedTensor& output : results) outputs[*name++] = to_numpy(output.tensor);
  return outputs;
}

nb::dict PythonSession::run(nb::handle inputs) {
  return raising("InputError", [&] {
    if (is_list_of_inputs(model_, inputs)) return run_in_order(inputs);
    if (is_mapping(inputs)) return compute(BorrowedInputs(model_, inputs).tensors);
    return compute(borrow_input_at(model_, 0, inputs).tensor);
  });
}

nb::dict PythonSession::run_in_order(nb::handle inputs) {
  // Another thread may change the caller's list during the run, so each array is referenced here.
  std::vector<nb::object> arrays;
  std::vector<Tensor> tensors;
  for (const nb::handle value : inputs) {
    auto [array, tensor] = borrow_input_at(model_, tensors.size(), value);
    arrays.push_back(std::move(array));
    tensors.push_back(std::move(tensor));
  }
  return compute(tensors);
}

void PythonSession::reseed(std::uint64_t seed) {
  call([seed](Session& session) { session.reseed(seed); });
}

void PythonSession::reset() {
  call([](Session& session) { session.reset(); });
}

}  // namespace netlift::python
