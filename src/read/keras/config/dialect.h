#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "netlift/options.h"
#include "read/keras/container.h"
#include "read/keras/json.h"

namespace netlift::keras {

/// Major, minor and patch number.
using Release = std::array<int, 3>;

/// The Keras that saved a file, which decides what its layers compute.
///
/// A file may leave its release or its backend open. A question that the file cannot settle throws
/// NotSupported and names the option that can, so ask only where the answer changes the result.
class Dialect {
 public:
  /// From what the options say, else from what the file records, else from its vocabulary.
  Dialect(const Container& file, Json architecture, bool has_weights, const LoadOptions& options);

  /// True for this release of Keras and later ones. From 2.4 on, tf.keras has Keras's numbers.
  bool is_since(Release release) const;
  /// True if the file shows that. It never throws.
  bool is_surely_since(Release release) const { return keras_.first >= release; }
  /// True if the file shows that it is from an earlier release. It never throws.
  bool is_surely_before(Release release) const { return keras_.last < release; }
  /// True for the tf.keras of this release of TensorFlow or a later one, and for Keras 3.
  bool is_since_tensorflow(Release release) const;
  /// True for Keras 1 and for Keras 2.0 to 2.3, which are not tf.keras.
  bool is_standalone() const;
  bool is_surely_tf_keras() const { return tensorflow_.first >= Release{1, 13}; }

  /// True for the backend of this name: "tensorflow".
  bool runs_on(std::string_view backend) const;
  /// Theano convolves where the other backends correlate, and pads in its own way.
  bool is_theano() const { return generation < 3 && runs_on("theano"); }

  /// For the user: "Keras 2.0.8 on Theano".
  std::string description() const;

  /// Keras 1, 2 or 3.
  int generation = 2;
  /// Empty if nothing tells.
  std::string backend;
  /// The layout for layers that took it from Keras's global settings and did not record it: that of
  /// the layers that do record one. No value if there are none, or they disagree.
  std::optional<bool> channels_first;
  /// The weights are in the HDF5 layout that came before `.keras` and `.weights.h5`.
  bool has_listed_weights = false;

 private:
  /// The releases that may have saved the file, both ends included.
  struct Range {
    Release first{};
    Release last{};
  };

  void read_version(Json architecture);
  void narrow_by_vocabulary(Json architecture);
  bool is_since(const Range& range, Release release, std::string_view library,
                std::string_view prefix) const;

  std::string version_;
  Range keras_;
  /// Zeros stand for standalone Keras.
  Range tensorflow_;
  /// An architecture alone gives no answers, so doubts about it go to the latest release.
  bool has_weights_;
};

}  // namespace netlift::keras
