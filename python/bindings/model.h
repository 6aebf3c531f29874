#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "bindings/gil.h"
#include "bindings/submodule.h"
#include "netlift/model.h"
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
