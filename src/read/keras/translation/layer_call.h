#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "read/keras/architecture.h"
#include "read/keras/settings.h"

namespace netlift::keras {

using Sizes = std::vector<std::int64_t>;

/// A tensor on its way between layers.
struct Flow {
  Flow(Wire value = {}, Wire mask = {}) : value(value), mask(std::make_shared<Wire>(mask)) {}

  Wire value;
  /// Keras hangs the mask on the tensor itself, so a change to it shows in every copy.
  std::shared_ptr<Wire> mask;
  /// The dtype that Keras holds it in, where that is a 16-bit float and `value` is float32.
  std::optional<DType> narrow;
  std::string name;
  /// It depends on a placeholder, so its shape may be known too poorly for a layer to be built.
  bool follows_placeholder = false;
};

/// What a layer returns.
struct Flows : std::vector<Flow> {
  Flows() = default;
  Flows(const Flow& flow) { push_back(flow); }
  Flows(Wire value, Wire mask = {}) { emplace_back(value, mask); }
  Flows(const std::vector<Wire>& values) : vector(values.begin(), values.end()) {}

  std::vector<Wire> values() const;
  bool any_follows_placeholder() const;
  bool any_has_mask() const;
};

/// What a weight is for. It decides whether Keras trains it, and the range of a random stand-in.
enum class Role : std::uint8_t { kernel, offset, scale, statistic, variance, counter, alias };

class Translator;

/// One call of one layer: all that the function that translates it may use.
class Call {
 public:
  Call(Translator& translator, Layer& layer, Flows inputs);
  /// A call of a layer that this one holds.
  Call inner(Layer& held, Flows inputs) const;
  /// Translates the call with its layer's function, and checks that every setting was read.
  Flows run();
  /// True if the model's author asked for this call to behave as in training, and `predict` obeys.
  /// `by_default` is what the layer does when it is told None.
  bool is_training(bool by_default = false) const;
  /// Throws NotSupported if the layer has a rate of dropout or noise, and `is_training`.
  void check_training() const;

  const Dialect& dialect() const;
  int generation() const { return dialect().generation; }
  Graph& graph() const;
  /// The held layer with this key. Fails if there is none.
  Layer& held(std::string_view key) const;

  /// The float dtype that the layer computes in.
  DType dtype() const;
  /// The only input, or one of several, in that dtype.
  Wire input() const;
  Wire input(std::size_t index) const;
  /// The same for a layer that only moves elements: integers and booleans keep their dtype.
  Wire moved_input() const;
  Wire moved_input(std::size_t index) const;
  /// True if a `mask` argument takes the place of the inputs' masks. In Keras 2 even None does.
  bool has_mask_argument();
  /// The mask that was passed as an argument, or else that of the input. It may be absent.
  Wire mask();
  /// The same in its own dtype, for the layers that multiply by it.
  Wire mask_weights();
  /// The mask that a layer which supports masking hands on.
  Wire output_mask();
  /// A mask argument in the form in which masks travel between layers, which is boolean.
  Wire travelling_mask(Wire given) const;
  /// `mask`, or none, as a question to the dialect decides. If the file cannot tell, only the
  /// outputs that come to depend on the mask are refused.
  Wire mask_if(Wire mask, const std::function<bool()>& is_kept) const;
  /// The tensor that an argument stands for; null if it is a plain value.
  const Flow* tensor(Json argument) const;
  /// An argument that is one tensor or one constant array, in its own dtype; absent for None.
  Wire operand(Json argument) const;
  /// The tensors and constant arrays in an argument that is one of them or a structure of them.
  /// Keras 2 writes an array as plain lists, so those are split until they have at most `rank`
  /// axes.
  Flows tensors(Json argument, int rank = Tensor::max_rank) const;
  /// A constant of this dtype from a number or nested lists of numbers.
  Wire constant(Json values, DType dtype) const;

  /// Declares the layer's next weight, and returns it in the layer's dtype.
  Wire weight(const std::string& name, const Sizes& shape, Role role,
              std::optional<Sizes> other_shape = {});
  /// x plus a weight of this shape if the layer has "use_bias", and else x.
  Wire biased(Wire x, const Sizes& shape, const std::string& name = "bias");

  Translator& translator;
  Layer& layer;
  Settings settings;
  /// The tensors and constants in the first argument.
  Flows inputs;
  /// The tensors in all arguments, by their places.
  std::map<Json, Flow> passed;
  /// The `training` argument that holds for this call. No value for the False of `predict`.
  Json training;
  bool has_mask_by_position = false;

 private:
  void read_policy();
  void check_policy() const;

  DType dtype_ = DType::float32;
  DType weight_dtype_ = DType::float32;
  std::optional<DType> narrow_;
  /// Its dtype policy is one of integers or booleans.
  bool has_integer_policy_ = false;
  std::size_t weights_declared_ = 0;
};

/// The name of a dtype or a dtype policy, however the config writes it; empty if it has none.
std::string policy_name(Json policy);

/// True for an array or a number that the file spells out, as against a structure of tensors.
bool is_constant(Json argument);

/// x in float32 if it is a 16-bit float, which the flow then remembers.
Flow widened(Wire x);

/// The value that a table has for a setting. Throws NotSupported if it has none.
template <class Value>
Value choose(std::string_view setting, std::string_view name,
             std::initializer_list<std::pair<std::string_view, Value>> table) {
  for (const auto& [known, value] : table) {
    if (known == name) return value;
  }
  not_supported("the ", setting, " \"", name, "\" is not supported");
}

}  // namespace netlift::keras
