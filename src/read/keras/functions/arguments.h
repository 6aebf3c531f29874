#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/common/operator_table.h"
#include "read/keras/translation/formulas.h"
#include "read/keras/translation/layer_call.h"

namespace netlift::keras::functions {

/// Whose function a call is: one of `keras.ops`, a Python function of TensorFlow in a TFOpLambda,
/// or a TensorFlow graph node in a TensorFlowOpLayer.
enum class Library : std::uint8_t { keras, tensorflow, graph_node };

/// How a `keras.ops` function promotes a Python scalar among its operands, in JAX's terms.
/// TensorFlow's functions always treat a constant as weak.
enum class ScalarPromotion : std::uint8_t {
  weak,    // Takes the tensors' dtype, unless it is a float and they are not: int8 + 1 is int8.
  strong,  // Counts as an int32 or float32 tensor: int8 % 3 is int32.
};

/// The arguments of a function on tensors. `keras.ops`, TensorFlow's Python functions and its graph
/// nodes mostly agree on the order of arguments but not on their names, so each is looked up by its
/// position and by all its names. An argument that is never looked up makes the call unsupported.
class Arguments {
 public:
  Arguments(LayerCall& call, Library library)
      : call(call), settings(call.settings), library(library) {}

  bool is_keras() const { return library == Library::keras; }
  /// True for a `keras.ops` function from before this release. Throws UnknownDialect if the file
  /// cannot tell, so ask only where the result depends on it.
  bool is_keras_before(Release release) const;
  /// Picks the result of a function that this release changed for only some inputs. If the file's
  /// release is unknown, both are computed, and a run fails if they differ.
  Wire changed_in(Release release, Wire earlier, Wire later) const;

  /// The argument at this position, or under one of these names, which have spaces between them.
  Json get(int position, std::string_view names = {}) { return settings.argument(position, names); }
  /// An argument that is never passed by position.
  Json named(std::string_view names) { return get(-1, names); }
  /// The first argument, under any of the names that `keras.ops` has for one.
  Json first();
  /// The second operand of a function of two.
  Json second() { return get(1, "x2 y b x other"); }
  /// The arguments at all positions from `first` on.
  std::vector<Json> rest(int first);
  /// The items of the list that is the first argument. A graph node takes them as separate
  /// arguments.
  std::vector<Json> list();

  /// The dtype that the framework holds an argument in, which may be a 16-bit float.
  DType dtype_of(Json argument) const;
  /// Converts a tensor, a constant or a list of both to one Wire of this dtype. 16-bit floats
  /// become float32.
  Wire tensor(Json argument, DType dtype) const;
  /// Like the above, in the argument's own dtype.
  Wire tensor(Json argument) const { return tensor(argument, dtype_of(argument)); }
  /// The argument in the dtype of `like`, or the scalar `fallback` if it is None.
  Wire tensor_or(Json argument, double fallback, Wire like) const;
  /// The first argument, as a tensor.
  Wire x() { return tensor(first()); }
  /// Casts integers to the float dtype that the framework would compute them in. Floats are
  /// unchanged.
  Wire floats(Wire x) const;
  Wire floats() { return floats(x()); }
  /// Several arguments in the dtype that they promote to.
  std::vector<Wire> promoted(const std::vector<Json>& arguments, ScalarPromotion scalars);
  /// The first two arguments in the dtype that they promote to. `float_pair` then applies `floats`.
  std::pair<Wire, Wire> pair(ScalarPromotion scalars);
  std::pair<Wire, Wire> float_pair(ScalarPromotion scalars);

  /// Integers that must be known before a run.
  Sizes integers(Json argument) const;
  std::int64_t integer(Json argument) const;
  std::int64_t integer(Json argument, std::int64_t fallback) const;
  /// An integer that decides how many nodes are added to the graph, and is therefore bounded.
  std::int64_t count(Json argument) const;
  /// Axes of x; all of them for None.
  Axes axes(Json argument, Wire x) const;
  /// x and the axis to work along. For axis=None Keras flattens x, and TensorFlow uses `fallback`.
  std::pair<Wire, std::int64_t> with_axis(Wire x, Json axis, std::int64_t fallback) const;
  /// A list of sizes, or one, of which any may be a tensor.
  std::vector<Size> sizes(Json argument) const;
  /// Parses a `dtype` argument, and records it as the dtype of the result.
  DType dtype(Json argument, DType fallback);
  /// Casts y to this dtype, and records it as the dtype of the result, whatever the arguments'
  /// dtypes are.
  Wire result_in(DType dtype, Wire y);
  bool flag(int position, std::string_view names);
  bool keeps_axes() { return flag(2, "keepdims keep_dims"); }
  std::string string(std::string_view key, std::string_view fallback);
  /// A setting that names a choice, in lower case.
  std::string word(std::string_view key, std::string_view fallback);
  /// The value that is paired with such a word. The first pair is the default.
  template <class Value>
  Value choice(std::string_view key,
               std::initializer_list<std::pair<std::string_view, Value>> meanings) {
    return choose(key, word(key, meanings.begin()->first), meanings);
  }
  /// Reads TensorFlow's "bad_indices_policy", which must make an index out of range an error.
  void require_checked_indices();
  /// Reads "data_format".
  bool is_channels_first();

  /// Set if the framework returns float16 or bfloat16 where netlift has computed float32.
  std::optional<DType> half_result_dtype() const;

  LayerCall& call;
  LayerSettings& settings;
  const Library library;

 private:
  /// An argument's dtype, and whether it is weak: see ScalarPromotion.
  struct Operand {
    DType dtype;
    bool is_weak = false;
  };

  Operand operand_of(Json argument, ScalarPromotion scalars) const;
  Operand result_type(const std::vector<Json>& arguments, ScalarPromotion scalars) const;
  /// True for a number, or for nested lists of nothing else.
  bool is_plain(Json argument) const;
  /// Like `is_keras_before`, for a release that changed only the bit width of a result. That hardly
  /// affects the values, so a file of unknown release gets the latest rule and is not refused.
  bool has_widths_from_before(Release release) const;

  /// The float dtype that a setting or a promotion has given the results.
  std::optional<DType> result_dtype_;
};

/// Translates one call of a function.
using FunctionBuilder = std::function<KerasTensors(Arguments&)>;

/// Functions by name. An entry lists the names of one function with spaces between them: the class
/// in `keras.ops` ("Mean"), TensorFlow's Python function without its "math", "nn" or "linalg"
/// ("tf.reduce_mean"), and TensorFlow's graph node ("op.Mean").
using FunctionEntries = std::vector<OperatorEntry<FunctionBuilder>>;

// Each family is defined in the file of its name.
FunctionEntries activation_functions();
FunctionEntries binary_functions();
FunctionEntries casting_functions();
FunctionEntries color_functions();
FunctionEntries convolution_functions();
FunctionEntries creation_functions();
FunctionEntries diagonal_functions();
FunctionEntries image_functions();
FunctionEntries indexing_functions();
FunctionEntries joining_functions();
FunctionEntries linear_algebra_functions();
FunctionEntries logic_functions();
FunctionEntries loss_functions();
FunctionEntries normalization_functions();
FunctionEntries product_functions();
FunctionEntries random_functions();
FunctionEntries reduction_functions();
FunctionEntries scatter_functions();
FunctionEntries shape_functions();
FunctionEntries signal_functions();
FunctionEntries sorting_functions();
FunctionEntries statistics_functions();
FunctionEntries unary_functions();
FunctionEntries warping_functions();

}  // namespace netlift::keras::functions
