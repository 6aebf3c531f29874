// Norms, and the functions that scale a tensor by one or by its statistics.

#include <cmath>

#include "compose/linear_algebra.h"
#include "compose/normalization.h"
#include "ops/normalize.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// What `keras.config.epsilon()` is unless a program changes it.
constexpr double default_epsilon = 1e-7;

// The nuclear, spectral, 1 or infinity norm over two axes. Both axes are kept, with size 1.
Wire matrix_norm(Wire x, Json order, const Axes& axes) {
  if (order.is("nuc") || std::abs(order.number()) == 2) {
    const Wire values = matrix_function(MatrixKind::singular_values,
                                        transpose(x, order_with_last(axes, x.rank())))[0];
    const Reduction kind = order.is("nuc")      ? Reduction::sum
                           : order.number() > 0 ? Reduction::max
                                                : Reduction::min;
    return unsqueeze(reduce(kind, values, {-1}), axes);
  }
  const bool by_rows = std::isinf(order.number());
  require(by_rows || std::abs(order.number()) == 1, "a matrix has no norm of order ", order);
  return reduce(order.number() > 0 ? Reduction::max : Reduction::min,
                sum(abs(x), {axes[by_rows ? 1 : 0]}, true), {axes[by_rows ? 0 : 1]}, true);
}

// A norm over two axes is a matrix norm. The exception is TensorFlow with axis=None, which flattens
// x to a vector.
Wire norm_of(Arguments& in, Wire x, Json order, bool keeps_axes) {
  const Json given = in.settings["axis"];
  const Axes axes = in.axes(given, x);
  if (!order || order.is("euclidean") || order.is("fro"))
    return vector_norm(x, 2, axes, keeps_axes);
  if (axes.size() != 2 || (!given && !in.is_keras())) {
    return vector_norm(x, order.number(), axes, keeps_axes);
  }
  const Wire y = matrix_norm(x, order, axes);
  return keeps_axes ? y : squeeze(y, axes);
}

KerasTensors norm(Arguments& in) {
  return norm_of(in, in.floats(), in.settings["ord"], in.keeps_axes());
}

KerasTensors normalize(Arguments& in) {
  const Wire x = in.x().rank() == 0 ? unsqueeze(in.floats(), {0}) : in.floats();
  const double least = in.settings.number("epsilon", default_epsilon);
  const Json order = in.settings["order"];
  const Axes axes = in.axes(in.settings["axis"], x);
  // Before 3.6, order 2 over two axes was the spectral norm of a matrix.
  if (order && (order.number() != 2 || (axes.size() == 2 && in.is_keras_before({3, 6})))) {
    return x / maximum(norm_of(in, x, order, true), least);
  }
  return l2_normalize(x, axes, least * least);
}

KerasTensors normalize_with_norm(Arguments& in) {
  const Wire x = in.floats();
  const Wire length = norm_of(in, x, in.settings["ord"], true);
  return std::vector{x / length, length};
}

KerasTensors l2_normalize_function(Arguments& in) {
  const Wire x = in.floats();
  return l2_normalize(x, in.axes(in.get(1, "axis dim"), x), in.settings.number("epsilon", 1e-12));
}

KerasTensors clip_by_norm(Arguments& in) {
  const Wire x = in.floats();
  const Wire limit = in.tensor(in.settings["clip_norm"], x.dtype());
  return x * limit / maximum(vector_norm(x, 2, in.axes(in.settings["axes"], x), true), limit);
}

// Reshapes a parameter that has x's sizes along `axes`, so that it broadcasts against x.
Wire align_to_axes(Wire parameter, Wire x, const Axes& axes) {
  if (parameter.rank() == x.rank()) return parameter;
  std::vector<Size> sizes(x.rank(), std::int64_t{1});
  for (const std::int64_t axis : axes) sizes[resolve_axis(axis, x.rank())] = size_of(x, axis);
  return reshape(parameter, sizes);
}

Wire in_dtype_of_input(Arguments& in, Wire y) { return in.result_in(in.dtype_of(in.first()), y); }

KerasTensors layer_norm(Arguments& in) {
  const Wire x = in.floats();
  const Axes axes = in.axes(in.settings["axis"], x);
  const double epsilon = in.settings.number("epsilon", default_epsilon);
  const Json scale = in.get(1, "gamma");
  const Json offset = in.get(2, "beta");
  const auto parameter = [&](Json given) {
    const Wire values = in.tensor(given, x.dtype());
    return values.rank() == 0 ? values : align_to_axes(values, x, axes);
  };
  // This deprecated form divides by the deviation without taking off the mean, and has no offset.
  const bool only_scales = in.settings.flag("rms_scaling");
  Wire y = only_scales ? x / sqrt(variance(x, axes, true) + epsilon)
                       : emit(ops::Normalize{axes, epsilon}, {x});
  if (scale) y = y * parameter(scale);
  return in_dtype_of_input(in, offset && !only_scales ? y + parameter(offset) : y);
}

KerasTensors rms_norm(Arguments& in) {
  const Wire x = in.floats();
  const double epsilon = in.settings.number("epsilon", default_epsilon);
  const Wire y = emit(ops::Normalize{in.axes(in.settings["axis"], x), epsilon, false}, {x});
  const Json scale = in.get(1, "scale");
  return in_dtype_of_input(in, scale ? y * in.tensor(scale, x.dtype()) : y);
}

KerasTensors batch_norm_function(Arguments& in) {
  const Wire x = in.floats();
  const std::int64_t axis = in.settings.integer("axis", -1);
  const auto parameter = [&](int position, std::string_view name, double fallback) {
    const Wire values = in.tensor_or(in.get(position, name), fallback, x);
    return axis == -1 || values.rank() == 0 ? values : align_to_axes(values, x, {axis});
  };
  return batch_norm(x,
                    {parameter(4, "scale", 1), parameter(3, "offset", 0), parameter(1, "mean", 0),
                     parameter(2, "variance", 1), in.settings.number("epsilon", 1e-3)});
}

// TensorFlow clamps the standard deviation at 1 / sqrt(number of values), to handle uniform images.
KerasTensors standardize_images(Arguments& in) {
  const Wire x = in.result_in(DType::float32, in.x());
  const Axes axes{-3, -2, -1};
  const Wire count = reduce(Reduction::product, sizes_of(x, x.rank() - 3, x.rank()), {0});
  return (x - mean(x, axes, true)) /
         maximum(sqrt(variance(x, axes, true)), 1 / sqrt(cast(count, x.dtype())));
}

// Each channel is divided by a power of the sum of squares over its neighbours.
KerasTensors lrn(Arguments& in) {
  const Wire x = in.floats();
  const Json given = in.settings["depth_radius"];
  const std::int64_t radius = given ? in.count(given) : 5;
  const Wire sums = neighbour_mean(square(x), 2 * radius + 1) * double(2 * radius + 1);
  return x * power(in.settings.number("bias", 1) + in.settings.number("alpha", 1) * sums,
                   -in.settings.number("beta", 0.5));
}

}  // namespace

FunctionEntries normalization_functions() {
  return {
      {"Norm tf.norm", norm},
      {"Normalize", normalize},
      {"tf.normalize", normalize_with_norm},
      {"tf.l2_normalize", l2_normalize_function},
      {"tf.clip_by_norm", clip_by_norm},
      {"LayerNorm", layer_norm},
      {"RMSNorm", rms_norm},
      {"BatchNorm", batch_norm_function},
      {"tf.image.per_image_standardization", standardize_images},
      {"tf.local_response_normalization op.LRN", lrn},
  };
}

}  // namespace netlift::keras::functions
