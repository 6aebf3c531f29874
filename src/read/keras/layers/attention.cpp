#include <algorithm>
#include <cmath>

#include "read/keras/layers/activation.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// [1, query steps, value steps]: how far each value's step lies before the query's.
Wire lags(Wire query_steps, Wire value_steps) {
  return unsqueeze(unsqueeze(count_up_to(query_steps), {1}) - count_up_to(value_steps), {0});
}

// Luong's and Bahdanau's attention, on [query, value] or [query, value, key].

Wire pair_sums(Wire query, Wire key) { return unsqueeze(query, {-2}) + unsqueeze(key, {-3}); }

Wire scores_of(Call& call, Wire query, Wire key) {
  const bool is_additive = call.layer.type == "AdditiveAttention";
  const Sizes scale_shape = is_additive ? Sizes{query.shape()[-1].number()} : Sizes{};
  const Wire scale = call.settings.flag("use_scale", is_additive)
                         ? call.weight("scale", scale_shape, Role::scale)
                         : Wire();
  const auto scaled = [&](Wire x) { return scale ? x * scale : x; };
  const bool is_dot = choose<bool>("score_mode", call.settings.string("score_mode", "dot"),
                                   {{"dot", true}, {"concat", false}});
  if (is_additive) return reduce(Reduction::sum, scaled(tanh(pair_sums(query, key))), {-1});
  if (is_dot) return scaled(matmul(query, move_axis(key, -1, -2)));
  return reduce(Reduction::sum, tanh(scaled(pair_sums(query, key))), {-1}) *
         call.weight("concat_score_weight", {}, Role::scale);
}

Wire mask_argument(const Call& call, Json argument, Wire fallback) {
  return argument ? cast(call.operand(argument), DType::boolean) : fallback;
}

Flows attention(Call& call) {
  require(call.inputs.size() <= 3, "it takes a query, a value and a key but has ",
          call.inputs.size(), " inputs");
  const Wire query = call.input(0);
  const Wire value = call.input(1);
  const Wire scores = scores_of(call, query, call.inputs.size() > 2 ? call.input(2) : value);
  const Json masks = call.settings["mask"];
  if (masks && (!masks.is_list() || call.tensor(masks) != nullptr))
    not_supported("its mask is not a list");
  const bool is_given = call.has_mask_argument();
  Wire query_mask = is_given ? call.operand(masks.at(0)) : *call.inputs[0].mask;
  Wire mask = mask_argument(call, masks.at(1), is_given ? Wire() : *call.inputs[1].mask);
  const bool has_value_mask = bool(mask);
  if (mask) mask = unsqueeze(mask, {-2});
  const bool was_built_causal = call.settings.flag("causal", false);
  if (call.settings.flag("use_causal_mask", false) || was_built_causal) {
    mask = both(mask, squeeze(lags(size_of(scores, -2), size_of(scores, -1)), {0}) > -1);
  }
  // From 3.16 a row that is masked whole gives zeros. A causal mask alone leaves no such row.
  const bool zeroes = has_value_mask && call.dialect().is_since({3, 16});
  const Wire weights = zeroes ? only_where(mask, softmax(blanked(scores, mask), {-1}))
                              : softmax(penalised(scores, mask), {-1});
  Wire y = matmul(weights, value);
  if (query_mask) {
    y = weighted(y, unsqueeze(mask_factors(call.dialect(), query_mask, y.dtype()), {-1}));
    query_mask = cast(query_mask, DType::boolean);
  }
  Flows outputs(y, call.has_mask_by_position ? *call.inputs[0].mask : query_mask);
  if (call.settings.flag("return_attention_scores", false)) outputs.emplace_back(weights);
  return outputs;
}

// Attention with several heads, on the arguments query, value and key.

struct Heads {
  std::int64_t query_count;
  std::int64_t value_count;
  std::int64_t key_size;
  std::int64_t value_size;
};

