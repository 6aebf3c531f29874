#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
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

  /// Calls `use` with the library's session, without the GIL. Ctrl-C stops it.
  template <class Use>
  auto call(const Use& use) {
    const GilReleased released;
    const std::scoped_lock lock(mutex_);
    require(!is_running_, "a signal handler cannot use the session whose run it interrupted");
    is_running_ = true;
    const auto finish = [](bool* is_running) { *is_running = false; };
    const std::unique_ptr<bool, decltype(finish)> guard(&is_running_, finish);
    const Interruptible interruptible;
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
  /// Recursive, so that a signal handler which uses the session gets an error and no deadlock.
  std::recursive_mutex mutex_;
  bool is_running_ = false;
};

/// The sessions behind `Model.run`: one for each thread that is running the model. Those that a
/// burst of threads leaves behind are dropped after a while, with their memory and their threads.
/// It is guarded by the GIL.
class SessionPool {
 public:
  SessionPool() = default;
  SessionPool(SessionPool&&) = default;

  /// The idle session that was used last, as its memory is likeliest to be cached, or a new one.
  std::unique_ptr<PythonSession> take(const Model& model, const SessionOptions& options);
  void put_back(std::unique_ptr<PythonSession> session);
  void drop_idle() { idle_.clear(); }

 private:
  struct Idle {
    std::unique_ptr<PythonSession> session;
    std::uint64_t since_call;
  };

  // The longest idle comes first.
  std::vector<Idle> idle_;
  std::uint64_t calls_ = 0;
};

using Feedback = std::map<std::string, std::string>;

/// Python's `netlift.Model`. A binding takes one as `const PythonModel&`.
struct PythonModel {
  PythonModel(const Model& model, const SessionOptions& options, nb::object origin)
      : model(model), options(options), origin(std::move(origin)) {}
  PythonModel(PythonModel&&) = default;

  /// Lends `use` an idle session, or a new one, so that any number of threads can run at once.
  template <class Use>
  auto with_session(const Use& use) {
    const auto put_back = [this](PythonSession* used) {
      sessions.put_back(std::unique_ptr<PythonSession>(used));
    };
    const std::unique_ptr<PythonSession, decltype(put_back)> session(
        sessions.take(model, options).release(), put_back);
    return use(*session);
  }

  Model model;
  SessionOptions options;
  /// The `Origin` of netlift/_loading.py: what `netlift.load` was given, kept for pickling.
  nb::object origin;
  SessionPool sessions;
  /// The last result of `Model::with_feedback`, kept so that its sessions share packed weights.
  std::optional<std::pair<Feedback, Model>> last_with_feedback;
};

}  // namespace netlift::python
