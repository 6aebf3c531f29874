#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "read/keras/config/architecture.h"
#include "read/keras/translation/settings.h"

namespace netlift::keras {

using Sizes = std::vector<std::int64_t>;

/// A tensor that passes between layers, with what Keras attaches to it.
struct KerasTensor {
  KerasTensor(Wire value = {}, Wire mask = {}) : value(value), mask(std::make_shared<Wire>(mask)) {}

  Wire value;
  /// The mask, which may be an absent Wire. Keras stores it on the tensor object, so all copies
  /// share it, and a layer that changes it affects every later reader.
  std::shared_ptr<Wire> mask;
  /// Set if Keras holds the tensor as float16 or bfloat16. netlift computes `value` in float32.
  std::optional<DType> half_dtype;
  std::string name;
  /// True if it depends on an unsupported layer. Its shape may then be partly unknown, so a later
  /// layer that fails on it is not at fault.
  bool follows_unsupported = false;
};

/// The inputs or the outputs of a layer. The implicit constructors let a layer return a plain Wire.
struct KerasTensors : std::vector<KerasTensor> {
  KerasTensors() = default;
  KerasTensors(const KerasTensor& tensor) { push_back(tensor); }
  KerasTensors(Wire value, Wire mask = {}) { emplace_back(value, mask); }
  KerasTensors(const std::vector<Wire>& values) : vector(values.begin(), values.end()) {}

  std::vector<Wire> values() const;
  bool any_follows_unsupported() const;
  bool any_has_mask() const;
};

/// What a weight is for. That decides whether Keras trains it, which affects its position in a
/// file, and the range of the random values that stand in for a missing weight.
enum class WeightRole : std::uint8_t { kernel, offset, scale, statistic, variance, counter, alias };

class Translator;

/// One call of one layer. The function that translates the layer gets its inputs, settings and
/// weights from here.
class LayerCall {
 public:
  LayerCall(Translator& translator, Layer& layer, KerasTensors inputs);
  /// A call of a layer that this one wraps.
  LayerCall sublayer_call(Layer& wrapped, KerasTensors inputs) const;
  /// Adds the layer's nodes to the graph, and checks that every setting was read.
  KerasTensors run();
  /// True if the call has training=True and this release obeys that under `predict`. `by_default`
  /// is what the layer takes training=None to mean.
  bool is_training(bool by_default = false) const;
  /// Fails as unsupported if the layer has dropout or noise and `is_training`, since its result is
  /// then random.
  void check_training() const;

  const Dialect& dialect() const;
  int major_version() const { return dialect().major_version; }
  Graph& graph() const;
  /// The wrapped layer with this key. Fails if there is none.
  Layer& sublayer(std::string_view key) const;

  /// The float dtype that the layer computes in.
  DType dtype() const;
  /// The only input, or one of several, cast to `dtype()`.
  Wire input() const;
  Wire input(std::size_t index) const;
  /// The input as Keras's autocast leaves it: floats are cast to `dtype()`, and integers and
  /// booleans are not. For layers that only move elements around.
  Wire autocast_input() const;
  Wire autocast_input(std::size_t index) const;
  /// True if a `mask` argument overrides the inputs' own masks. In Keras 2 even mask=None does.
  bool has_mask_argument();
  /// The `mask` argument, or else the first input's mask, as booleans. Absent if there is none.
  Wire mask();
  /// Like `mask`, but not cast to booleans. Some layers multiply by a mask of numbers.
  Wire raw_mask();
  /// The mask that a layer with `supports_masking` attaches to its output.
  Wire output_mask();
  /// Converts a mask argument to the boolean form that a KerasTensor carries.
  Wire propagated_mask(Wire given) const;
  /// Returns `mask` if `is_kept()`, and else no mask. If `is_kept` throws UnknownDialect, only the
  /// outputs that really use the mask become unsupported, not the whole layer.
  Wire mask_if(Wire mask, const std::function<bool()>& is_kept) const;
  /// The tensor that an argument stands for; null if it is a plain value.
  const KerasTensor* tensor(Json argument) const;
  /// An argument that is one tensor or one constant array, in its own dtype; absent for None.
  Wire operand(Json argument) const;
  /// All the tensors and constant arrays in an argument, which may be a nested list or dict. Keras
  /// 2 saves an array as plain lists, just like a list of arrays. So lists with more than `rank`
  /// axes are taken for lists of arrays.
  KerasTensors tensors(Json argument, int rank = Tensor::max_rank) const;
  /// A constant of this dtype from a number or nested lists of numbers.
  Wire constant(Json values, DType dtype) const;

  /// Declares the layer's next weight, and returns it in `dtype()`. Weights must be declared in the
  /// order in which Keras creates them.
  Wire weight(const std::string& name, const Sizes& shape, WeightRole role,
              std::optional<Sizes> other_shape = {});
  /// Declares a bias of this shape and adds it to x, if the layer has "use_bias".
  Wire add_bias(Wire x, const Sizes& shape, const std::string& name = "bias");

  Translator& translator;
  Layer& layer;
  LayerSettings settings;
  /// The tensors and constants in the first argument.
  KerasTensors inputs;
  /// The tensors in all the arguments, by the JSON that stands for each.
  std::map<Json, KerasTensor> passed_tensors;
  /// The `training` argument in effect. Absent if none was given, in which case `predict` passes
  /// False.
  Json training;
  bool has_mask_by_position = false;

 private:
  void read_policy();
  void check_policy() const;

  DType dtype_ = DType::float32;
  DType weight_dtype_ = DType::float32;
  std::optional<DType> half_dtype_;
  /// True if the layer's dtype policy names an integer or boolean dtype.
  bool has_integer_policy_ = false;
  std::size_t weights_declared_ = 0;
};

/// The name of a dtype or a dtype policy, however the config writes it; empty if it has none.
std::string policy_name(Json policy);

/// True for a number or an array that is written out in the file, and false for tensors or lists of
/// them.
bool is_constant(Json argument);

/// Casts a float16 or bfloat16 value to float32, and records its dtype in `half_dtype`.
KerasTensor half_as_float32(Wire x);

}  // namespace netlift::keras
