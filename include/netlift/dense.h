/// The settings of a dense layer and of its training. netlift/train.h trains a sequence of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "netlift/tensor.h"

namespace netlift {

/// Uniform in plus or minus sqrt(numerator / inputs). A numerator of 6 is He's initialiser.
struct ScaledUniform {
  double numerator = 1;
};
struct Uniform {
  double low = -0.05;
  double high = 0.05;
};
struct Normal {
  double mean = 0;
  double deviation = 0.05;
};
/// Seeded random values, one number for every element, or a tensor of the stored shape.
using Initializer = std::variant<ScaledUniform, Uniform, Normal, double, Tensor>;

// The optimisers have Keras's arithmetic and defaults. A learning rate of 0 freezes the values.

struct Adam {
  double learning_rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-7;
};
struct Sgd {
  double learning_rate = 0.01;
  double momentum = 0;
  bool nesterov = false;
};
struct Adagrad {
  double learning_rate = 0.001;
  double initial_accumulator = 0.1;
  double epsilon = 1e-7;
};
using Optimizer = std::variant<Adam, Sgd, Adagrad>;

/// Adds l1 * sum(|w|) + l2 * sum(w * w) of the stored values to the loss.
struct Regularizer {
  double l1 = 0;
  double l2 = 0;
};

/// Bounds for a copy that the forward pass uses. The stored values stay as they are, and those
/// outside the bounds get no gradient from the data. At least one bound is needed.
struct Clip {
  std::optional<double> minimum;
  std::optional<double> maximum;
};

/// How a layer's weight or bias is initialised and trained.
struct ParameterOptions {
  Initializer initializer;
  /// By default, the one in TrainOptions.
  std::optional<Optimizer> optimizer;
  Regularizer regularizer;
  std::optional<Clip> clip;
};

/// Trains a very wide softmax on the true classes and a sample of the others, as TensorFlow's
/// `sampled_softmax_loss` does. A step reads and changes only those classes' weights.
struct SampledSoftmax {
  enum class Distribution : std::uint8_t {
    uniform,
    log_uniform,  // For classes that are numbered from the commonest down.
  };

  /// How many distinct classes are drawn for each batch.
  std::int64_t samples = 0;
  Distribution distribution = Distribution::uniform;
};

/// activation(x * weight + bias):
///
///     netlift::Dense{.outputs = 64, .activation = "relu", .weight = {.regularizer = {.l2 = 1e-4}}}
struct Dense {
  std::int64_t outputs = 0;
  /// linear, relu, relu6, leaky_relu, elu, selu, gelu, silu, swish, sigmoid, tanh, softplus,
  /// softsign or softmax, each as in Keras 3.
  std::string activation = "linear";
  /// The name of the layer and of its output. By default "dense", "dense_1" and so on.
  std::string name;

  /// The axes from this one on are flattened into the layer's inputs, and the earlier ones stay.
  /// Axis 0 is the batch, and a negative one counts from the back.
  int axis = 1;
  /// The weight is stored as [inputs, outputs], as in Keras, instead of [outputs, inputs].
  bool transposed = false;
  /// The most elements in one weight matrix. A larger layer is split along its outputs into pieces
  /// of max_elements / inputs, the last of which takes the rest.
  std::optional<std::int64_t> max_elements;

  bool has_bias = true;
  ParameterOptions weight;
  ParameterOptions bias;

  /// Only for a last layer with a softmax and the cross-entropy loss.
  std::optional<SampledSoftmax> sampled_softmax;
};

/// A layer's weight and bias, or their gradients: float32, whole, and in the stored layout.
struct DenseValues {
  Tensor weight;
  /// No tensor if the layer has no bias.
  Tensor bias;
};

}  // namespace netlift
