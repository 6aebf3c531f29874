#pragma once

#include <memory>
#include <vector>

#include "bindings/session.h"
#include "netlift/model.h"

namespace netlift::python {

/// Python's `netlift.Model`. A binding takes one as `const PythonModel&`.
struct PythonModel {
  nb::dict run(nb::handle inputs);

  Model model;
  SessionOptions options;
  /// What `netlift.load` was given, for pickling.
  nb::object origin;
  /// The sessions that no thread is using, guarded by the GIL. The last is the warmest.
  std::vector<std::unique_ptr<Runner>> idle;

  PythonModel(const Model& model, const SessionOptions& options, nb::object origin)
      : model(model), options(options), origin(std::move(origin)) {}
  PythonModel(PythonModel&&) = default;
};

/// As a `netlift.TensorInfo`.
nb::object object_of(const TensorInfo& info);

/// As a `netlift.ModelFiles`, and back. The latter refers to the object's bytes.
nb::object object_of(ModelFiles files);
ModelFiles files_in(nb::handle given);

/// `origin` is an Origin of netlift/_loading.py, which has checked the options' types.
LoadOptions options_in(nb::handle origin);

}  // namespace netlift::python