// A dense layer from x's last `from` axes to axes of the sizes `to`.
Wire project(Call& call, const std::string& name, Wire x, int from, const Sizes& to) {
  const int kept = x.rank() - from;
  const Wire kernel = call.weight(name + "_dense/kernel",
                                  join(x.shape().part(kept, x.rank()), to).sizes(), Role::kernel);
  Wire y = matmul(merge_axes(x, kept, x.rank()), reshape(kernel, {-1, product(to)}));
  if (call.settings.flag("use_bias", true)) {
    y = y + reshape(call.weight(name + "_dense/bias", to, Role::offset), {-1});
  }
  return to.size() == 1 ? y : reshape(y, {sizes_of(x, 0, kept), x.integers(to)});
}

struct Operands {
  Flow query;
  Flow value;
  Flow key;
};

Operands operands_of(Call& call) {
  const Flows value = call.tensors(call.settings["value"]);
  const Flows key = call.tensors(call.settings["key"]);
  require(call.inputs.size() == 1 && value.size() == 1 && key.size() <= 1,
          "it needs a query and a value");
  Operands operands{call.inputs[0], value[0], key.empty() ? value[0] : key[0]};
  for (Flow* flow : {&operands.query, &operands.value, &operands.key}) {
    flow->value = cast(flow->value, call.dtype());
    // Before 2.10 the layer neither uses its inputs' masks nor hands one on.
    if (*flow->mask && !call.dialect().is_since({2, 10})) flow->mask = std::make_shared<Wire>();
  }
  return operands;
}

// From 3.8 MultiHeadAttention overwrites the `query_mask` argument with the query's own mask, and
// takes the masks off its inputs, for whoever reads them afterwards too.
bool moves_masks(const Call& call) {
  return call.layer.type == "MultiHeadAttention" && call.dialect().is_since({3, 8});
}

Wire attention_mask(Call& call, const Operands& operands) {
  Settings& settings = call.settings;
  const auto spread = [](Wire mask, std::int64_t axis) {
    return mask ? unsqueeze(mask, {axis}) : mask;
  };
  Wire query_mask = mask_argument(call, settings["query_mask"], *operands.query.mask);
  if (query_mask.value() != operands.query.mask->value() && moves_masks(call))
    query_mask = *operands.query.mask;
  Wire mask = both(spread(query_mask, -1),
                   spread(mask_argument(call, settings["value_mask"], *operands.value.mask), -2));
  const bool has_own_key = bool(settings["key"]);
  mask = both(mask, spread(mask_argument(call, settings["key_mask"],
                                         has_own_key ? *operands.key.mask : Wire()),
                           -2));

  const bool is_causal = settings.flag("use_causal_mask", false);
  const Json window = settings["sliding_window"];
  if (is_causal || window) {
    const Wire lag = lags(size_of(operands.query.value, 1), size_of(operands.value.value, 1));
    if (is_causal) mask = both(mask, lag > -1);
    if (window) mask = both(mask, unary(UnaryFunction::abs, lag) < window.number());
  }
  // Keras 2 hands a mask of numbers to its softmax as it is.
  if (!mask && call.generation() < 3) return call.operand(settings["attention_mask"]);
  return both(mask_argument(call, settings["attention_mask"], {}), mask);
}

// The order that takes [batch, ..., heads, size] to [batch, ..., heads, attended axes..., size].
Axes attention_order(Call& call, int rank, int& attended_count) {
  const Json setting = call.settings["attention_axes"];
  Axes attended = setting ? setting.integers() : axis_range(1, rank - 2);
  for (std::int64_t& axis : attended) axis = resolve_axis(axis, rank - 1);
  Axes order = axis_range(0, rank - 1);
  std::erase_if(order, [&](std::int64_t axis) { return std::ranges::count(attended, axis) > 0; });
  order.insert(order.end(), attended.begin(), attended.end());
  order.push_back(rank - 1);
  attended_count = static_cast<int>(attended.size());
  return order;
}

