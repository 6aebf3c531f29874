#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "netlift/export.h"
#include "netlift/model.h"
#include "netlift/results.h"

namespace netlift {

enum class TargetFormat : std::uint8_t {
  onnx,    // One file.
  paddle,  // A folder that holds inference.pdmodel and inference.pdiparams.
};

struct ConvertOptions {
  TargetFormat to = TargetFormat::onnx;
  /// How convolution kernels, dense weights and embedding tables are stored; by default as in the
  /// model's LoadOptions. It does not change the arithmetic.
  Precision precision = Precision::as_saved;
  /// Changes the inputs and outputs that are channels-last images to NCHW.
  bool channels_first = false;

  /// Inputs for the check, in the source's layout. Any that are missing get seeded random values.
  std::vector<NamedTensor> inputs;
  /// The largest error that the check lets pass, as a share of an output's largest value.
  /// By default 1e-4, or 1e-2 where weights or arithmetic are rounded to 16 bits.
  std::optional<double> tolerance;
  /// The threads for the check's runs. 0 stands for the cores that the process may use.
  int threads = 0;

  // The rest are for ONNX alone.

  /// From 11 to 23; by default 17, or 18 if the model needs it.
  std::optional<int> opset;
  /// Puts the weights in `<path>.data`, as is done anyway above 2 GB. If other weights already have
  /// that name, the new ones get a different one; see Conversion::files.
  bool external_data = false;
  /// Text to store with the model, on top of the source's own metadata. An entry that is empty
  /// is left out.
  std::map<std::string, std::string> metadata;
};

/// What `convert` wrote, and how it compared with the source.
struct Conversion {
  /// A value that the source carries between runs. Feed `output` to the next run as `input`.
  struct State {
    std::string input;
    std::string output;
    /// What to feed to the first run. An empty Tensor stands for zeros.
    Tensor initial;
  };
  /// How far one of the source's outputs was from the same output of the written model.
  struct Check {
    std::string output;
    double largest_error = 0;
    /// The same as a share of the output's largest value.
    double relative_error = 0;
  };

  std::vector<std::filesystem::path> files;
  std::int64_t bytes = 0;
  std::int64_t nodes = 0;
  /// The written model's inputs and outputs: the source's, then one for each state.
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<State> states;
  std::vector<Check> checks;
  double tolerance = 0;
  /// What a program should show to its user.
  std::vector<std::string> notes;
};

/// Writes the model in another format, reads that back, and compares the two on sample inputs.
///
///     netlift::convert(netlift::Model::load("digits.keras"), "digits.onnx");
///
/// Throws ErrorKind::unsupported if they differ, or if the target cannot express the model, in
/// which case the message lists every such layer. Whatever was at `path` is replaced only on
/// success. The same model and options always give the same bytes.
NETLIFT_API Conversion convert(const Model& model, const std::filesystem::path& path,
                               const ConvertOptions& options = {});

/// Throws the Error that `convert` would if a model of this format cannot be written to `path`.
/// Call it before long work, such as training, whose result is to be saved there.
NETLIFT_API void check_destination(const std::filesystem::path& path,
                                   TargetFormat format = TargetFormat::onnx);

}  // namespace netlift
