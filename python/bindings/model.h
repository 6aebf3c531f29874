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

  /// Lends `use` an idle session, or a new one, so that any number of threads can run at once.
  template <class Use>
  auto with_session(const Use& use) {
    if (idle_sessions.empty())
      idle_sessions.push_back(std::make_unique<PythonSession>(model, options, true));
    const auto put_back = [this](PythonSession* used) { idle_sessions.emplace_back(used); };
    const std::unique_ptr<PythonSession, decltype(put_back)> session(idle_sessions.back().release(),
                                                                     put_back);
    idle_sessions.pop_back();
    return use(*session);
  }

  Model model;
  SessionOptions options;
  /// The `Origin` of netlift/_loading.py: what `netlift.load` was given, kept for pickling.
  nb::object origin;
  /// Guarded by the GIL. The last was used most recently, so its memory is likeliest to be cached.
  std::vector<std::unique_ptr<PythonSession>> idle_sessions;
};

}  // namespace netlift::python