// Returns the heads' outputs, shaped like the query's heads, and the scores if they were asked for.
Flows attend(Call& call, Wire query, Wire key, Wire value, Wire mask) {
  const int rank = query.rank();
  int count = 0;
  const Axes order = attention_order(call, rank, count);
  const int first = rank - 1 - count;
  const auto as_rows = [&](Wire x) { return merge_axes(x, first, rank - 1); };
  query = transpose(query, order);
  key = transpose(key, order);
  const Wire scores = matmul(as_rows(query), move_axis(as_rows(key), -1, -2));
  const std::vector<Size> all_axes{sizes_of(query, 0, rank - 1), sizes_of(key, first, rank - 1)};
  while (mask && mask.rank() < first + 2 * count) {
    mask = unsqueeze(mask, {std::max(mask.rank() - 2 * count, 0)});
  }
  if (mask && count != 1)
    mask = reshape(expand(mask, all_axes), {sizes_of(scores, 0, scores.rank())});

  const bool returns_scores = call.settings.flag("return_attention_scores", false);
  // From 3.7 Keras takes a fused path where it can. That one never zeroes a row that is masked
  // whole.
  const bool has_usual_axes = order == Axes{0, 2, 1, 3};
  const bool is_fused = rank == 4 && !returns_scores && call.settings.number("dropout", 0) == 0 &&
                        (mask || !has_usual_axes) && call.dialect().is_since({3, 7});
  if (is_fused && !has_usual_axes) {
    not_supported("Keras 3 ignores these attention_axes unless the layer returns its scores");
  }
  const bool is_robust = call.settings.flag("softmax_robust_masking", false);
  const Wire weights = is_fused ? softmax(blanked(scores, mask), {-1})
                                : masked_softmax(call.dialect(), scores, {-1}, mask, is_robust);
  Wire y = matmul(weights, as_rows(transpose(value, order)));
  if (count != 1) y = reshape(y, {all_axes[0], size_of(value, -1)});
  Axes inverse(rank);
  for (int axis = 0; axis < rank; ++axis) inverse[order[axis]] = axis;
  Flows outputs(transpose(y, inverse));
  if (returns_scores) outputs.emplace_back(count == 1 ? weights : reshape(weights, all_axes));
  return outputs;
}

Flows attention_with(Call& call, const Heads& heads) {
  Settings& settings = call.settings;
  settings.ignore({"query_shape", "key_shape", "value_shape", "flash_attention"});
  const Operands operands = operands_of(call);
  const Wire x = operands.query.value;
  const Wire query = project(call, "query", x, 1, {heads.query_count, heads.key_size});
  const Wire key = project(call, "key", operands.key.value, 1, {heads.value_count, heads.key_size});
  const Wire gate =
      settings.flag("use_gate", false)
          ? sigmoid(project(call, "gate", x, 1, {heads.query_count, heads.value_size}))
          : Wire();
  const Wire value =
      project(call, "value", operands.value.value, 1, {heads.value_count, heads.value_size});

  const std::int64_t repeats = heads.query_count / heads.value_count;
  Flows outputs = attend(call, query * (1 / std::sqrt(static_cast<double>(heads.key_size))),
                         repeat_each(key, -2, repeats), repeat_each(value, -2, repeats),
                         attention_mask(call, operands));
  const Json output_shape = settings["output_shape"];
  const Wire y = project(call, "output", gate ? outputs[0].value * gate : outputs[0].value, 2,
                         output_shape ? output_shape.integers() : Sizes{x.shape()[-1].number()});
  outputs[0] = Flow(y, *operands.query.mask);
  for (const Flow* flow : {&operands.query, &operands.value, &operands.key}) {
    *flow->mask = call.mask_if(*flow->mask, [&] { return !moves_masks(call); });
  }
  return outputs;
}

Flows multi_head_attention(Call& call) {
  const std::int64_t count = call.settings.count("num_heads");
  const std::int64_t key_size = call.settings.count("key_dim");
  return attention_with(call, {count, count, key_size, call.settings.count("value_dim", key_size)});
}

Flows group_query_attention(Call& call) {
  const std::int64_t size = call.settings.count("head_dim");
  const Heads heads{call.settings.count("num_query_heads"),
                    call.settings.count("num_key_value_heads"), size, size};
  require(heads.query_count % heads.value_count == 0, "its ", heads.query_count,
          " query heads do not divide among ", heads.value_count, " key and value heads");
  return attention_with(call, heads);
}

}  // namespace

LayerTable attention_layers() {
  return {
      {"AdditiveAttention", attention},
      {"Attention", attention},
      {"GroupQueryAttention", group_query_attention},
      {"GroupedQueryAttention", group_query_attention},
      {"MultiHeadAttention", multi_head_attention},
  };
}

}  // namespace netlift::keras
