#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/ctc_loss.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

Wire softplus_of(Wire x) { return activate({Activation::Kind::softplus}, x); }

Wire binary_cross_entropy(OpReader& op) {
  const Wire x = op.input();
  const Wire label = op.input("Label");
  return (label - 1) * maximum(log(1 - x), -100) - label * maximum(log(x), -100);
}

Wire log_loss(OpReader& op) {
  const Wire x = op.input("Predicted");
  const Wire label = op.input("Labels");
  const double epsilon = op.number("epsilon", 1e-4);
  return (label - 1) * log(1 - x + epsilon) - label * log(x + epsilon);
}

Wire sigmoid_cross_entropy(OpReader& op) {
  const Wire x = op.input();
  const Wire label = op.input("Label");
  const Wire weight = op.optional_input("pos_weight");
  const Wire counts = ~equal(trunc(label), op.number("ignore_index", -100));
  // Paddle 3 applies the weight to softplus(-x), and Paddle 2 to softplus(-|x|). Without a weight
  // the two formulas are equal.
  const Wire tail = softplus_of(op.is_from_json() ? -x : -magnitude(x));
  const Wire linear = (op.is_from_json() ? x : maximum(x, 0)) - x * label;
  const Wire y = only_where(counts, linear + (weight ? tail * weight : tail));
  if (!op.flag("normalize")) return y;
  return y / maximum(reduce_all(Reduction::sum, cast(counts, x.dtype())), 1e-5);
}

Wire huber_loss(OpReader& op) {
  const double delta = op.number("delta", 1);
  const Wire residual = op.input("Y") - op.input("X");
  op.set_output("Residual", {residual});
  const Wire distance = magnitude(residual);
  return select(distance <= delta, 0.5 * residual * residual, delta * (distance - delta / 2));
}

// `divisor` is what a mean divides the sum by.
Wire reduced_loss(const std::string& reduction, Wire losses, Wire divisor) {
  if (reduction == "none") return losses;
  const Wire total = reduce_all(Reduction::sum, losses);
  if (reduction == "sum") return total;
  require(reduction.ends_with("mean"), "the reduction \"", reduction, "\" is not supported");
  return select(equal(divisor, 0), total, total / divisor);
}

Wire kl_divergence(OpReader& op) {
  const Wire x = op.input();
  const Wire target = op.input("Target");
  const Wire losses = op.flag("log_target")
                          ? exp(target) * (target - x)
                          : only_where(~(target <= 0), target * (log(target) - x));
  const std::string reduction = op.string("reduction", "mean");
  const Wire sizes = sizes_of(x, 0, reduction == "batchmean" ? std::min(x.rank(), 1) : x.rank());
  return reduced_loss(reduction, losses, cast(reduce_all(Reduction::product, sizes), x.dtype()));
}

struct Labels {
  /// With 0 in place of the labels that are ignored.
  Wire classes;
  /// False where the label is ignored.
  Wire counts;
};

Labels labels_of(OpReader& op) {
  const Wire given = int64(op.input("Label"));
  const Wire counts = ~equal(given, op.number("ignore_index", -100));
  return {only_where(counts, given), counts};
}

Wire negative_log_likelihood(OpReader& op) {
  const Wire x = op.input();
  const auto [classes, counts] = labels_of(op);
  const Wire table = op.optional_input("Weight");
  const Wire weights = only_where(counts, table ? take(table, classes) : x.scalar(1));
  const Wire chosen = squeeze(gather_elements(x, unsqueeze(classes, {1}), 1), {1});
  const Wire total = reduce_all(Reduction::sum, weights);
  op.set_output("Total_weight", {total});
  return reduced_loss(op.string("reduction", "mean"), only_where(counts, -chosen * weights), total);
}

