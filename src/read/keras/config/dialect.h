#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "netlift/error.h"
#include "netlift/options.h"
#include "read/keras/config/container.h"
#include "read/keras/config/json.h"

namespace netlift::keras {

/// Major, minor and patch number.
using Release = std::array<int, 3>;

/// Thrown when the result depends on a release or backend that the file does not record. Its
/// message names the option that supplies it, so callers need not suggest another way round.
class UnknownDialect : public Error {
 public:
  explicit UnknownDialect(const std::string& message) : Error(message, ErrorKind::unsupported) {}
};

/// The release and backend of the Keras that saved a file. They decide what its layers compute.
///
/// A file may not record them. A query that the file cannot answer throws UnknownDialect, so make a
/// query only where the answer changes the result.
class Dialect {
 public:
  /// The options take precedence over what the file records. Failing both, the release is inferred
  /// from which settings the config has.
  Dialect(const Container& file, Json architecture, bool has_weights, const LoadOptions& options);

  /// True for this release of Keras and later ones. From 2.4 on, tf.keras and Keras are numbered
  /// alike.
  bool is_since(Release release) const;
  /// Like `is_since`, but false where the file cannot tell. Never throws.
  bool is_surely_since(Release release) const { return keras_.first >= release; }
  /// True if the file is known to be from an earlier release. Never throws.
  bool is_surely_before(Release release) const { return keras_.last < release; }
  /// True for the tf.keras of this release of TensorFlow or a later one, and for Keras 3.
  bool is_since_tensorflow(Release release) const;
  /// True for Keras 1 and for Keras 2.0 to 2.3, which are not tf.keras.
  bool is_standalone() const;
  /// True if the file is known to be from the tf.keras of TensorFlow 1.13 or later. Never throws.
  bool is_surely_tf_keras() const { return tensorflow_.first >= Release{1, 13}; }

  /// True if the model ran on this backend, such as "tensorflow".
  bool runs_on(std::string_view backend) const;
  /// Theano flips kernels (true convolution) where the other backends do not, and pads differently.
  bool is_theano() const { return major_version < 3 && runs_on("theano"); }

  /// For the user: "Keras 2.0.8 on Theano".
  std::string description() const;

  /// Keras 1, 2 or 3.
  int major_version = 2;
  /// Empty if unknown.
  std::string backend;
  /// The data format to assume for layers that took it from Keras's global settings and did not
  /// record it. It is the format of the layers that do record one, and absent if none does or they
  /// disagree.
  std::optional<bool> channels_first;
  /// True if the weights are in the legacy HDF5 layout, which came before `.keras` and
  /// `.weights.h5`.
  bool has_legacy_weights = false;

 private:
  /// The releases that may have saved the file, both ends included.
  struct Range {
    Release first{};
    Release last{};
  };

  void read_version(Json architecture);
  void narrow_release_range(Json architecture);
  bool is_since(const Range& range, Release release, std::string_view library,
                std::string_view prefix) const;

  std::string version_;
  Range keras_;
  /// The release of TensorFlow whose tf.keras saved the file. 0.0.0 stands for standalone Keras.
  Range tensorflow_;
  /// A model without weights cannot give a wrong answer, so queries about it assume the latest
  /// possible release and never throw.
  bool has_weights_;
};

}  // namespace netlift::keras
