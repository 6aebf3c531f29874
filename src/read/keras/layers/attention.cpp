#include <algorithm>
#include <cmath>

#include "read/keras/layers/activation.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// Attention (Luong) and AdditiveAttention (Bahdanau). Their input is the list [query, value] or
// [query, value, key].

Wire pair_sums(Wire query, Wire key) { return unsqueeze(query, {-2}) + unsqueeze(key, {-3}); }

Wire scores_of(LayerCall& call, Wire query, Wire key) {
  const bool is_additive = call.layer.type == "AdditiveAttention";
  const Sizes scale_shape = is_additive ? Sizes{query.shape()[-1].number()} : Sizes{};
  const Wire scale = call.settings.flag("use_scale", is_additive)
                         ? call.weight("scale", scale_shape, WeightRole::scale)
                         : Wire();
  const auto scaled = [&](Wire x) { return scale ? x * scale : x; };
  const bool is_dot = call.settings.choice<bool>("score_mode", {{"dot", true}, {"concat", false}});
  if (is_additive) return sum(scaled(tanh(pair_sums(query, key))), {-1});
  if (is_dot) return scaled(matmul(query, matrix_transpose(key)));
  return sum(tanh(scaled(pair_sums(query, key))), {-1}) *
         call.weight("concat_score_weight", {}, WeightRole::scale);
}

Wire mask_argument(const LayerCall& call, Json argument, Wire fallback) {
  return argument ? to_bool(call.operand(argument)) : fallback;
}

KerasTensors attention(LayerCall& call) {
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
  const bool was_built_causal = call.settings.flag("causal");
  if (call.settings.flag("use_causal_mask") || was_built_causal) {
    mask = and_masks(mask, diagonal_offsets(scores) <= 0);
  }
  // From 3.16, a fully masked row gives zeros. A causal mask alone never masks a whole row.
  const bool zeroes = has_value_mask && call.dialect().is_since({3, 16});
  const Wire weights = zeroes ? only_where(mask, softmax(fill_masked_scores(scores, mask), -1))
                              : softmax(add_mask_penalty(scores, mask), -1);
  Wire y = matmul(weights, value);
  if (query_mask) {
    y = weighted(y, unsqueeze(mask_factors(call.dialect(), query_mask, y.dtype()), {-1}));
    query_mask = to_bool(query_mask);
  }
  KerasTensors outputs(y, call.has_mask_by_position ? *call.inputs[0].mask : query_mask);
  if (call.settings.flag("return_attention_scores")) outputs.emplace_back(weights);
  return outputs;
}

// MultiHeadAttention and GroupQueryAttention. They take query, value and key as separate arguments.

struct HeadSizes {
  std::int64_t query_count;
  std::int64_t value_count;
  std::int64_t key_size;
  std::int64_t value_size;
};

// A dense layer from x's last `from` axes to axes of the sizes `to`.
Wire project(LayerCall& call, const std::string& name, Wire x, int from, const Sizes& to) {
  const int kept = x.rank() - from;
  const Wire kernel = call.weight(
      name + "_dense/kernel", join(x.shape().part(kept, x.rank()), to).sizes(), WeightRole::kernel);
  Wire y = matmul(merge_axes(x, kept, x.rank()), reshape(kernel, {-1, product(to)}));
  if (call.settings.flag("use_bias", true)) {
    y = y + reshape(call.weight(name + "_dense/bias", to, WeightRole::offset), {-1});
  }
  return to.size() == 1 ? y : reshape(y, {sizes_of(x, 0, kept), x.integers(to)});
}

struct AttentionInputs {
  KerasTensor query;
  KerasTensor value;
  KerasTensor key;
};

AttentionInputs operands_of(LayerCall& call) {
  const KerasTensors value = call.tensors(call.settings["value"]);
  const KerasTensors key = call.tensors(call.settings["key"]);
  require(call.inputs.size() == 1 && value.size() == 1 && key.size() <= 1,
          "it needs a query and a value");
  AttentionInputs operands{call.inputs[0], value[0], key.empty() ? value[0] : key[0]};
  for (KerasTensor* tensor : {&operands.query, &operands.value, &operands.key}) {
    tensor->value = cast(tensor->value, call.dtype());
    // Before 2.10 the layer neither uses its inputs' masks nor propagates one.
    if (*tensor->mask && !call.dialect().is_since({2, 10})) tensor->mask = std::make_shared<Wire>();
  }
  return operands;
}

// From 3.8, MultiHeadAttention overwrites the `query_mask` argument with the query's own mask. It
// also removes the masks from its input tensors, so later layers that read them see none.
bool consumes_masks(const LayerCall& call) {
  return call.layer.type == "MultiHeadAttention" && call.dialect().is_since({3, 8});
}

Wire attention_mask(LayerCall& call, const AttentionInputs& operands) {
  LayerSettings& settings = call.settings;
  const auto spread = [](Wire mask, std::int64_t axis) {
    return mask ? unsqueeze(mask, {axis}) : mask;
  };
  Wire query_mask = mask_argument(call, settings["query_mask"], *operands.query.mask);
  if (query_mask.value() != operands.query.mask->value() && consumes_masks(call))
    query_mask = *operands.query.mask;
  Wire mask =
      and_masks(spread(query_mask, -1),
                spread(mask_argument(call, settings["value_mask"], *operands.value.mask), -2));
  const bool has_own_key = bool(settings["key"]);
  mask = and_masks(mask, spread(mask_argument(call, settings["key_mask"],
                                              has_own_key ? *operands.key.mask : Wire()),
                                -2));

  const bool is_causal = settings.flag("use_causal_mask");
  const Json window = settings["sliding_window"];
  if (is_causal || window) {
    // [1, query steps, value steps]: how far each value's step lies after the query's.
    const Wire lead = unsqueeze(
        diagonal_offsets(size_of(operands.query.value, 1), size_of(operands.value.value, 1)), {0});
    if (is_causal) mask = and_masks(mask, lead <= 0);
    if (window) mask = and_masks(mask, abs(lead) < window.number());
  }
  // Keras 2 passes a numeric attention_mask to its softmax without casting it to booleans.
  if (!mask && call.major_version() < 3) return call.operand(settings["attention_mask"]);
  return and_masks(mask_argument(call, settings["attention_mask"], {}), mask);
}

