#include "ops/viterbi.h"
#include "ops/top_k.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// Viterbi decoding in two loops: the first finds each tag's best predecessor at each time step, and
// the second follows those back from the best last tag.
Wires decompose_viterbi(NodeWriter& node, const ops::Viterbi& /*op*/) {
  const Wire scores = node[0];
  const Wire lengths = unsqueeze(int64(node[2]), {1});
  const Wire time = length_of(scores, 1);
  const Wire first = pick(scores, 1, 0);
  const Wire own_tags = expand(arange(length_of(scores, 2)), {sizes_of(first, 0, 2)});
  const Wires forwards =
      counted_loop(node, time, {first}, {own_tags}, [&](Wire step, const Wires& now) {
        const Wires best =
            emit_all(ops::TopK{1}, {unsqueeze(now[0], {2}) + node[1], scores.integers({1})});
        const Wire is_active = (step.scalar(0) < step) & (step < lengths);
        const Wire totals = squeeze(best[0], {1}) + take_nonnegative(scores, step, 1);
        return Loop::Iteration{{},
                               {select(is_active, totals, now[0])},
                               {select(is_active, squeeze(best[1], {1}), own_tags)}};
      });
  const Wires last = emit_all(ops::TopK{}, {forwards[0], scores.integers({1})});
  const Wires backwards =
      counted_loop(node, time, {last[1]}, {last[1]}, [&](Wire step, const Wires& tag) {
        const Wire predecessors = take_nonnegative(forwards[1], time - 1 - step);
        return Loop::Iteration{{}, {gather_elements(predecessors, tag[0], 1)}, {tag[0]}};
      });
  const Wire paths = transpose(squeeze(reverse(backwards[1], 0), {2}), {1, 0});
  return {squeeze(last[0], {1}), only_where(arange(time) < lengths, paths)};
}

}  // namespace

void add_viterbi_decompositions(TranslationTable& table) {
  table.add<ops::Viterbi>(decompose_viterbi);
}

}  // namespace netlift::write
