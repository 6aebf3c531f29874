// Decoding the scores of a network that was trained with connectionist temporal classification.

#include "ops/top_k.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// Takes the best class at each step of [time, batch, classes], and drops blanks and repeats. The
// labels are returned as a sparse tensor: its indices, its values and its shape.
EdgeValues read_ctc_greedy_decoder(NodeContext& node) {
  const Wire scores = transpose(with_rank(node[0], 3), {1, 0, 2});
  const std::vector<Wire> best = emit_all(ops::TopK{}, {scores, scores.integers({1})});
  const Wire labels = squeeze(best[1], {2});
  const auto blank_index = static_cast<double>(node.integer("blank_index", -1));
  const Wire blank =
      blank_index < 0 ? length_of(scores, 2) + blank_index : labels.scalar(blank_index);
  const Wire is_step = arange(length_of(scores, 1)) < unsqueeze(int64(node[1]), {1});
  Wire is_kept = is_step & not_equal(labels, blank);
  if (node.flag("merge_repeated")) {
    is_kept = is_kept & not_equal(labels, pad_axis(labels, 1, 1, -1, labels.scalar(-1)));
  }
  const Wire counts = cumulative_sum(int64(is_kept), 1);
  const Wire steps = nonzero(is_kept);
  const Wire indices = stack({pick(steps, 1, 0), gather_nd(counts, steps) - 1}, 1);
  const Wire sizes =
      size_list(scores, {size_of(scores, 0), reduce(Reduction::max, counts, {0, 1})});
  const Wire taken = only_where(is_step, squeeze(best[0], {2}));
  return {indices, gather_nd(labels, steps), sizes, -sum(taken, {1}, true)};
}

}  // namespace

Family ctc_ops() { return {{"CTCGreedyDecoder", read_ctc_greedy_decoder}}; }

}  // namespace netlift::tensorflow
