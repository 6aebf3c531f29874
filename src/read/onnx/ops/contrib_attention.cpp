// ONNX Runtime's attention operators. Where its documentation leaves a doubt, they follow its CPU
// kernels.

#include "compose/float_limits.h"
#include "compose/require.h"
#include "compose/shapes.h"
#include "compose/split.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "read/onnx/ops/attention_parts.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// Each is [batch, heads, time, size].
struct Heads {
  Wire query;
  Wire key;
  Wire value;
};

void require_off(NodeContext& node, std::string_view attribute) {
  require(!node.flag(attribute), attribute, " is not supported");
}

// The result has three axes, and each further output is a cache of `cache_rank` axes.
void declare_result_and_caches(NodeContext& node, int cache_rank) {
  const Fact cache{node[0].dtype(), Shape::unknown(cache_rank)};
  node.declare_outputs({{node[0].dtype(), Shape::unknown(3)}, cache, cache});
}

Wire contrib_scores(NodeContext& node, const Heads& heads) {
  const double scale = node.number("scale", 0);
  return attention_scores(heads.query, heads.key, scale != 0 ? scale : default_scale(heads.query));
}

// Which keys a padding mask lets through. The mask holds a flag for each key, or for each query
// and key. With one axis, it holds the end of each sequence, perhaps followed by each one's start.
Wire unpadded_keys(Wire mask, Wire scores) {
  if (mask.rank() == 3) return unsqueeze(mask > 0, {1});
  if (mask.rank() == 2) return unsqueeze(mask > 0, {1, 2});
  require(mask.rank() == 1, "a mask of the shape ", mask.shape(), " is not supported");
  const Wire batch = size_of(scores, 0);
  const Wire count = size_of(mask, 0);
  const Wire bounds = with_check(int64(mask), equal(count, batch) | equal(count, batch * 2),
                                 "the mask must hold one or two numbers for each sequence");
  const Wire ends = slice(bounds, 0, 0, batch);
  const Wire keys = arange(size_of(scores, 3));
  if (mask.shape()[0] == scores.shape()[0]) return keys < along(ends, 0, 4);
  const Wire starts = with_length(slice(bounds, 0, batch), 0, batch);
  return (keys >= along(starts, 0, 4)) & (keys < along(ends, 0, 4));
}

