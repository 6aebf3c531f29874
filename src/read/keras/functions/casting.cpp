// Functions that change only a tensor's dtype, or nothing at all.

#include "compose/bits.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

// A cast to a tensor's own dtype returns the same tensor object, so it keeps its mask.
KerasTensors cast_function(Arguments& in) {
  in.settings.ignore("dtype_hint");
  in.settings.require_false("sparse ragged Truncate");
  const DType own = in.dtype_of(in.first());
  const Json given = in.get(1, "dtype DstT");
  // Before 3.11, convert_to_tensor took no dtype to mean float32.
  const bool becomes_float = !given && own != DType::float32 &&
                             in.call.layer.type == "ConvertToTensor" && in.is_keras_before({3, 11});
  const DType dtype = in.dtype(given, becomes_float ? DType::float32 : own);
  const KerasTensor* tensor = in.call.tensor(in.first());
  if (tensor != nullptr && dtype == own) return *tensor;
  return becomes_float ? in.result_in(dtype, in.x()) : cast(in.x(), dtype);
}

KerasTensors saturate_cast(Arguments& in) {
  const DType own = in.dtype_of(in.first());
  const DType dtype = in.dtype(in.settings["dtype"], own);
  // When the new dtype holds every finite value, Keras still clips infinities and TensorFlow does
  // not.
  const bool holds_all = is_float(dtype) && finite_range(dtype).second >= finite_range(own).second;
  return holds_all && !in.is_keras() ? cast(in.x(), dtype) : saturating_cast(in.x(), dtype);
}

// NumPy's view lengthens or shortens the last axis, where TensorFlow's bitcast adds or drops one.
KerasTensors view(Arguments& in) {
  const DType own = in.dtype_of(in.first());
  const DType dtype = in.dtype(in.get(1, "dtype type"), own);
  Wire x = cast(in.x(), own);
  const int rank = x.rank();
  if (in.is_keras() && size_of(own) < size_of(dtype)) {
    const auto parts = static_cast<std::int64_t>(size_of(dtype) / size_of(own));
    x = reshape(x, {sizes_of(x, 0, rank - 1), size_of(x, -1) / static_cast<double>(parts), parts});
  }
  const Wire y = bit_cast(x, dtype);
  return in.is_keras() && y.rank() > rank ? merge_axes(y, rank - 1, rank + 1) : y;
}

}  // namespace

FunctionEntries casting_functions() {
  return {
      {"Copy StopGradient tf.identity tf.stop_gradient op.Identity op.StopGradient",
       [](Arguments& in) { return in.x(); }},
      {"Array Cast ConvertToTensor tf.cast tf.convert_to_tensor op.Cast", cast_function},
      {"SaturateCast tf.saturate_cast", saturate_cast},
      {"View tf.bitcast", view},
  };
}

}  // namespace netlift::keras::functions
