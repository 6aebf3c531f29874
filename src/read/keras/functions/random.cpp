// TensorFlow's random functions, as in the sampling step of a variational autoencoder. Unlike
// Keras's dropout and noise layers, they draw numbers at inference too.

#include "compose/random.h"

#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using Sampler = Wire (*)(Wire sizes, DType, NodeSeed);

NodeSeed seed_of(Arguments& in, int position) {
  const Json seed = in.get(position, "seed");
  return seed ? NodeSeed(in.integer(seed)) : std::nullopt;
}

Wire sizes_to_draw(Arguments& in) {
  const Json shape = in.get(0, "shape");
  return size_list(in.tensor(shape, DType::int32), in.sizes(shape));
}

// (shape, mean, stddev, dtype, seed)
FunctionBuilder normal_function(Sampler draw) {
  return [=](Arguments& in) {
    const DType dtype = in.dtype(in.get(3, "dtype"), DType::float32);
    const Wire numbers = draw(sizes_to_draw(in), dtype, seed_of(in, 4));
    return numbers * in.tensor_or(in.get(2, "stddev"), 1, numbers) +
           in.tensor_or(in.get(1, "mean"), 0, numbers);
  };
}

// (shape, minval, maxval, dtype, seed)
KerasTensors uniform_function(Arguments& in) {
  const DType dtype = in.dtype(in.get(3, "dtype"), DType::float32);
  const Json low = in.get(1, "minval");
  const Json high = in.get(2, "maxval");
  if (is_integer(dtype)) {
    const Wire end = in.tensor(high, dtype);
    return random_integers(sizes_to_draw(in), in.tensor_or(low, 0, end), end, seed_of(in, 4));
  }
  const Wire numbers = random_uniform(sizes_to_draw(in), dtype, seed_of(in, 4));
  const Wire start = in.tensor_or(low, 0, numbers);
  return numbers * (in.tensor_or(high, 1, numbers) - start) + start;
}

}  // namespace

FunctionEntries random_functions() {
  return {
      {"tf.random.normal", normal_function(random_normal)},
      {"tf.random.truncated_normal", normal_function(random_truncated_normal)},
      {"tf.random.uniform", uniform_function},
  };
}

}  // namespace netlift::keras::functions