Wire cross_entropy(OpReader& op) {
  op.ignore("numeric_stable_mode");
  const std::int64_t axis = op.integer("axis", -1);
  const bool has_softmax = op.flag("use_softmax", op.type() != "cross_entropy");
  Wire x = op.input("Logits X");
  if (has_softmax) x = softmax(with_softmax_floor(x, axis), axis);
  op.set_output("Softmax", {x});
  // Paddle takes the logarithm of zero to be -1e20.
  const Wire costs = minimum(-log(x), 1e20);
  if (op.flag("soft_label")) {
    op.ignore("ignore_index");
    op.set_output("Loss Y", {sum(op.input("Label") * costs, {axis}, true)});
  } else {
    const auto [classes, counts] = labels_of(op);
    op.set_output("Loss Y", {only_where(counts, gather_elements(costs, classes, axis))});
  }
  return {};
}

Wire label_smooth(OpReader& op) {
  const Wire x = op.input();
  const double epsilon = op.number("epsilon", 0);
  const Wire prior = op.optional_input("PriorDist");
  return x * (1 - epsilon) +
         (prior ? reshape(prior, {-1}) * epsilon : epsilon / cast(length_of(x, -1), x.dtype()));
}

Wire ctc_loss(OpReader& op) {
  op.ignore("norm_by_times");  // It scales only the gradient.
  const Wire scores = log_softmax(transpose(op.input("Logits"), {1, 0, 2}), -1);
  const Wire losses =
      emit(ops::CtcLoss{}, {scores, op.input("LogitsLength"), op.input("Label"),
                            op.input("LabelLength"), op.scalar("blank", DType::int64, 0)});
  // Paddle gives a loss of 0, not infinity, to labels that do not fit into the number of steps.
  return unsqueeze(only_where(~equal(losses, HUGE_VAL), losses), {1});
}

// The classes are the leaves of a complete binary tree, whose other nodes each have a classifier.
Wire hierarchical_sigmoid(OpReader& op) {
  op.ignore("is_sparse remote_prefetch trainer_id height_sections epmap table_names");
  const std::int64_t classes = op.integer("num_classes", 2);
  require(classes >= 2, "it needs two classes or more");
  const Wire x = op.input();
  const Wire leaf = reshape(int64(op.input("Label")), {-1, 1}) + x.integers({classes});
  const auto depth =
      static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(classes - 1)));
  const Wire child = binary(BinaryFunction::shift_right, leaf, arange(x.integers({depth})));
  const Wire parent = maximum(child / 2 - 1, 0);
  Wire scores = sum(take(op.input("W"), parent) * unsqueeze(x, {1}), {2});
  if (const Wire bias = op.optional_input("Bias"))
    scores = scores + take(reshape(bias, {-1}), parent);
  scores = only_where(child > 1, clamp(scores, -40, 40));
  const Wire is_right = cast(child & child.scalar(1), x.dtype());
  return sum(softplus_of(scores) - is_right * scores, {1}, true);
}

}  // namespace

OpFamily loss_ops() {
  return {
      {"bce_loss", binary_cross_entropy, "X Label"},
      {"log_loss", log_loss, "Predicted Labels", "Loss"},
      {"sigmoid_cross_entropy_with_logits", sigmoid_cross_entropy, "X Label pos_weight"},
      {"huber_loss", huber_loss, "X Y", "Out Residual"},
      {"kldiv_loss", kl_divergence, "X Target", "Loss"},
      {"nll_loss", negative_log_likelihood, "X Label Weight", "Out Total_weight"},
      {"cross_entropy_with_softmax softmax_with_cross_entropy cross_entropy", cross_entropy,
       "Logits Label", "Softmax Loss"},
      {"label_smooth", label_smooth, "X PriorDist"},
      {"warpctc", ctc_loss, "Logits Label LogitsLength LabelLength", "Loss"},
      {"hsigmoid_loss hierarchical_sigmoid", hierarchical_sigmoid, "X Label W Bias"},
  };
}

}  // namespace netlift::paddle
