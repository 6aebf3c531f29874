#pragma once

#include <mutex>
#include <vector>

#include "bindings/gil.h"
#include "bindings/submodule.h"
#include "netlift/session.h"

namespace netlift::python {

/// Whether `value` lists the model's inputs in order, rather than the rows of its only input. For a
/// model with one input, it does only if its one item is an array that has the input's full rank.
bool is_list_of_inputs(const Model& model, nb::handle value);

/// Python's `netlift.Session`, which takes and gives Python objects. A Session belongs to one
/// thread at a time, so calls from several threads wait for a mutex.
class PythonSession {
 public:
  /// With `resets_each_run`, no state is carried from run to run, as `Model.run` promises.
  PythonSession(const Model& model, const SessionOptions& options, bool resets_each_run);

  /// Takes one array, a sequence of them in the model's order, or a mapping from names.
  nb::dict run(nb::handle inputs);
  void reset();
  void reseed(std::uint64_t seed);

  /// Calls `use` with the library's session, without the GIL.
  template <class Use>
  auto call(const Use& use) {
    const GilReleased released;
    const std::scoped_lock lock(mutex_);
    if (resets_each_run_) session_.reset();
    return use(session_);
  }

 private:
  nb::dict run_in_order(nb::handle inputs);
  template <class Inputs>
  nb::dict compute(const Inputs& inputs);

  Session session_;
  const Model& model_ = session_.model();
  bool resets_each_run_;
  /// Made once, since a small model's run takes little longer than making its keys would.
  std::vector<nb::str> output_names_;
  std::mutex mutex_;
};

}  // namespace netlift::python
