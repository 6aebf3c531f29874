// Cross-entropies, and connectionist temporal classification (CTC).

#include "ops/activate.h"
#include "ops/ctc_loss.h"
#include "ops/softmax.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

// Keras clips probabilities to this distance from 0 and 1.
constexpr double least_probability = 1e-7;

// The model's prediction as a loss receives it: probabilities or logits.
struct Prediction {
  Wire values;
  bool is_logits;

  Wire clipped() const { return clamp(values, least_probability, 1 - least_probability); }
};

// If the prediction comes straight from a sigmoid or a softmax, Keras uses the logits before it,
// whatever from_logits says.
Prediction prediction_of(Arguments& in) {
  if (const Json logits = in.settings["logits"]) return {in.tensor(logits), true};
  const Wire y = in.floats(in.tensor(in.get(1, "output")));
  const bool is_logits = in.settings.flag("from_logits");
  const Node* source = y.graph().producer(y.value());
  if (source == nullptr) return {y, is_logits};
  const auto* softmax = source->op.as<ops::Softmax>();
  const auto* activation = source->op.as<ops::Activate>();
  if ((softmax != nullptr && !softmax->log) ||
      (activation != nullptr && activation->activation.kind == Activation::Kind::sigmoid)) {
    return {Wire(y.graph(), source->inputs[0]), true};
  }
  return {y, is_logits};
}

KerasTensors binary_crossentropy(Arguments& in) {
  const Prediction y = prediction_of(in);
  const Wire target = cast(in.x(), y.values.dtype());
  if (!y.is_logits) {
    // Keras 2 adds epsilon again inside each logarithm. TensorFlow's optimiser folds it into the 1,
    // which affects the rounding.
    const double guard = in.is_keras() ? 0 : least_probability;
    return -(target * log(y.clipped() + guard) + (1 - target) * log((1 + guard) - y.clipped()));
  }
  return relu(y.values) - y.values * target +
         activate({Activation::Kind::softplus}, -abs(y.values));
}

KerasTensors categorical_crossentropy(Arguments& in) {
  const std::int64_t axis = in.settings.integer("axis", -1);
  Prediction y = prediction_of(in);
  if (!y.is_logits) y.values = y.values / sum(y.values, {axis}, true);
  const Wire logs = y.is_logits ? log_softmax(y.values, axis) : log(y.clipped());
  return -sum(cast(in.x(), logs.dtype()) * logs, {axis});
}

KerasTensors sparse_crossentropy(Arguments& in) {
  const Prediction y = prediction_of(in);
  const std::int64_t axis = in.settings.integer("axis", -1);
  const Wire logs = log_softmax(y.is_logits ? y.values : log(y.clipped()), axis);
  Wire target = int64(in.x());
  if (target.rank() < logs.rank()) target = unsqueeze(target, {axis});
  target = with_check(target, target >= 0, "a class is negative");
  return -squeeze(take_along(logs, target, axis), {axis});
}

Wire blank_of(Arguments& in, Wire logits) {
  const Wire classes = length_of(logits, -1);
  return in.tensor_or(in.settings["mask_index"], -1, classes) % classes;
}

KerasTensors ctc_loss(Arguments& in) {
  const Wire logits = in.floats(in.tensor(in.get(1, "output")));
  return emit(
      ops::CtcLoss{},
      {log_softmax(logits, -1), in.tensor(in.get(3, "output_length"), DType::int64), int64(in.x()),
       in.tensor(in.get(2, "target_length"), DType::int64), blank_of(in, logits)});
}

// Greedy decoding. Returns each step's best class without blanks and repeats, padded with -1, and
// the negated sum of the best scores.
KerasTensors ctc_decode(Arguments& in) {
  // These steer only the beam search.
  in.settings.ignore("beam_width top_paths");
  if (in.word("strategy", "greedy") != "greedy") not_supported("only greedy decoding is supported");
  const Wire logits = in.floats();
  const Wire lengths = in.tensor(in.get(1, "sequence_lengths"), DType::int64);
  const Wire is_within = positions_along(logits, 1) < unsqueeze(lengths, {1});
  const Wire best = squeeze(index_of_extreme(logits, 2, true), {2});
  Wire is_kept = is_within & ~equal(best, blank_of(in, logits));
  if (in.settings.flag("merge_repeated", true))
    is_kept = is_kept & ~equal(best, pad_axis(best, 1, 1, -1, best.scalar(-1)));
  const Wire kept_first = argsort(int32(is_kept), 1, true);
  const Wire labels = take_along(masked_fill(best, ~is_kept, -1), kept_first, 1);
  const Wire scores = only_where(is_within, reduce(Reduction::max, logits, {2}));
  return std::vector{unsqueeze(int32(labels), {0}), -sum(scores, {1}, true)};
}

}  // namespace

FunctionEntries loss_functions() {
  return {
      {"BinaryCrossentropy tf.keras.backend.binary_crossentropy "
       "tf.sigmoid_cross_entropy_with_logits",
       binary_crossentropy},
      {"CategoricalCrossentropy tf.keras.backend.categorical_crossentropy "
       "tf.softmax_cross_entropy_with_logits_v2",
       categorical_crossentropy},
      {"SparseCategoricalCrossentropy tf.keras.backend.sparse_categorical_crossentropy "
       "tf.sparse_softmax_cross_entropy_with_logits",
       sparse_crossentropy},
      {"CTCLoss", ctc_loss},
      {"CTCDecode", ctc_decode},
  };
}

}  // namespace netlift::keras::functions
