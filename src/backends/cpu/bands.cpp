#include "runtime/bands.h"

#include <algorithm>
#include <map>

#include "runtime/banded_step.h"

namespace netlift::runtime {
namespace {

class Joiner {
 public:
  Joiner(Schedule& schedule, const Graph& graph, const kernels::Target& target)
      : schedule_(schedule),
        steps_(schedule.steps),
        graph_(graph),
        target_(target),
        reads_(graph.value_count()) {
    for (const Step& step : steps_) {
      for (const Value input : step.inputs) ++reads_[storage(input).index];
    }
    for (const Port& output : graph.outputs()) ++reads_[storage(output.value).index];
    for (const State& state : graph.states()) ++reads_[storage(state.next).index];
  }

  void join() && {
    std::vector<Step> joined;
    for (std::int64_t end = std::ssize(steps_); end > 0;) {
      std::int64_t begin = first_member(end - 1);
      std::optional<Step> step;
      if (end - begin > 1) {
        step = banded_step(std::span(steps_).subspan(begin, end - begin), schedule_.storage, graph_,
                           target_);
      }
      if (!step) begin = end - 1;
      joined.push_back(step ? std::move(*step) : std::move(steps_[begin]));
      end = begin;
    }
    std::ranges::reverse(joined);
    steps_ = std::move(joined);
  }

 private:
  Value storage(Value value) const { return schedule_.storage[value.index]; }

  std::int64_t output_bytes(std::int64_t step) const {
    return graph_.shape(steps_[step].outputs()[0]).size().number() * std::int64_t{sizeof(float)};
  }

  std::int64_t weight_bytes(std::int64_t step) const {
    const kernels::MatrixLayout& layout = steps_[step].weights_layout;
    return steps_[step].weights ? layout.count * layout.packed_size() * std::int64_t{sizeof(float)}
                                : 0;
  }

  // Where the run of steps that ends at `last` should begin.
  std::int64_t first_member(std::int64_t last) const {
    if (!steps_[last].slicing) return last;
    std::map<Value, int> sliced_reads;
    std::map<Value, int> windows_over;
    int windows = 0;
    std::int64_t narrowest = last;
    for (std::int64_t first = last;; --first) {
      for (const Slicing::Reach& reach : steps_[first].slicing.value().reaches) {
        ++sliced_reads[storage(reach.input)];
        if (reach.geometry.kernel > 1) ++windows_over[storage(reach.input)];
      }
      if (first == 0 || !steps_[first - 1].slicing) return first;
      const Value passed = steps_[first - 1].outputs()[0];
      if (output_bytes(first - 1) <= target_.l2_bytes) return first;
      // Each band reads all the weights again, which must cost less than the tensor that is spared.
      if (weight_bytes(first - 1) + weight_bytes(first) > 2 * output_bytes(first - 1)) return first;
      if (sliced_reads[passed] != std::max(1, reads_[passed.index])) return first;

      // Threads compute twice the lines that their windows share, and more with each further one.
      if (output_bytes(first - 1) <= output_bytes(narrowest - 1)) narrowest = first;
      windows += windows_over[passed];
      if (windows > 1 || last - first + 1 == most_members) return narrowest;
    }
  }

  Schedule& schedule_;
  std::vector<Step>& steps_;
  const Graph& graph_;
  const kernels::Target& target_;
  // By storage.
  std::vector<int> reads_;
};

}  // namespace

void join_into_bands(Schedule& schedule, const Graph& graph, const kernels::Target& target) {
  Joiner(schedule, graph, target).join();
}

}  // namespace netlift::runtime
