#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/program.h"
#include "runtime/stage.h"

namespace netlift::runtime {

/// Copies a result into the caller's tensor for that output. Fails if their shapes differ.
void copy_to_destination(const std::string& output, const Tensor& result, Tensor destination);

/// Runs a program on a back end. It owns the plans, the buffers and the states, and belongs to one
/// thread at a time. After the first run at a set of shapes, a run allocates nothing, except
/// that memory which a long series of runs has had little use for is given back.
class Engine {
 public:
  Engine(std::shared_ptr<const Program> program, std::unique_ptr<Backend> backend);

  /// `inputs` are in the graph's order and have its dtypes. Returns the outputs in the graph's
  /// order, in a list that is valid until the next run. The tensors in it are the caller's: their
  /// memory is used again only once every copy of the handle is gone.
  /// `destinations`, if there are any, are written and returned instead: one for each output, of
  /// its dtype, and apart from each other and from the inputs. Their shapes are checked here.
  /// A run that fails leaves the states as they were.
  std::span<const Tensor> run(std::span<const Tensor> inputs,
                              std::span<const Tensor> destinations = {},
                              Profile* profile = nullptr);

  /// Runs once and times each step.
  Profile profile(std::span<const Tensor> inputs);

  /// Returns every state to its initial value.
  void reset_states();

  const Backend& backend() const { return *workspace_->backend; }

 private:
  void check_inputs(std::span<const Tensor> inputs) const;
  void trim_now_and_then();

  std::shared_ptr<const Program> program_;
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Stage> stage_;
  // The program's inputs and outputs: the model's own, and then its states.
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  States states_;
  int runs_since_trim_ = 0;
};

}  // namespace netlift::runtime
