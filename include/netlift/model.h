#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/files.h"
#include "netlift/layer.h"
#include "netlift/options.h"
#include "netlift/tensor.h"

namespace netlift {

class LoadedModel;

/// A trained network, as its file describes it.
///
/// A Model never changes, so any number of threads may use one. Copying it is cheap: copies, and
/// the sessions made from them, share one set of weights. What its functions return by reference
/// lives as long as any copy or session does.
class NETLIFT_API Model {
 public:
  /// Reads a file or a folder. The format is told from the content, never from the name.
  ///
  /// A model loads even if it has no weights or has layers that netlift cannot compute, so that it
  /// can be inspected. Nothing in the file is executed.
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});

  /// Reads a model of one file from memory. The bytes are not needed afterwards.
  static Model from_bytes(std::span<const std::byte> bytes, const LoadOptions& options = {});

  /// Reads a model of any number of files from memory, and nothing from disk: here
  /// LoadOptions::weights is a name among the files. They are not needed afterwards.
  static Model from_files(const ModelFiles& files, const LoadOptions& options = {});

  /// Moving copies, so a Model is never empty.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;

  /// The file's name, with which every error about this model starts.
  const std::string& name() const;
  /// The format, such as "keras".
  const std::string& format() const;
  /// The framework and version that wrote the file, as far as the file says.
  const std::string& saved_with() const;

  /// The absolute path of every file that the model was read from; none if it came from memory.
  std::vector<std::filesystem::path> paths() const;
  /// Those files as they were loaded, even if they have been replaced or deleted since. Throws if
  /// there are none, or if a large one has been overwritten in place.
  ModelFiles read_files() const;

  /// What a run takes and gives, in the framework's order.
  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;
  /// Inputs of the file that the outputs chosen in LoadOptions do not need. A run ignores them.
  const std::vector<std::string>& unneeded_inputs() const;

  /// The file's own layers, with their settings and weights.
  const std::vector<Layer>& layers() const;
  /// Every layer's outputs, in the order in which they are computed. LoadOptions can make any of
  /// them an output or an input.
  const std::vector<TensorInfo>& tensors() const;

  /// The elements in all weights. A weight that layers share counts once.
  std::int64_t parameters() const;
  /// The multiply-adds in the convolutions and matrix products of one run, with a free batch size
  /// counted as 1. Unknown if they depend on another free size; LoadOptions::shapes can fix it.
  std::optional<std::int64_t> macs() const;

  /// One line for each layer that the outputs need and netlift cannot compute, with the way out.
  /// A Session needs this to be empty.
  const std::vector<std::string>& unsupported() const;
  /// False if the outputs need a weight that the file lacks. A Session needs this to be true.
  bool has_weights() const;
  /// True if a session carries state from one run to the next.
  bool is_stateful() const;
  /// What the reader had to assume about the file. A program should show these to its user.
  const std::vector<std::string>& notes() const;

  /// Text that is stored with an ONNX model, by key.
  const std::map<std::string, std::string>& metadata() const;

  /// All of the above as the JSON object that `netlift inspect --json` prints, in ASCII.
  std::string json() const;

  /// This model as the fast path sees it: after constants and batch normalisation are folded,
  /// transposes cancelled and patterns recognised. Its layers are netlift's own operators, which
  /// may change between releases.
  Model simplified() const;

  /// This model, made stateful: a session gives each of these inputs, by name, the value that the
  /// output it is mapped to had in the last run. A `*` in both names stands for the same text:
  ///
  ///     Session decoder(model.with_feedback({{"past_key_values.*", "present.*"}}));
  ///
  /// The inputs and outputs that are fed back are no longer the model's, unless no output would be
  /// left. A state starts as zeros, with the first run's batch size, and empty along any other free
  /// axis. One that each run appends to, such as a key/value cache, grows in place.
  Model with_feedback(const std::map<std::string, std::string>& outputs_by_input) const;

  /// Values for an input, to time or warm up the model with; the same everywhere for one seed.
  /// Ids that index a table stay within it. `batch` is the size of a free first axis.
  /// Throws if another size is free.
  Tensor random_input(std::string_view name, std::uint64_t seed = 0, std::int64_t batch = 1) const;

 private:
  friend struct ModelAccess;
  explicit Model(std::shared_ptr<const LoadedModel> loaded) : loaded_(std::move(loaded)) {}

  std::shared_ptr<const LoadedModel> loaded_;
};

}  // namespace netlift