// Returns the heads' outputs, shaped like the query's heads, and the scores if they were asked for.
KerasTensors attend(LayerCall& call, Wire query, Wire key, Wire value, Wire mask) {
  const int rank = query.rank();
  const Axes attended = call.settings.integers("attention_axes", axis_range(1, rank - 2));
  const int count = static_cast<int>(attended.size());
  // The order that takes [batch, ..., heads, size] to [batch, ..., heads, attended axes..., size].
  Axes order = order_with_last(attended, rank - 1);
  order.push_back(rank - 1);
  const int first = rank - 1 - count;
  const auto as_rows = [&](Wire x) { return merge_axes(x, first, rank - 1); };
  query = transpose(query, order);
  key = transpose(key, order);
  const Wire scores = matmul(as_rows(query), matrix_transpose(as_rows(key)));
  const std::vector<Size> all_axes{sizes_of(query, 0, rank - 1), sizes_of(key, first, rank - 1)};
  while (mask && mask.rank() < first + 2 * count) {
    mask = unsqueeze(mask, {std::max(mask.rank() - 2 * count, 0)});
  }
  if (mask && count != 1) mask = reshape(expand(mask, all_axes), {shape_of(scores)});

  const bool returns_scores = call.settings.flag("return_attention_scores");
  // From 3.7, Keras calls `dot_product_attention` where it can. That path never zeroes a fully
  // masked row.
  const bool has_usual_axes = order == Axes{0, 2, 1, 3};
  const bool is_fused = rank == 4 && !returns_scores && call.settings.number("dropout", 0) == 0 &&
                        (mask || !has_usual_axes) && call.dialect().is_since({3, 7});
  if (is_fused && !has_usual_axes) {
    not_supported("Keras 3 ignores these attention_axes unless the layer returns its scores");
  }
  const bool is_robust = call.settings.flag("softmax_robust_masking");
  const Wire weights = is_fused ? softmax(fill_masked_scores(scores, mask), -1)
                                : masked_softmax(call.dialect(), scores, {-1}, mask, is_robust);
  Wire y = matmul(weights, as_rows(transpose(value, order)));
  if (count != 1) y = reshape(y, {all_axes[0], size_of(value, -1)});
  Axes inverse(rank);
  for (int axis = 0; axis < rank; ++axis) inverse[order[axis]] = axis;
  KerasTensors outputs(transpose(y, inverse));
  if (returns_scores) outputs.emplace_back(count == 1 ? weights : reshape(weights, all_axes));
  return outputs;
}

KerasTensors attention_with(LayerCall& call, const HeadSizes& heads) {
  LayerSettings& settings = call.settings;
  settings.ignore("query_shape key_shape value_shape flash_attention");
  const AttentionInputs operands = operands_of(call);
  const Wire x = operands.query.value;
  const Wire query = project(call, "query", x, 1, {heads.query_count, heads.key_size});
  const Wire key = project(call, "key", operands.key.value, 1, {heads.value_count, heads.key_size});
  const Wire gate =
      settings.flag("use_gate")
          ? sigmoid(project(call, "gate", x, 1, {heads.query_count, heads.value_size}))
          : Wire();
  const Wire value =
      project(call, "value", operands.value.value, 1, {heads.value_count, heads.value_size});

  const std::int64_t repeats = heads.query_count / heads.value_count;
  KerasTensors outputs = attend(call, query * (1 / std::sqrt(static_cast<double>(heads.key_size))),
                                repeat_each(key, -2, repeats), repeat_each(value, -2, repeats),
                                attention_mask(call, operands));
  const Json output_shape = settings["output_shape"];
  const Wire y = project(call, "output", gate ? outputs[0].value * gate : outputs[0].value, 2,
                         output_shape ? output_shape.integers() : Sizes{x.shape()[-1].number()});
  outputs[0] = KerasTensor(y, *operands.query.mask);
  for (const KerasTensor* tensor : {&operands.query, &operands.value, &operands.key}) {
    *tensor->mask = call.mask_if(*tensor->mask, [&] { return !consumes_masks(call); });
  }
  return outputs;
}

KerasTensors multi_head_attention(LayerCall& call) {
  const std::int64_t count = call.settings.count("num_heads");
  const std::int64_t key_size = call.settings.count("key_dim");
  return attention_with(call, {count, count, key_size, call.settings.count("value_dim", key_size)});
}

KerasTensors group_query_attention(LayerCall& call) {
  const std::int64_t size = call.settings.count("head_dim");
  const HeadSizes heads{call.settings.count("num_query_heads"),
                        call.settings.count("num_key_value_heads"), size, size};
  require(heads.query_count % heads.value_count == 0, "its ", heads.query_count,
          " query heads do not divide among ", heads.value_count, " key and value heads");
  return attention_with(call, heads);
}

}  // namespace

LayerEntries attention_layers() {
  return {
      {"AdditiveAttention Attention", attention},
      {"GroupQueryAttention GroupedQueryAttention", group_query_attention},
      {"MultiHeadAttention", multi_head_attention},
  };
}

}  // namespace netlift::keras
