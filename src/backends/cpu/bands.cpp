#include "backends/cpu/bands.h"

#include <algorithm>
#include <map>

#include "backends/cpu/banded_launch.h"

namespace netlift::cpu {
namespace {

class Joiner {
 public:
  Joiner(Tasks& tasks, const Schedule& schedule, const Shapes& shapes,
         const kernels::Target& target)
      : tasks_(tasks), schedule_(schedule), shapes_(shapes), target_(target) {}

  void join() && {
    tasks_.in_order.reserve(tasks_.launches.size());
    for (std::int64_t end = std::ssize(tasks_.launches); end > 0;) {
      Task task{{end - 1, end}, tasks_.launches[end - 1].get()};
      const kernels::Range members{first_member(end - 1), end};
      if (members.size() > 1) {
        if (auto banded = banded_launch(schedule_, tasks_, members, shapes_, target_)) {
          tasks_.banded_launches.push_back(std::make_unique<const Launch>(std::move(*banded)));
          task = {members, tasks_.banded_launches.back().get()};
        }
      }
      if (task.launch != nullptr) tasks_.in_order.push_back(task);
      end = task.steps.begin;
    }
    std::ranges::reverse(tasks_.in_order);
  }

 private:
  const Slicing* slicing(std::int64_t step) const {
    const Launch* launch = step >= 0 ? tasks_.launches[step].get() : nullptr;
    return launch != nullptr && launch->slicing ? &*launch->slicing : nullptr;
  }

  std::int64_t output_bytes(std::int64_t step) const {
    return shapes_.bytes(schedule_.steps[step].output());
  }

  std::int64_t weight_bytes(std::int64_t step) const {
    const kernels::MatrixLayout& layout = schedule_.steps[step].weights_layout;
    return schedule_.steps[step].weights
               ? layout.count * layout.packed_size() * std::int64_t{sizeof(float)}
               : 0;
  }

  // Where the run of steps that ends at `last` should begin.
  std::int64_t first_member(std::int64_t last) const {
    if (slicing(last) == nullptr) return last;
    // By storage, how often the run reads a tensor in slices, and how often through a window.
    std::map<Value, int> sliced_reads;
    std::map<Value, int> windows_over;
    int windows = 0;
    std::int64_t narrowest = last;
    for (std::int64_t first = last;; --first) {
      if (slicing(first - 1) == nullptr || output_bytes(first - 1) <= target_.l2_bytes)
        return first;
      // Each band reads all the weights again, which must cost less than the tensor that is spared.
      if (weight_bytes(first - 1) + weight_bytes(first) > 2 * output_bytes(first - 1)) return first;
      for (const Slicing::Reach& reach : slicing(first)->reaches) {
        ++sliced_reads[schedule_.storage_of(reach.input)];
        if (reach.geometry.kernel > 1) ++windows_over[schedule_.storage_of(reach.input)];
      }
      const Value passed = schedule_.steps[first - 1].output();
      if (sliced_reads[passed] != std::max(1, schedule_.reads[passed.index])) return first;

      // Threads compute twice the lines that their windows share, and more with each further one.
      // So a second window ends the run, at the point where the least data passes.
      if (output_bytes(first - 1) <= output_bytes(narrowest - 1)) narrowest = first;
      windows += windows_over[passed];
      if (windows > 1 || last - first + 1 == most_members) return narrowest;
    }
  }

  Tasks& tasks_;
  const Schedule& schedule_;
  const Shapes& shapes_;
  const kernels::Target& target_;
};

}  // namespace

void join_into_bands(Tasks& tasks, const Schedule& schedule, const Shapes& shapes,
                     const kernels::Target& target) {
  Joiner(tasks, schedule, shapes, target).join();
}

}  // namespace netlift::cpu
