// Finds attention in the many ways in which frameworks and exporters write it out. The search
// starts at the product with the values and works back: through what is done to the weights, the
// softmax, the masks and scales on the scores, and last the transposes and repeats of the three
// operands.

#include "ops/attention.h"

#include <cmath>

#include "compose/math.h"
#include "ops/cast.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/orders.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

using ops::Attention;

// Bounds the search for the product behind the scores.
constexpr int most_steps_on_scores = 8;

Axes last_two_swapped(int rank) {
  Axes order = axis_range(0, rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

bool has_matrices(Wire x) { return x.shape().is_ranked() && x.rank() >= 2; }
Shape batch_of(Wire x) { return x.shape().part(0, x.rank() - 2); }

// If y only regroups the batch axes of some matrices, those matrices.
Wire before_batch_reshape(Wire y) {
  const Node* node = y.graph().producer(y.value());
  if (node == nullptr || !node->op.traits().reshapes) return {};
  const Wire x(y.graph(), node->inputs[0]);
  const bool keeps_matrices = has_matrices(x) && has_matrices(y) &&
                              x.shape()[-1] == y.shape()[-1] && x.shape()[-2] == y.shape()[-2];
  return keeps_matrices ? x : Wire();
}

// x with the batch axes of `like`.
Wire with_batch_of(Wire like, Wire x) {
  if (batch_of(x) == batch_of(like)) return x;
  if (const auto swap = match<ops::Transpose>(x);
      swap && swap->order == last_two_swapped(x.rank())) {
    return transpose(with_batch_of(like, swap.inputs[0]), last_two_swapped(like.rank()));
  }
  const Wire source = before_batch_reshape(x);
  if (source && batch_of(source) == batch_of(like)) return source;
  return reshape(x, {sizes_of(like, 0, like.rank() - 2), sizes_of(x, x.rank() - 2, x.rank())});
}

struct ScaledWire {
  Wire x;
  double factor = 1;
};

// If y is something times, or over, one ordinary number.
ScaledWire before_scaling(Wire y) {
  for (const BinaryFunction function : {BinaryFunction::multiply, BinaryFunction::divide}) {
    const Operands operands = operands_of(y, function);
    const std::optional<double> number =
        operands ? scalar_beside(operands.right, operands.left) : std::nullopt;
    if (!number || !(*number > 1e-6 && *number < 1e6)) continue;
    return {operands.left, function == BinaryFunction::multiply ? *number : 1 / *number};
  }
  return {};
}

// The scores, taken apart.
struct Scores {
  explicit operator bool() const { return bool(query); }

  Wire query;
  // It is [batch..., depth, keys], unless `is_swapped`.
  Wire key;
  double scale = 1;
  Wire bias;
  Wire mask;
  double masked_score = 0;
  // The product, and the scores as they were when the first mask met them. A model may merge the
  // batch and the heads for the products, and part them for the masks.
  Wire product;
  Wire first_masked;
  Wire last_masked;
  bool is_reshaped_since_masking = false;
  // The last two axes are the keys and then the queries, as an einsum may leave them.
  bool is_swapped = false;
};

Scores scores_in(Wire y, int steps_left);

// Notes that a mask turns `before` into `after`. Returns false if one Attention cannot do that.
bool note_masking(Scores& scores, Wire before, Wire after) {
  const auto keeps_size = [&](int axis) {
    return before.shape()[axis] != 1 || after.shape()[axis] == 1;
  };
  if (scores.is_reshaped_since_masking || after.rank() != before.rank() || !keeps_size(-1) ||
      !keeps_size(-2)) {
    return false;
  }
  if (!scores.first_masked) scores.first_masked = before;
  scores.last_masked = after;
  return true;
}

Scores with_bias(Wire y, Wire x, Wire bias, int steps_left) {
  Scores scores = scores_in(x, steps_left);
  if (!scores || !note_masking(scores, x, y)) return {};
  scores.bias = scores.bias ? scores.bias + bias : bias;
  return scores;
}

// True if a selection's constant may have a size that neither the scores nor the mask has. Its
// result would then be larger than an Attention's, which keeps only the constant's value.
bool may_widen(Wire fill, Wire scores, Wire mask) {
  if (!fill.shape().is_ranked()) return true;
  for (int axis = -fill.rank(); axis < 0; ++axis) {
    const Dim size = fill.shape()[axis];
    const auto has_it = [&](Wire x) {
      return x.shape().is_ranked() && x.rank() >= -axis && x.shape()[axis] == size;
    };
    if (size != 1 && !has_it(scores) && !has_it(mask)) return true;
  }
  return false;
}

// The one value of a selection's input 1 or 2, if only that value matters and not its shape.
std::optional<double> fill_in(const Match<ops::Select>& select, int input) {
  if (may_widen(select.inputs[input], select.inputs[3 - input], select.inputs[0]))
    return std::nullopt;
  return fill_of(select.inputs[input]);
}

Scores with_mask(Wire y, const Match<ops::Select>& select, int steps_left) {
  for (const int kept : {1, 2}) {
    const std::optional<double> fill = fill_in(select, 3 - kept);
    Scores scores = fill ? scores_in(select.inputs[kept], steps_left) : Scores();
    if (!scores || scores.mask || !note_masking(scores, select.inputs[kept], y)) continue;
    scores.mask = kept == 1 ? select.inputs[0] : ~select.inputs[0];
    scores.masked_score = fill.value_or(0);
    // The operator adds its bias after the mask.
    if (scores.bias) scores.bias = only_where(scores.mask, scores.bias);
    return scores;
  }
  return {};
}

Wire with_last_two_swapped(Wire x) {
  if (!x || x.rank() == 0) return x;
  return x.rank() == 1 ? unsqueeze(x, {1}) : transpose(x, last_two_swapped(x.rank()));
}

Scores scores_in(Wire y, int steps_left) {
  if (steps_left-- == 0 || !has_matrices(y)) return {};
  if (const auto product = match<ops::MatMul>(y)) {
    const Wire a = product.inputs[0];
    const Wire b = product.inputs[1];
    // A constant operand is better off packed once, for the product's own kernel.
    if (a.rank() != b.rank() || is_constant(a) || is_constant(b)) return {};
    return {.query = a, .key = b, .product = y};
  }
  if (const Wire x = before_batch_reshape(y)) {
    Scores scores = scores_in(x, steps_left);
    scores.is_reshaped_since_masking = bool(scores.first_masked);
    return scores;
  }
  if (const auto swap = match<ops::Transpose>(y);
      swap && swap->order == last_two_swapped(y.rank())) {
    Scores scores = scores_in(swap.inputs[0], steps_left);
    if (!scores) return {};
    scores.is_swapped = !scores.is_swapped;
    scores.bias = with_last_two_swapped(scores.bias);
    scores.mask = with_last_two_swapped(scores.mask);
    return scores;
  }
  if (const auto [x, factor] = before_scaling(y); x) {
    Scores scores = scores_in(x, steps_left);
    scores.scale *= factor;
    scores.masked_score *= factor;
    if (scores.bias) scores.bias = scores.bias * factor;
    return scores;
  }
  if (const Operands difference = operands_of(y, BinaryFunction::subtract)) {
    return with_bias(y, difference.left, -difference.right, steps_left);
  }
  if (const auto select = match<ops::Select>(y)) return with_mask(y, select, steps_left);
  return operands_of(y, BinaryFunction::add).either_way([&](Wire x, Wire bias) {
    return with_bias(y, x, bias, steps_left);
  });
}

// The weights before any of them were replaced by zeros.
struct Weights {
  Wire softmax;
  Attention::ZeroedRows zeroed_rows = Attention::ZeroedRows::none;
  // The condition under which a weight is kept.
  Wire kept;
};

Weights weights_in(Wire y) {
  if (const auto select = match<ops::Select>(y)) {
    // PyTorch: where(isnan(weights), 0, weights).
    const auto test = match<ops::Compare>(select.inputs[0]);
    if (test && test->relation == Relation::not_equal && fill_in(select, 1) == 0 &&
        same(test.inputs[0], select.inputs[2]) && same(test.inputs[1], select.inputs[2])) {
      return {select.inputs[2], Attention::ZeroedRows::not_a_number};
    }
    if (fill_in(select, 2) == 0) return {.softmax = select.inputs[1], .kept = select.inputs[0]};
  }
  // ONNX: the weights times whether the query reaches any key.
  const Operands product = operands_of(y, BinaryFunction::multiply);
  const auto factor = match<ops::Cast>(product.right);
  return factor ? Weights{product.left, Attention::ZeroedRows::unreachable, factor.inputs[0]}
                : Weights{y};
}

// If x is where(max(scores) != -infinity, scores, 0) with this condition, those scores.
Wire before_unreachable_guard(Wire x, Wire condition) {
  const auto select = match<ops::Select>(x);
  const auto test = match<ops::Compare>(condition);
  if (!select || !test || !same(select.inputs[0], condition) || fill_in(select, 2) != 0 ||
      test->relation != Relation::not_equal || fill_of(test.inputs[1]) != -HUGE_VAL ||
      may_widen(test.inputs[1], test.inputs[0], select.inputs[1])) {
    return {};
  }
  const auto largest = match<ops::Reduce>(test.inputs[0]);
  const bool is_row_maximum = largest && largest->kind == ops::Reduce::Kind::max &&
                              largest->keeps_axes && largest->axes.size() == 1 &&
                              resolve_axis(largest->axes[0], x.rank()) == x.rank() - 1;
  return is_row_maximum && same(largest.inputs[0], select.inputs[1]) ? select.inputs[1] : Wire();
}

// One of the three operands, as `factor` times a Transpose of x, with each head repeated `group`
// times.
struct Operand {
  Wire x;
  Axes order;
  double factor = 1;
  std::int64_t group = 1;
};

// If y repeats each slice of something along `axis`, that something and the count.
std::pair<Wire, std::int64_t> before_repeating(Wire y, std::int64_t axis) {
  if (!y.shape()[axis].is_number()) return {};
  const auto count_for = [&](Wire x) -> std::int64_t {
    if (!x.shape().is_ranked() || x.rank() != y.rank() || !x.shape()[axis].is_number() ||
        x.shape()[axis] == 0)
      return 0;
    const std::int64_t count = y.shape()[axis].number() / x.shape()[axis].number();
    return x.shape().with(axis, x.shape()[axis] * count) == y.shape() ? count : 0;
  };
  if (const auto gather = match<ops::Gather>(y)) {
    const std::int64_t count = count_for(gather.inputs[0]);
    const auto indices = gather.inputs[1].fact().integers();
    if (count == 0 || !indices || gather->batch_axes != 0 ||
        resolve_axis(gather->axis, y.rank()) != axis)
      return {};
    for (std::int64_t index = 0; index < std::ssize(*indices); ++index) {
      if ((*indices)[index] != index / count) return {};
    }
    return {gather.inputs[0], count};
  }
  const auto merged = match<ops::Reshape>(y);
  const auto expanded = match<ops::Expand>(merged ? merged.inputs[0] : Wire());
  const auto opened = match<ops::Unsqueeze>(expanded ? expanded.inputs[0] : Wire());
  const std::int64_t count = opened ? count_for(opened.inputs[0]) : 0;
  if (count == 0 || opened->axes.size() != 1 ||
      resolve_axis(opened->axes[0], y.rank() + 1) != axis + 1 ||
      merged.inputs[0].shape() != expanded.inputs[0].shape().with(axis + 1, count)) {
    return {};
  }
  return {opened.inputs[0], count};
}

// If y splits the batch axis of a transposed tensor of three axes, the same as a transpose of the
// split tensor. PyTorch merges the batch and the heads around its transposes.
Wire with_transpose_last(Wire y) {
  const auto transposed = match<ops::Transpose>(before_batch_reshape(y));
  if (!transposed || transposed->order.size() != 3 || y.rank() != 4 ||
      !transposed.inputs[0].shape().is_ranked())
    return {};
  const Wire x = transposed.inputs[0];
  const int batch = static_cast<int>(transposed->order[0]);
  Axes order{batch, batch + 1};
  for (const int axis : {1, 2})
    order.push_back(transposed->order[axis] + (transposed->order[axis] > batch ? 1 : 0));
  const Wire split =
      batch == 0
          ? with_batch_of(y, x)
          : reshape(x, {sizes_of(x, 0, batch), sizes_of(y, 0, 2), sizes_of(x, batch + 1, 3)});
  return emit(ops::Transpose{order}, {split});
}

// Looks back from an operand, past all that the kernel can do while it reads it.
Operand traced_back(const Operand& operand, bool may_scale, bool may_repeat) {
  const int rank = operand.x.rank();
  std::optional<Operand> best;
  for (Operand next = operand;;) {
    // The kernel needs each vector of features to lie in one piece.
    if (next.order.back() == rank - 1) best = next;
    if (const auto transposed = match<ops::Transpose>(next.x);
        transposed && transposed.inputs[0].shape().is_ranked()) {
      next = {transposed.inputs[0], in_source(next.order, transposed->order), next.factor,
              next.group};
    } else if (const auto [x, factor] = before_scaling(next.x); x && may_scale) {
      next = {x, next.order, next.factor * factor, next.group};
    } else if (const Wire reordered = with_transpose_last(next.x)) {
      next.x = reordered;
    } else {
      if (!may_repeat || rank < 3) break;
      const auto [source, count] = before_repeating(next.x, next.order[rank - 3]);
      if (!source) break;
      next = {source, next.order, next.factor, next.group * count};
    }
  }
  return best ? *best : Operand{transpose(operand.x, operand.order), axis_range(0, rank)};
}

Wire emit_attention(Attention op, const Scores& scores, Wire value) {
  const int rank = value.rank();
  const Operand left{scores.query, axis_range(0, rank)};
  const Operand right{scores.key, last_two_swapped(rank)};
  const Operand query = traced_back(scores.is_swapped ? right : left, true, false);
  const auto key_and_value = [&](bool may_repeat) {
    return std::pair(traced_back(scores.is_swapped ? left : right, true, may_repeat),
                     traced_back({value, axis_range(0, rank)}, false, may_repeat));
  };
  auto [key, values] = key_and_value(true);
  if (key.group != values.group) std::tie(key, values) = key_and_value(false);

  op.input_orders = {query.order, key.order, values.order};
  op.output_order = axis_range(0, rank);
  op.group = key.group;
  op.scale = scores.scale * query.factor * key.factor;
  op.masked_score = scores.masked_score;
  return emit(std::move(op), {query.x, key.x, values.x, scores.bias, scores.mask});
}

Wire fuse_attention(const RewriteSite& site, Wire weighting, Wire value) {
  // Weights that are wanted for their own sake must be computed whole anyway.
  Wire zeroed = weighting;
  while (site.has_one_use(zeroed.value()) && before_batch_reshape(zeroed))
    zeroed = before_batch_reshape(zeroed);
  const Weights weights = weights_in(zeroed);
  const auto softmax = match<ops::Softmax>(weights.softmax);
  if (!site.has_one_use(zeroed.value()) || !softmax || softmax->log ||
      !has_matrices(weights.softmax) ||
      resolve_axis(softmax->axis, weights.softmax.rank()) != weights.softmax.rank() - 1 ||
      weights.softmax.shape() != zeroed.shape()) {
    return {};
  }

  Attention op{.zeroed_rows = weights.zeroed_rows};
  const bool is_guarded = op.zeroed_rows == Attention::ZeroedRows::unreachable;
  const Wire logits =
      is_guarded ? before_unreachable_guard(softmax.inputs[0], weights.kept) : softmax.inputs[0];
  Scores scores = logits ? scores_in(logits, most_steps_on_scores) : Scores();
  op.zeroes_masked_weights = weights.kept && !is_guarded;
  if (!scores || (op.zeroes_masked_weights &&
                  (!same(weights.kept, scores.mask) || scores.is_reshaped_since_masking)))
    return {};

  // The operator works with the batch axes that the masks have. Where the products have others,
  // their operands are reshaped, which is right only if those do not broadcast.
  const Wire first = scores.first_masked ? scores.first_masked : scores.product;
  const Wire last = scores.last_masked ? scores.last_masked : scores.product;
  if (batch_of(first) != batch_of(scores.product)) {
    if (batch_of(scores.query) != batch_of(scores.key)) return {};
    scores.query = with_batch_of(first, scores.query);
    scores.key = with_batch_of(first, scores.key);
  }
  if (batch_of(last) == batch_of(weighting)) return emit_attention(op, scores, value);
  if (batch_of(value) != batch_of(weighting)) return {};
  return with_batch_of(weighting, emit_attention(op, scores, with_batch_of(last, value)));
}

}  // namespace

Wire recognize_attention(const RewriteSite& site) {
  if (const auto product = match<ops::MatMul>(site)) {
    const Wire weighting = product.inputs[0];
    const Wire value = product.inputs[1];
    const bool suits = value.dtype() == DType::float32 && has_matrices(weighting) &&
                       has_matrices(value) && value.rank() == weighting.rank() &&
                       !is_constant(value);
    return suits ? fuse_attention(site, weighting, value) : Wire();
  }
  // The kernel can write its result in any order that keeps the features together.
  const auto transposed = match<ops::Transpose>(site);
  const auto attention = match<Attention>(transposed ? transposed.inputs[0] : Wire());
  if (!attention || transposed->order.back() != std::ssize(transposed->order) - 1) return {};
  Attention op = *attention.op;
  op.output_order = in_source(transposed->order, op.output_order);
  const OriginOf origin(transposed.inputs[0]);
  return emit(std::move(op), attention.inputs);
}

}  // namespace netlift::passes
