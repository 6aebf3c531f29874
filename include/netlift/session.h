#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "netlift/model.h"
#include "netlift/options.h"
#include "netlift/results.h"
#include "netlift/tensor.h"

namespace netlift {

/// The time that one of the file's layers took. A layer that was fused into another has no entry.
struct LayerTime {
  /// Both are empty for work that belongs to no layer.
  std::string name;
  std::string type;
  /// What ran, such as "conv 3x3 + bias + relu".
  std::vector<std::string> kernels;
  double milliseconds = 0;
  /// For a node inside an ONNX branch or loop, the name of the model's layer that holds it.
  std::string owner;
};

/// Runs a model. A session owns its threads, its working memory and the model's state, and belongs
/// to one thread at a time: give each thread its own.
///
/// Inputs are checked on every run, and are only read:
///  - Another numeric dtype is rounded for a float input, and otherwise must convert exactly.
///  - An input that has every axis but the batch gains a batch of 1, which the outputs keep.
///  - Anything else is refused, as are inputs that disagree about a size that they share.
///
/// After the first run at a set of shapes, a run allocates no memory, provided that the inputs
/// have the model's dtypes and ranks and that the last run's outputs are no longer held.
/// Shapes that depend on data, and a few rare layers, are the exceptions; see docs/library.md.
class NETLIFT_API Session {
 public:
  /// The first session of a model optimises it and packs its weights; later ones share that work.
  /// Throws, and lists every cause, if the model has unsupported layers or no weights.
  explicit Session(const Model& model, const SessionOptions& options = {});

  /// A session that was moved from can only be assigned to or destroyed.
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Runs a model that has one input: `session.run(image)`.
  Results run(const Tensor& input);

  /// Runs with inputs in the order of Model::inputs: `session.run({left, right})`.
  Results run(std::span<const Tensor> inputs);
  Results run(std::initializer_list<Tensor> inputs);

  /// Runs with inputs by name, in any order: `session.run({{"left", left}, {"right", right}})`.
  /// Only these take an ONNX input that has a default value, which Model::inputs does not list.
  Results run(std::span<const NamedTensor> inputs);
  Results run(std::initializer_list<NamedTensor> inputs);

  /// Runs, and writes into the caller's tensors: `session.run_into({image}, {scores})`.
  /// Both lists are in the model's order. Each output has exactly the dtype and shape of its result
  /// and overlaps no other tensor of the run. After a refusal its elements are unspecified.
  void run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs);
  void run_into(std::initializer_list<Tensor> inputs, std::initializer_list<Tensor> outputs);

  /// A stateful model starts each run where the last one ended. This returns it to the beginning.
  /// Random numbers that have a seed start again too.
  void reset();

  /// Starts the model's random numbers again, as a new session with this seed would.
  void reseed(std::uint64_t seed);

  /// Runs once, and gives the time of each layer in the order in which they ran.
  /// Throws in a reference session.
  std::vector<LayerTime> profile(std::span<const NamedTensor> inputs);

  const Model& model() const;
  /// The threads that a run uses, the caller's included.
  int threads() const;
  /// The working memory that the session keeps between runs: what its largest recent run needed.
  std::int64_t working_bytes() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace netlift