// What Attention and MultiHeadAttention share. The keys and values start with `past` older ones.
Wire masked_attention(NodeContext& node, const Heads& heads, Wire mask, Wire bias, Wire past) {
  Wire scores = contrib_scores(node, heads);
  // Padding only lowers a score, so a query whose keys are all padding still gives an answer.
  const double padding_score = node.number("mask_filter_value", -10'000);
  Wire masking = scores.scalar(0);
  if (mask) masking = masked_fill(masking, ~unpadded_keys(mask, scores), padding_score);
  const bool is_causal = node.flag("unidirectional");
  if (is_causal) {
    const Wire count = size_of(scores, 2);
    const Wire keys = size_of(scores, 3);
    // The last query sees every key, even where there are more new keys than queries.
    const Wire steps = arange(count);
    const Wire positions = select(equal(steps + 1, count), keys, steps + past);
    masking = masked_fill(masking, arange(keys) > unsqueeze(positions, {1}),
                          -largest_finite(scores.dtype()));
  }
  if (mask || is_causal) scores = scores + masking;
  return join_heads(matmul(softmax(bias ? scores + bias : scores, -1), heads.value));
}

// Self-attention that includes its projections. The past and the present hold the keys and the
// values in one tensor.
Operands read_projected_attention(NodeContext& node) {
  declare_result_and_caches(node, 5);
  require_off(node, "do_rotary");
  require_off(node, "past_present_share_buffer");
  node.ignore("rotary_embedding_dim");
  Axes widths = node.integers("qkv_hidden_sizes");
  if (widths.empty()) widths.assign(3, known_size(node[1].shape()[1]) / 3);
  require(widths.size() == 3, "expected three qkv_hidden_sizes but found ", widths);
  const std::vector<Wire> weights = split(node[1], 1, widths);
  const std::vector<Wire> biases =
      node.optional(2) ? split(node[2], 0, widths) : std::vector<Wire>();
  const auto projected = [&](int part) {
    const Wire y = matmul(node[0], weights[part]);
    return split_heads(biases.empty() ? y : y + biases[part], node.integer("num_heads"));
  };
  Heads heads{projected(0), projected(1), projected(2)};
  const Wire past = node.optional(4);
  if (past) {
    heads.key = concat({pick(past, 0, 0), heads.key}, 2);
    heads.value = concat({pick(past, 0, 1), heads.value}, 2);
  }
  return {masked_attention(node, heads, node.optional(3), node.optional(5),
                           past ? size_of(past, 3) : node.index(0)),
          node.wants(1) ? stack({heads.key, heads.value}, 0) : Wire()};
}

// One part of [batch, time, heads, parts, size].
Wire packed_part(Wire packed, std::int64_t part) {
  return transpose(pick(packed, 3, part), {0, 2, 1, 3});
}

Heads multi_head_inputs(NodeContext& node) {
  const std::int64_t count = node.integer("num_heads");
  const Wire query = node[0];
  if (query.rank() == 5)
    return {packed_part(query, 0), packed_part(query, 1), packed_part(query, 2)};
  const Wire key = node[1];
  if (key.rank() == 5) return {split_heads(query, count), packed_part(key, 0), packed_part(key, 1)};

  // The bias holds the query's, the key's and the value's part, one after another.
  const auto with_heads = [&](Wire x, std::int64_t part) {
    // Keys and values of four axes come from a cache, so they have had their bias.
    if (x.rank() == 4 && part > 0) return x;
    if (!node.optional(3)) return split_heads(x, count);
    const std::int64_t start = part * known_size(query.shape()[2]);
    return split_heads(x + slice(node[3], 0, start, start + known_size(x.shape()[2])), count);
  };
  return {with_heads(query, 0), with_heads(key, 1), with_heads(node[2], 2)};
}

Operands read_multi_head_attention(NodeContext& node) {
  declare_result_and_caches(node, 4);
  Heads heads = multi_head_inputs(node);
  const Wire past = node.optional(6);
  if (past) {
    heads.key = concat({past, heads.key}, 2);
    heads.value = concat({node[7], heads.value}, 2);
  }
  return {masked_attention(node, heads, node.optional(4), node.optional(5),
                           past ? size_of(past, 2) : node.index(0)),
          heads.key, heads.value};
}

Heads grouped_inputs(NodeContext& node) {
  const std::int64_t count = node.integer("num_heads");
  const std::int64_t shared = node.integer("kv_num_heads");
  if (node.optional(1)) {
    const Wire key = with_check(node[1], equal(size_of(node[1], 1), size_of(node[0], 1)),
                                "the query and the key must have one length");
    return {split_heads(node[0], count), split_heads(key, shared), split_heads(node[2], shared)};
  }
  const std::int64_t width = known_size(node[0].shape()[2]);
  require(count > 0 && shared > 0 && count <= width && shared <= width, "a width of ", width,
          " cannot form ", count, " and twice ", shared, " heads");
  const std::int64_t size = width / (count + 2 * shared);
  const std::vector<Wire> parts = split(node[0], 2, {count * size, shared * size, shared * size});
  return {split_heads(parts[0], count), split_heads(parts[1], shared),
          split_heads(parts[2], shared)};
}

// Where GroupQueryAttention's tokens lie. Each sequence of the batch fills the start of its cache,
// and may be shorter than the others. A prompt is padded at its end.
struct CacheLayout {
  explicit CacheLayout(NodeContext& node)
      : count(size_of(node[0], 1)),
        past_capacity(node.optional(3) ? size_of(node[3], 2) : node.index(0)),
        longest(reshape(int64(node[6]), {1})),
        is_prompt(equal(count, longest)),
        ends(reshape(int64(node[5]), {sizes_of(node[0], 0, 1), 1}) + 1),
        starts(only_where(~is_prompt, ends - count)),
        slots(arange(maximum(past_capacity, longest))) {
    starts = with_check(starts,
                        (starts >= 0) & (starts <= past_capacity) & (ends > 0) & (ends <= longest),
                        "seqlens_k does not fit the past and the total_sequence_length");
  }

  // The next cache: each sequence's past, then its new tokens, then zeros.
  Wire appended(Wire past, Wire fresh) const {
    std::vector<Wire> sources{
        fresh, expand(fresh.scalar(0), {sizes_of(fresh, 0, 2), 1, size_of(fresh, 3)})};
    if (past) sources.insert(sources.begin(), past);
    const Wire indices =
        select(slots < starts, slots, past_capacity + minimum(slots - starts, count));
    return emit(ops::Gather{.axis = 2, .batch_axes = 1}, {concat(sources, 2), indices});
  }

  // The new tokens of each sequence, the length of the past's tensor, and the longest sequence.
  Wire count;
  Wire past_capacity;
  Wire longest;
  Wire is_prompt;
  // [batch, 1]: where each sequence ends, and where its new tokens start.
  Wire ends;
  Wire starts;
  // The positions in the next cache.
  Wire slots;
};

void normalize_heads(NodeContext& node, Heads& heads) {
  const float epsilon = node.number("qk_norm_epsilon", 1e-6F);
  const auto normalized = [&](Wire x, int weight, std::string_view own_epsilon) {
    const ops::Normalize op{{-1}, node.number(own_epsilon, epsilon), false};
    return node.optional(weight) ? emit(op, {x}) * node[weight] : x;
  };
  heads.query = normalized(heads.query, 14, "q_norm_epsilon");
  heads.key = normalized(heads.key, 15, "k_norm_epsilon");
}

void rotate_heads(NodeContext& node, const CacheLayout& cache, Heads& heads) {
  const bool is_interleaved = node.flag("rotary_interleaved");
  const Wire cosines = node.optional(7);
  const Wire sines = node.optional(8);
  const Wire ids = node.optional(9);
  if (!node.flag("do_rotary")) return;
  require(cosines && sines, "do_rotary needs a cos_cache and a sin_cache");
  const Wire steps = arange(cache.count);
  // For a prompt, ONNX Runtime counts on from the first of the given positions.
  const Wire positions = ids ? select(cache.is_prompt, slice(flatten(ids), 0, 0, 1) + steps, ids)
                             : cache.starts + steps;
  const RotaryEmbedding rotary{cosines, sines, 2 * known_size(cosines.shape()[1]), is_interleaved};
  heads.query = rotary.apply(heads.query, positions);
  heads.key = rotary.apply(heads.key, positions);
}

// [batch, 1, queries, keys]: the keys that each query may attend to.
Wire keys_in_reach(NodeContext& node, const CacheLayout& cache) {
  const bool is_causal = node.flag("causal", true);
  const std::int64_t window = node.integer("local_window_size", -1);
  require(window == -1 || (window > 0 && is_causal), "the local_window_size ", window,
          " is not supported");
  const Wire ends = unsqueeze(
      is_causal ? minimum(cache.starts + arange(cache.count) + 1, cache.ends) : cache.ends, {1, 3});
  const Wire is_earlier = cache.slots < ends;
  return window > 0 ? is_earlier & (cache.slots >= ends - node.index(window)) : is_earlier;
}

// A sink is one more score for each head, which takes a share of the weight but has no value.
Wire softmax_with_sink(NodeContext& node, Wire scores) {
  const bool is_smooth = node.integer("smooth_softmax", 0) == 1;
  if (!node.optional(11) && !is_smooth) return softmax(scores, -1);
  const Wire sink = node.optional(11) ? along(node[11], 1, 4) : scores.scalar(0);
  const Wire column = expand(sink, {sizes_of(scores, 0, 3), 1});
  return slice(softmax(concat({scores, column}, 3), -1), 3, 0, -1);
}

Operands read_group_query_attention(NodeContext& node) {
  declare_result_and_caches(node, 4);
  for (const char* feature : {"qk_output", "sliding_window_cache", "kv_cache_bit_width"})
    require_off(node, feature);
  for (const char* quantization : {"k_quant_type", "v_quant_type"})
    node.choice(quantization, {"NONE"});
  Heads heads = grouped_inputs(node);
  const CacheLayout cache(node);
  normalize_heads(node, heads);
  rotate_heads(node, cache, heads);
  heads.key = cache.appended(node.optional(3), heads.key);
  heads.value = cache.appended(node.optional(3) ? node[4] : Operand(), heads.value);

  Wire scores = soft_capped(contrib_scores(node, heads), node.number("softcap", 0));
  if (node.optional(10)) scores = scores + with_length(node[10], 3, size_of(scores, 3));
  scores = scores + mask_to_bias(keys_in_reach(node, cache), scores);
  const Wire y = matmul(softmax_with_sink(node, scores), repeat_heads(heads.value, heads.query));
  return {join_heads(y), heads.key, heads.value};
}

Wire read_contrib_rotary_embedding(NodeContext& node) {
  node.declare_outputs({{node[0].dtype(), node[0].shape()}});
  require_off(node, "is_packed_batching");
  require(node.number("scale", 1) == 1, "a scale other than 1 is not supported");
  const std::int64_t asked = node.integer("rotary_embedding_dim", 0);
  const RotaryEmbedding rotary{node[2], node[3],
                               asked != 0 ? asked : 2 * known_size(node[2].shape()[1]),
                               node.flag("interleaved")};
  std::int64_t heads = node.integer("num_heads", 0);
  const bool has_heads = node[0].rank() == 4;
  if (!has_heads && heads == 0 && asked == 0 && rotary.features > 0)
    heads = known_size(node[0].shape()[2]) / rotary.features;
  const Wire x = has_heads ? node[0] : split_heads(node[0], heads);
  // A single position is that of the first token.
  const Wire positions =
      node[1].rank() == 2 ? node[1] : unsqueeze(as_scalar(node[1]) + arange(size_of(x, 2)), {0});
  const Wire y = rotary.apply(x, positions);
  return has_heads ? y : join_heads(y);
}

}  // namespace

Family contrib_attention_ops() {
  return {
      {"com.microsoft.Attention", read_projected_attention, in_float32},
      {"com.microsoft.GroupQueryAttention", read_group_query_attention, in_float32},
      {"com.microsoft.MultiHeadAttention", read_multi_head_attention, in_float32},
      {"com.microsoft.RotaryEmbedding", read_contrib_rotary_embedding, in_float32},
  };
}

}  // namespace netlift::onnx
