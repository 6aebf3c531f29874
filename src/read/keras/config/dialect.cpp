#include "read/keras/config/dialect.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/fail.h"
#include "base/option.h"

namespace netlift::keras {
namespace {

// The upper bound for a part that a version leaves out: "2.2" is the range from 2.2.0 to 2.2.999.
constexpr int any_number = 999;

// Parses a version such as "2.2.4-tf". The parts that it lacks get the value `missing`.
Release release_of(std::string_view version, int missing) {
  Release release{missing, missing, missing};
  const char* at = version.data();
  const char* end = at + version.size();
  for (int& number : release) {
    at = std::from_chars(at, end, number).ptr;
    if (at == end || *at++ != '.') break;
  }
  return release;
}

// The Keras version that the tf.keras of this TensorFlow writes into its files.
Release keras_in_tensorflow(Release tensorflow) {
  if (tensorflow >= Release{2, 5}) return tensorflow;
  if (tensorflow >= Release{2, 3}) return {2, 4};
  if (tensorflow >= Release{2, 2}) return {2, 3};
  return tensorflow >= Release{1, 13} ? Release{2, 2, 4} : Release{2, 1, 6};
}

// Tells Keras 1, 2 and 3 apart by keys that only one of them writes.
int infer_major_version(Json root) {
  if (root.search("input_dtype") || root.search("nb_filter")) return 1;
  if (root.search("batch_shape") || root.search("keras_history")) return 3;
  return root["module"] && !root.search("batch_input_shape") ? 3 : 2;
}

// The config of the first layer of this class, at any depth.
Json first_config(Json json, std::string_view type) {
  if (json["class_name"].is(type)) return json["config"];
  for (const Json item : json.items()) {
    if (const Json found = first_config(item, type)) return found;
  }
  return {};
}

// True if a layer that accepts a mask is called with no `mask` argument at all. That rules out 3.13
// to 3.15, which always record one, even None, unless they had to cast the layer's input.
bool has_call_without_mask(Json model) {
  constexpr std::string_view mask_consumers[] = {"LSTM",
                                                 "GRU",
                                                 "SimpleRNN",
                                                 "Bidirectional",
                                                 "TimeDistributed",
                                                 "BatchNormalization",
                                                 "GlobalAveragePooling1D"};
  return std::ranges::any_of(model["config"]["layers"].items(), [&](Json layer) {
    const Json call = layer["inbound_nodes"].at(0);
    return std::ranges::count(mask_consumers, layer["class_name"].string_or("")) > 0 &&
           call["args"].size() == 1 && call["kwargs"].items().empty() &&
           call["args"].at(0)["config"]["dtype"].is("float32") &&
           layer["config"]["dtype"]["config"]["name"].is("float32");
  });
}

void gather_layouts(Json json, std::set<bool>& channels_first) {
  for (const Json format : {json["dim_ordering"], json["data_format"]}) {
    if (format.is("th") || format.is("channels_first")) channels_first.insert(true);
    if (format.is("tf") || format.is("channels_last")) channels_first.insert(false);
  }
  for (const Json item : json.items()) gather_layouts(item, channels_first);
}

// Keras 1 records no backend, but it stores each weight under the backend's own name for it.
// TensorFlow ends every name in ":0", and Theano keeps Keras's "dense_1_W". Other names come from
// a converter or from Keras 0, and tell nothing.
std::string backend_by_names(const hdf5::Content& weights) {
  const auto any_ends_with = [&](std::string_view ending) {
    return std::ranges::any_of(weights.arrays,
                               [&](const auto& array) { return array.first.ends_with(ending); });
  };
  if (any_ends_with(":0")) return "tensorflow";
  return any_ends_with("_W") || any_ends_with("_W_i") || any_ends_with("_gamma") ? "theano" : "";
}

std::string first_nonempty(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if(choices, [](const auto& one) { return !one.empty(); });
  return found == choices.end() ? "" : *found;
}

void check_options(const LoadOptions& options) {
  constexpr std::string_view backends[] = {"", "tensorflow", "theano", "cntk", "jax", "torch"};
  require(std::ranges::count(backends, options.keras_backend) > 0, ErrorKind::bad_input,
          option("keras_backend"), " is \"", options.keras_backend,
          "\" but must be tensorflow, theano, cntk, jax or torch");
  std::string_view version = options.keras_version;
  if (version.starts_with("tf-")) version.remove_prefix(3);
  if (version.ends_with("-tf")) version.remove_suffix(3);
  require(options.keras_version.empty() ||
              (release_of(version, 0)[0] > 0 &&
               version.find_first_not_of("0123456789.") == std::string_view::npos),
          ErrorKind::bad_input, option("keras_version"), " is \"", options.keras_version,
          "\" but must be a release such as 3.15, or tf-1.14 for the tf.keras of a TensorFlow");
}

}  // namespace

Dialect::Dialect(const Container& file, Json architecture, bool has_weights,
                 const LoadOptions& options)
    : backend(first_nonempty(
          {options.keras_backend, file.backend, architecture["backend"].string_or("")})),
      has_legacy_weights(file.weights && legacy_weights_group(*file.weights)),
      version_(first_nonempty({options.keras_version, file.keras_version,
                               architecture["keras_version"].string_or("")})),
      has_weights_(has_weights) {
  check_options(options);
  // Weights may have been saved again by another major version, which says nothing of the layers.
  if (version_.empty() &&
      release_of(file.weights_version, 0)[0] == infer_major_version(architecture)) {
    version_ = file.weights_version;
  }
  read_version(architecture);
  if (options.keras_version.empty()) narrow_release_range(architecture);

  if (backend.empty() && major_version < 3) {
    const bool may_be_standalone = tensorflow_.first == Release{} && has_legacy_weights;
    backend = may_be_standalone && file.weights ? backend_by_names(*file.weights) : "tensorflow";
  }
  std::set<bool> layouts;
  gather_layouts(architecture, layouts);
  if (layouts.size() == 1) channels_first = *layouts.begin();
}

void Dialect::read_version(Json architecture) {
  if (version_.starts_with("tf-")) {
    tensorflow_ = {release_of(version_.substr(3), 0), release_of(version_.substr(3), any_number)};
    keras_ = {keras_in_tensorflow(tensorflow_.first), keras_in_tensorflow(tensorflow_.last)};
    return;
  }
  keras_ = {release_of(version_, 0), release_of(version_, any_number)};
  major_version = keras_.first[0] > 0 ? keras_.first[0] : infer_major_version(architecture);
  require(major_version <= 3, ErrorKind::unsupported, "it was saved by Keras ", major_version,
          ", and netlift knows Keras 1, 2 and 3");
  if (keras_.first[0] <= 0) keras_ = {{major_version}, {major_version, any_number}};

  // A version that ends in "-tf" was written by several releases of TensorFlow.
  if (version_.ends_with("-tf")) {
    tensorflow_ = keras_.first >= Release{2, 3}      ? Range{{2, 2}, {2, 2, any_number}}
                  : keras_.first >= Release{2, 2, 4} ? Range{{1, 13}, {2, 1, any_number}}
                                                     : Range{{1, 0}, {1, 12, any_number}};
  } else if (keras_.last >= Release{2, 4}) {
    tensorflow_ = keras_;
    if (keras_.first < Release{2, 5}) {
      tensorflow_.first = keras_.first >= Release{2, 4} ? Release{2, 3} : Release{};
    }
  }
}

// Narrows the range of possible releases when the file's version is missing or ambiguous, by
// looking for settings that some release began or stopped writing.
void Dialect::narrow_release_range(Json architecture) {
  const auto split = [](Range& range, Release release, bool is_since) {
    if (release <= range.first || release > range.last) return;
    if (is_since) range.first = release;
    if (!is_since) range.last = {release[0], release[1] - 1, any_number};
  };
  const Json input = first_config(architecture, "InputLayer");
  if (major_version == 3 && input) {
    split(keras_, {3, 9}, input["ragged"].exists());
    split(keras_, {3, 13}, input["optional"].exists());
    if (input["optional"].exists() && has_call_without_mask(architecture))
      split(keras_, {3, 16}, true);
  }
  if (const Json recurrent = first_config(architecture, "SimpleRNN");
      major_version == 3 && recurrent) {
    split(keras_, {3, 16}, recurrent["seed"].exists());
  }
  if (major_version == 2 && version_.empty()) {
    // Standalone Keras has no ragged inputs, and calls a Functional a Model.
    if (input["ragged"].exists()) split(tensorflow_, {1, 15}, true);
    if (first_config(architecture, "Functional")) {
      split(tensorflow_, {2, 3}, true);
      split(keras_, {2, 4}, true);
    }
  }
  if (!version_.ends_with("-tf")) return;
  // Only the initializers of TensorFlow 1 have a dtype.
  const Json zeros = first_config(architecture, "Zeros");
  if (zeros) split(tensorflow_, {2, 0}, !zeros["dtype"]);
  if (first_config(architecture, "BatchNormalizationV1")) split(tensorflow_, {1, 14}, false);
  // TensorFlow 1.15 and 2.1 write "ragged", and 2.0 between them does not.
  if (input["ragged"].exists() || (input && tensorflow_.last < Release{2, 0})) {
    split(tensorflow_, {1, 15}, input["ragged"].exists());
  }
}

bool Dialect::is_since(const Range& range, Release release, std::string_view library,
                       std::string_view prefix) const {
  if (range.first >= release || range.last < release || !has_weights_) return range.last >= release;
  const std::string number =
      text(release[0], '.', release[1], release[2] > 0 ? text('.', release[2]) : "");
  throw UnknownDialect(text("what it computes changed in ", library, ' ', number,
                            ", and the file does not say which release saved it; name that, as in ",
                            option("keras_version", text(prefix, number))));
}

bool Dialect::is_since(Release release) const { return is_since(keras_, release, "Keras", ""); }

bool Dialect::is_since_tensorflow(Release release) const {
  return is_since(tensorflow_, release, "the tf.keras of TensorFlow", "tf-");
}

bool Dialect::is_standalone() const {
  const bool may_be_tf_keras = tensorflow_.last > Release{};
  if (may_be_tf_keras && tensorflow_.first == Release{} && has_weights_) {
    throw UnknownDialect(
        text("standalone Keras and tf.keras compute it differently, and the file does not say "
             "which saved it; name that, as in ",
             option("keras_version", "2.2.4"), " or ", option("keras_version", "tf-2.15")));
  }
  return !may_be_tf_keras;
}

bool Dialect::runs_on(std::string_view name) const {
  if (backend.empty() && has_weights_) {
    throw UnknownDialect(
        text("what it computes depends on Keras's backend, which the file does not record; name it "
             "with ",
             option("keras_backend"), ": ",
             major_version == 3 ? "tensorflow, jax or torch" : "tensorflow or theano"));
  }
  return backend == name;
}

std::string Dialect::description() const {
  return text("Keras ", version_.empty() ? text(major_version) : version_,
              backend == "theano" ? " on Theano" : "");
}

}  // namespace netlift::keras
