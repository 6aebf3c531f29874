#pragma once

#include <memory>
#include <vector>

#include "bindings/session.h"
#include "netlift/model.h"

namespace netlift::python {

/// Python's `netlift.Model`. A binding takes one as `const PythonModel&`.
struct PythonModel {
  PythonModel(const Model& model, const SessionOptions& options, nb::object origin)
      : model(model), options(options), origin(std::move(origin)) {}
  PythonModel(PythonModel&&) = default;

  /// Borrows an idle session, or makes one, so that any number of threads can run at once.
  nb::dict run(nb::handle inputs);

  Model model;
  SessionOptions options;
  /// The `Origin` of netlift/_loading.py: what `netlift.load` was given, kept for pickling.
  nb::object origin;
  /// Guarded by the GIL. The last was used most recently, so its memory is likeliest to be cached.
  std::vector<std::unique_ptr<PythonSession>> idle_sessions;
};

}  // namespace netlift::python
