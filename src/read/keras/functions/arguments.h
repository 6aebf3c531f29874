#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/keras/call.h"
#include "read/keras/functions/formulas.h"

namespace netlift::keras::functions {

enum class Library : std::uint8_t { keras, tensorflow, graph_node };

/// What a plain Python number among the operands of a `keras.ops` function counts as. TensorFlow
/// always gives a constant the dtype of the tensors beside it.
enum class Numbers : std::uint8_t {
  weak,    // It takes the others' dtype, unless it is a float among integers: int8 + 1 is int8.
  strong,  // It is an int32 or a float32 like any other: int8 % 3 is int32.
};

/// The arguments of a function on tensors. `keras.ops`, TensorFlow's Python functions and its graph
/// nodes mostly agree on their order, so each is asked for by its position and by all its names.
/// An argument that is never asked for makes the call a refusal.
class Arguments {
 public:
  using Names = std::initializer_list<std::string_view>;

  Arguments(Call& call, Library library) : call(call), settings(call.settings), library(library) {}

  bool is_keras() const { return library == Library::keras; }
  /// True for a function of a Keras 3 that is older than this release. A file that does not record
  /// its release is refused, so ask only where the answer depends on it.
  bool is_keras_before(Release release) const;
  /// The result of a function that changed only for some inputs in this release of Keras. If the
  /// file does not record its release, a run fails where the two results differ.
  Wire changed_in(Release release, Wire earlier, Wire later) const;

  Json get(int position, Names names) { return settings.argument(position, names); }
  /// An argument that is never passed by position.
  Json named(Names names) { return get(-1, names); }
  /// The first argument, under any of the names that `keras.ops` has for one.
  Json first();
  /// The second operand of a function of two.
  Json second() { return get(1, {"x2", "y", "b", "x", "other"}); }
  /// The arguments at all positions from `first` on.
  std::vector<Json> rest(int first);
  /// The items of a list that is the first argument; a graph node has them as its arguments.
  std::vector<Json> list();

  /// The dtype that the framework holds an argument in, which may be a 16-bit float.
  DType dtype_of(Json argument) const;
  /// A tensor, a constant or a list of both, in the dtype that is computed in for `dtype`.
  Wire tensor(Json argument, DType dtype) const;
  /// The same in its own dtype.
  Wire tensor(Json argument) const { return tensor(argument, dtype_of(argument)); }
  /// The argument, or else a scalar, in the dtype of `like`.
  Wire tensor_or(Json argument, double fallback, Wire like) const;
  Wire x() { return tensor(first()); }
  /// x, or the floats that its integers are computed as.
  Wire floats(Wire x) const;
  Wire floats() { return floats(x()); }
  /// Several arguments in the dtype that they promote to.
  std::vector<Wire> promoted(const std::vector<Json>& arguments, Numbers numbers);
  /// The first two arguments, likewise.
  std::pair<Wire, Wire> pair(Numbers numbers);
  std::pair<Wire, Wire> float_pair(Numbers numbers);

  /// Integers that must be known before a run.
  Sizes integers(Json argument) const;
  std::int64_t integer(Json argument) const;
  std::int64_t integer(Json argument, std::int64_t fallback) const;
  /// An integer that says how many nodes to add, and so must be small.
  std::int64_t count(Json argument) const;
  /// Axes of x; all of them for None.
  Axes axes(Json argument, Wire x) const;
  /// x and one axis of it. Where Keras is given None, it works on the flattened x.
  std::pair<Wire, std::int64_t> with_axis(Wire x, Json axis, std::int64_t fallback) const;
  /// A list of sizes, or one, of which any may be a tensor.
  std::vector<Size> sizes(Json argument) const;
  /// The dtype that the call asks its result to have.
  DType dtype(Json argument, DType fallback);
  /// Says that the result has this dtype, whatever the arguments have.
  Wire result_in(DType dtype, Wire y);
  bool flag(int position, Names names);
  bool keeps_axes() { return flag(2, {"keepdims", "keep_dims"}); }
  std::string string(std::string_view key, std::string_view fallback);
  /// A setting that names a choice, in lower case.
  std::string word(std::string_view key, std::string_view fallback);
  /// Reads TensorFlow's "bad_indices_policy", which must make an index out of range an error.
  void require_checked_indices();
  /// Reads "data_format".
  bool is_channels_first();

  /// The 16-bit dtype that the framework holds the call's float32 results in, if it does.
  std::optional<DType> narrow_result() const;

  Call& call;
  Settings& settings;
  const Library library;

 private:
  /// A dtype, and whether it is that of a plain number.
  struct Operand {
    DType dtype;
    bool is_weak = false;
  };

  Operand operand_of(Json argument, Numbers numbers) const;
  Operand result_type(const std::vector<Json>& arguments, Numbers numbers) const;
  /// True for a number, or for nested lists of nothing else.
  bool is_plain(Json argument) const;
  /// Like `is_keras_before`, for a release that changed only how many bits a result has. The values
  /// hardly depend on that, so a file that does not record its release gets the latest rule.
  bool has_widths_from_before(Release release) const;

  /// The float dtype that a setting or a promotion has given the results.
  std::optional<DType> result_dtype_;
};

using Function = std::function<Flows(Arguments&)>;

/// Functions by name. An entry lists the names of one function with spaces between them: the class
/// in `keras.ops` ("Mean"), TensorFlow's Python function without its "math", "nn" or "linalg"
/// ("tf.reduce_mean"), and TensorFlow's graph node ("op.Mean").
using FunctionTable = std::vector<std::pair<std::string_view, Function>>;

// Each family is the file of its name.
FunctionTable activation_functions();
FunctionTable binary_functions();
FunctionTable casting_functions();
FunctionTable color_functions();
FunctionTable convolution_functions();
FunctionTable creation_functions();
FunctionTable diagonal_functions();
FunctionTable image_functions();
FunctionTable indexing_functions();
FunctionTable joining_functions();
FunctionTable linear_algebra_functions();
FunctionTable logic_functions();
FunctionTable loss_functions();
FunctionTable normalization_functions();
FunctionTable product_functions();
FunctionTable reduction_functions();
FunctionTable scatter_functions();
FunctionTable shape_functions();
FunctionTable signal_functions();
FunctionTable sorting_functions();
FunctionTable statistics_functions();
FunctionTable unary_functions();
FunctionTable warping_functions();

}  // namespace netlift::keras::functions
