// The diagonals, triangles and bands of matrices.

#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

std::int64_t diagonal_offset(Arguments& in) { return in.integer(in.get(1, "k offset"), 0); }

KerasTensors diag(Arguments& in) {
  const Wire x = in.x();
  return x.rank() == 2 ? diagonal_of(x, diagonal_offset(in))
                       : diagonal_matrices(x, diagonal_offset(in), x.scalar(0));
}

KerasTensors flat_diag(Arguments& in) {
  const Wire x = flatten(in.x());
  return diagonal_matrices(x, diagonal_offset(in), x.scalar(0));
}

KerasTensors batched_diag(Arguments& in) {
  const Wire x = in.x();
  return diagonal_matrices(x, diagonal_offset(in),
                           in.tensor_or(in.settings["padding_value"], 0, x));
}

// TensorFlow always takes the last two axes.
Wire diagonal(Arguments& in) {
  const Wire x = in.x();
  const Axes axes = in.is_keras()
                        ? Axes{in.settings.integer("axis1", 0), in.settings.integer("axis2", 1)}
                        : Axes{-2, -1};
  return diagonal_of(transpose(x, order_with_last(axes, x.rank())), diagonal_offset(in));
}

KerasTensors trace(Arguments& in) {
  const Wire terms = diagonal(in);
  if (!in.is_keras()) return sum(terms, {-1});
  const Wire total = sum(widen_to_32_bits(terms), {-1});
  // Earlier releases let the sum overflow before they widened it.
  const bool wraps = total.dtype() != terms.dtype() && in.is_keras_before({3, 12});
  return wraps ? int32(cast(total, terms.dtype())) : total;
}

KerasTensors set_diagonal(Arguments& in) {
  const Wire x = in.x();
  Wire values = in.tensor(in.settings["diagonal"], x.dtype());
  // A matrix with more rows than columns has a row for which there is no value.
  const Wire rows = positions_along(x, -2);
  values = take(values, minimum(rows, length_of(values, -1) - 1), -1);
  return select(equal(diagonal_offsets(x), 0), unsqueeze(values, {-1}), x);
}

FunctionBuilder triangle(bool is_upper) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    return triangle_of(x, is_upper, in.tensor_or(in.settings["k"], 0, x.integers({})));
  };
}

KerasTensors band_part_function(Arguments& in) {
  return band_part(in.x(), in.tensor(in.get(1, "num_lower"), DType::int64),
                   in.tensor(in.get(2, "num_upper"), DType::int64));
}

}  // namespace

FunctionEntries diagonal_functions() {
  return {
      {"Diag", diag},
      {"Diagflat", flat_diag},
      {"tf.diag", batched_diag},
      {"Diagonal tf.diag_part", diagonal},
      {"Trace tf.trace", trace},
      {"tf.set_diag", set_diagonal},
      {"Tril", triangle(false)},
      {"Triu", triangle(true)},
      {"tf.band_part op.MatrixBandPart", band_part_function},
  };
}

}  // namespace netlift::keras::functions
