#include <array>
#include <cmath>

#include "ops/gather.h"
#include "read/onnx/ops/attention_parts.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/loop.h"

namespace netlift::onnx {
namespace {

// An input as [batch, heads, time, size]. If it has three axes, the attribute `count` gives the
// number of heads.
Wire input_with_heads(NodeContext& node, int input, std::string_view count) {
  const Wire x = node[input];
  if (x.rank() == 3) return split_heads(x, node.integer(count));
  require(x.rank() == 4, "expected three or four axes but found ", x.shape());
  const std::int64_t heads = node.integer(count, 0);
  require(heads == 0 || may_equal(x.shape()[1], heads), count, " is ", heads, " but the shape is ",
          x.shape());
  return x;
}

Wire scaled_scores(NodeContext& node, Wire query, Wire key) {
  return attention_scores(query, key,
                          node.has("scale") ? node.number("scale") : default_scale(query));
}

// How far behind and ahead of its own position a query may attend. -1 means no bound.
struct AttentionWindow {
  std::int64_t back = -1;
  std::int64_t ahead = -1;
};

AttentionWindow read_attention_window(NodeContext& node) {
  AttentionWindow window;
  if (node.opset() >= 25)
    window = {node.integer("left_window_size", -1), node.integer("right_window_size", -1)};
  require(window.back >= -1 && window.ahead >= -1, "a window's size must be -1 or more");
  if (node.flag("is_causal")) window.ahead = 0;
  return window;
}

// The position of each query among the keys. With a key/value cache the queries are the last
// positions: they follow the past keys (input 4), or end at each sequence's unpadded length (input
// 6).
Wire query_positions(NodeContext& node, Wire scores) {
  const Wire count = size_of(scores, 2);
  const Wire positions = unsqueeze(arange(count), {1});
  if (node.optional(4)) return positions + size_of(node[4], 2);
  return node.optional(6) ? positions + (along(node[6], 0, 4) - count) : positions;
}

// Applies the attention mask, the causal or sliding window and the padding to scores of shape
// [batch, heads, queries, keys].
Wire masked(NodeContext& node, Wire scores) {
  if (const Wire mask = node.optional(3)) {
    Wire bias =
        mask.dtype() == DType::boolean ? mask_to_bias(mask, scores) : cast(mask, scores.dtype());
    // From opset 24 a mask may be shorter than the keys, and hides those that it lacks.
    if (node.opset() >= 24 && bias.shape()[-1] != scores.shape()[-1]) {
      const Wire missing = size_of(scores, -1) - size_of(bias, -1);
      const Wire amounts =
          size_list(bias, {bias.integers(Axes(2 * bias.rank() - 1)), maximum(missing, 0)});
      bias = emit(ops::Pad{}, {bias, reshape(amounts, {bias.rank(), 2}), bias.scalar(-HUGE_VAL)});
    }
    scores = scores + bias;
  }
  const Wire keys = arange(size_of(scores, 3));
  const auto within = [&](Wire distance, std::int64_t most) {
    return scores + mask_to_bias(distance <= node.index(most), scores);
  };
  const AttentionWindow window = read_attention_window(node);
  if (window.ahead >= 0) scores = within(keys - query_positions(node, scores), window.ahead);
  if (window.back >= 0) scores = within(query_positions(node, scores) - keys, window.back);
  if (const Wire lengths = node.optional(6)) {
    scores = scores + mask_to_bias(keys < along(lengths, 0, 4), scores);
  }
  return scores;
}

// A query whose keys are all masked gets weights of zero, as in ONNX Runtime, instead of NaN.
Wire softmax_or_zeros(Wire scores) {
  const Wire sees_any = not_equal(reduce(Reduction::max, scores, {-1}, true), -HUGE_VAL);
  return softmax(only_where(sees_any, scores), -1) * cast(sees_any, scores.dtype());
}

Operands read_attention(NodeContext& node) {
  const Wire query = input_with_heads(node, 0, "q_num_heads");
  Wire key = input_with_heads(node, 1, "kv_num_heads");
  Wire value = input_with_heads(node, 2, "kv_num_heads");
  if (node.optional(4)) key = concat({node[4], key}, 2);
  if (node.optional(5)) value = concat({node[5], value}, 2);
  const double cap = node.number("softcap", 0);
  // The softmax is never taken in less than float32.
  node.ignore("softmax_precision");

  const Wire scores = scaled_scores(node, query, key);
  const Wire capped = soft_capped(scores, cap);
  const Wire biased = masked(node, capped);
  const bool may_see_nothing =
      node.optional(3) || node.optional(6) || read_attention_window(node).back >= 0;
  const Wire weights = may_see_nothing ? softmax_or_zeros(biased) : softmax(biased, -1);
  const Wire y = matmul(weights, repeat_heads(value, query));

  const std::array stages{scores, capped, biased, weights};
  const std::int64_t stage = node.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage < std::ssize(stages), "there is no qk_matmul_output_mode ", stage);
  return {node[0].rank() == 3 ? join_heads(y) : y, key, value, stages[stage]};
}

// FlexAttention's optional subgraphs modify the scores before the softmax and the probabilities
// after it.
Wire read_flex_attention(NodeContext& node) {
  const Wire query = node[0];
  const DType precision = node.dtype("softmax_precision", query.dtype());
  const auto modified = [&](std::string_view subgraph, Wire x) -> Wire {
    if (!node.has(subgraph)) return x;
    const Operands results =
        node.read_subgraph(node.subgraph(subgraph), node.graph(), {x}, node.captured);
    require(results.size() == 1 && results[0], subgraph, " must give one tensor");
    return results[0];
  };
  const Wire scores = modified("score_mod", cast(scaled_scores(node, query, node[1]), precision));
  const Wire weights = modified("prob_mod", softmax(scores, -1));
  return matmul(cast(weights, query.dtype()), repeat_heads(node[2], query));
}

Wire read_rotary_embedding(NodeContext& node) {
  const Wire x = input_with_heads(node, 0, "num_heads");
  const std::int64_t asked = node.integer("rotary_embedding_dim", 0);
  const RotaryEmbedding rotary{node[1], node[2], asked != 0 ? asked : known_size(x.shape()[3]),
                               node.flag("interleaved")};
  const Wire y = rotary.apply(x, node.optional(3));
  return node[0].rank() == 3 ? join_heads(y) : y;
}

// One time step of LinearAttention. The loop's invariants are the query, key, value, decay and
// update rate, each [batch, heads, time, size]. The last two may be absent.
Loop::BodyResult linear_attention_step(const Loop::Iteration& iteration, bool collects_states) {
  const auto row = [&](int index) {
    return emit(ops::Gather{2}, {iteration.invariants[index], unsqueeze(iteration.number, {0})});
  };
  const auto column = [&](int index) { return transpose(row(index), {0, 1, 3, 2}); };
  Wire state = iteration.carried[0];
  if (iteration.invariants[3]) state = state * exp(column(3));
  const Wire written = iteration.invariants[4] ? row(4) * (row(2) - matmul(row(1), state)) : row(2);
  state = state + column(1) * written;
  Loop::BodyResult outcome{
      {state}, {squeeze(matmul(row(0), repeat_heads(state, iteration.invariants[0])), {2})}};
  if (collects_states) outcome.scan_outputs.push_back(state);
  return outcome;
}

Operands read_linear_attention(NodeContext& node) {
  // The chunk size only tunes a parallel implementation.
  node.ignore("chunk_size");
  const auto [decays, corrects] =
      node.choice<std::pair<bool, bool>>("update_rule", {{"gated_delta", {true, true}},
                                                         {"gated", {true, false}},
                                                         {"delta", {false, true}},
                                                         {"linear", {false, false}}});
  const DType state_dtype = (node.optional(3) ? node[3] : node[0]).dtype();
  node.declare_outputs({{node[0].dtype(), Shape::unknown(3)},
                        {state_dtype, Shape::unknown(4)},
                        {state_dtype, Shape::unknown(5)}});
  const auto heads_of = [&](int input, std::int64_t count) {
    return split_heads(widened(node[input]), count);
  };
  const std::int64_t key_heads = node.integer("kv_num_heads");
  // If the values have a head count of their own, the queries and the keys are repeated to match
  // it.
  const std::int64_t value_heads = node.opset() < 29 ? 0 : node.integer("v_num_heads", 0);
  const std::int64_t heads = value_heads != 0 ? value_heads : key_heads;
  const Wire value = heads_of(2, heads);
  const Wire key = repeat_heads(heads_of(1, key_heads), value);
  Wire query = heads_of(0, node.integer("q_num_heads"));
  if (value_heads != 0) query = repeat_heads(query, value);
  const double given = node.number("scale", 0);
  const double scale = given != 0 ? given : default_scale(query);
  const Wire zeros =
      expand(key.scalar(0), {sizes_of(value, 0, 2), size_of(key, 3), size_of(value, 3)});
  const Loop loop{size_of(query, 2),
                  {},
                  {node.optional(3) ? widened(node[3]) : Operand(zeros)},
                  {query * scale, key, value, decays ? heads_of(4, heads) : Wire(),
                   corrects ? heads_of(5, known_size(node[5].shape()[2])) : Wire()},
                  [&](const Loop::Iteration& iteration) {
                    return linear_attention_step(iteration, node.wants(2));
                  }};
  const Operands results = loop.add_to(node.graph());
  return {cast(merge_axes(stacked(results[1], 1), 2, 4), node[0].dtype()),
          cast(results[0], state_dtype),
          node.wants(2) ? cast(stacked(results[2], 1), state_dtype) : Wire()};
}

}  // namespace

Family attention_ops() {
  return {
      {"Attention", read_attention, in_float32},
      {"ai.onnx.preview.FlexAttention", read_flex_attention, in_float32},
      {"LinearAttention", read_linear_attention},
      {"RotaryEmbedding", read_rotary_embedding, in_float32},
  };
}

}  // namespace netlift::onnx
