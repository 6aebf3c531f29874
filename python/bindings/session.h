#pragma once

#include <mutex>
#include <vector>

#include "bindings/arrays.h"
#include "netlift/session.h"

namespace netlift::python {

/// `hold_array` for one of a model's inputs, which raises an InputError that names it.
HeldArray hold_input(const Model& model, std::string_view name, nb::handle value);

/// A session that takes and gives Python's objects. Calls from several threads take turns.
class Runner {
 public:
  /// A forgetful one starts every run from the model's initial state.
  Runner(const Model& model, const SessionOptions& options, bool is_forgetful);

  /// Takes one array, a sequence of them in the model's order, or a mapping from names.
  nb::dict run(nb::handle inputs);
  void reset();

 private:
  nb::dict run_in_order(nb::handle inputs);
  nb::dict run_by_name(nb::handle inputs);
  template <class Inputs>
  nb::dict compute(const Inputs& inputs);

  Session session_;
  const Model& model_ = session_.model();
  bool resets_;
  std::vector<nb::str> output_names_;
  std::mutex mutex_;
};

}  // namespace netlift::python
