#include "backends/cpu/planner.h"

#include <algorithm>
#include <chrono>

#include "backends/cpu/kernels/denormals.h"
#include "backends/cpu/placement.h"
#include "base/fail.h"
#include "base/host.h"

namespace netlift::cpu {
namespace {

using runtime::Profile;

class SegmentPlanner;

struct SegmentPlan final : runtime::Plan {
  SegmentPlan(SegmentPlanner& owner, std::shared_ptr<const Shapes> solved, Tasks sized)
      : planner(owner), shapes(std::move(solved)), tasks(std::move(sized)) {}

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) override;

  SegmentPlanner& planner;
  std::shared_ptr<const Shapes> shapes;
  Tasks tasks;
  std::shared_ptr<const Placement> placement;
  // Where each of the planner's shape values lies. `shapes` keeps them alive.
  std::vector<void*> shape_values;
};

// No step writes to what it reads, so constants and inputs can stand among the other addresses.
void* address_of(const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes().data()); }

class SegmentPlanner final : public runtime::Planner {
 public:
  SegmentPlanner(Backend& backend, const Graph& segment, const runtime::ShapeSolver& solver)
      : backend_(backend),
        graph_(segment),
        solver_(solver),
        schedule_(make_schedule(segment, solver, backend.program().traits(), backend.target())),
        addresses_(segment.value_count()) {}

  std::unique_ptr<runtime::Plan> plan(std::shared_ptr<const Shapes> shapes,
                                      const runtime::Plan* any_earlier) override {
    const auto* earlier = static_cast<const SegmentPlan*>(any_earlier);
    std::optional<Tasks> tasks;
    if (earlier == nullptr) {
      tasks = make_tasks(schedule_, *shapes, backend_.target());
    } else {
      const EarlierTasks known{*earlier->shapes, earlier->tasks};
      tasks = make_tasks(schedule_, *shapes, backend_.target(), &known);
    }
    if (!tasks) return nullptr;
    if (earlier == nullptr) bind();

    auto result = std::make_unique<SegmentPlan>(*this, std::move(shapes), std::move(*tasks));
    result->placement = Placement::of(schedule_, result->tasks, *result->shapes,
                                      earlier != nullptr ? earlier->placement : nullptr);
    for (const Value value : shape_values_) {
      result->shape_values.push_back(address_of(result->shapes->fact(value).constant.tensor()));
    }
    return result;
  }

  void run(const SegmentPlan& plan, std::span<const Tensor> inputs, std::span<Tensor> outputs,
           Profile* profile) {
    std::byte* const arena = backend_.arena(plan.placement->arena_bytes());
    place_temporaries(plan.placement, arena);
    for (std::size_t index = 0; index < shape_values_.size(); ++index) {
      address(shape_values_[index]) = plan.shape_values[index];
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      address(graph_.inputs()[index].value) = address_of(inputs[index]);
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      if (!schedule_.is_written_in_place[index]) continue;
      address(graph_.outputs()[index].value) = address_of(outputs[index]);
    }

    const bool is_hosted = Host::is_present();
    // Changing the mode takes as long as a tiny step, so it is kept while neighbours agree on it.
    std::optional<kernels::FlushDenormals> flush;
    for (const Task& task : plan.tasks.in_order) {
      if (is_hosted) Host::poll();
      // Steps that run in bands see to this themselves.
      if (!schedule_.steps[task.steps.begin].flushes_denormals || task.steps.size() > 1) {
        flush.reset();
      } else if (!flush) {
        flush.emplace();
      }
      if (const auto& view = task.launch->view; view && plan.placement->is_view(task)) {
        address(schedule_.steps[task.steps.begin].output()) =
            static_cast<std::byte*>(address(view->source)) + view->offset_bytes;
      }
      auto* const scratch = reinterpret_cast<float*>(arena + plan.placement->scratch_offset(task));
      if (profile == nullptr) {
        run_task(task, scratch);
      } else {
        profile->push_back(time_task(plan, task, scratch));
      }
    }

    for (std::size_t index = 0; index < outputs.size(); ++index) {
      if (schedule_.is_written_in_place[index]) continue;
      const std::span<std::byte> bytes = outputs[index].bytes();
      std::copy_n(static_cast<std::byte*>(address(graph_.outputs()[index].value)), bytes.size(),
                  bytes.begin());
    }
  }

 private:
  void*& address(Value value) { return addresses_[schedule_.storage_of(value).index]; }

  // Packs the weights, and finds the constants and shape values that are read as they are.
  void bind() {
    const runtime::Program& program = backend_.program();
    for (Step& step : schedule_.steps) {
      try {
        step.bind(program.weights(), program.traits().precision);
      } catch (const Error& error) {
        fail(step.node(), ": ", error);
      }
    }
    constants_.clear();
    shape_values_.clear();
    for (Value value{0}; value.index < std::ssize(addresses_); ++value.index) {
      if (schedule_.reads[value.index] == 0) continue;
      if (const Constant& constant = graph_.fact(value).constant) {
        address(value) =
            address_of(constants_.emplace_back(plain_values(program.weights(), constant)));
      } else if (solver_.computes(value)) {
        shape_values_.push_back(value);
      }
    }
  }

  void place_temporaries(const std::shared_ptr<const Placement>& placement, std::byte* arena) {
    if (placement == last_placement_ && arena == last_arena_) return;
    for (std::size_t index = 0; index < schedule_.temporaries.size(); ++index) {
      address(schedule_.temporaries[index].value) = arena + placement->temporary_offset(index);
    }
    last_placement_ = placement;
    last_arena_ = arena;
  }

  void run_task(const Task& task, float* scratch) {
    try {
      task.launch->run({schedule_.storage, addresses_, scratch, backend_.pool()});
    } catch (const Error& error) {
      fail(schedule_.steps[task.steps.begin].node(), ": ", error);
    }
  }

  runtime::StepTime time_task(const SegmentPlan& plan, const Task& task, float* scratch) {
    const auto start = std::chrono::steady_clock::now();
    run_task(task, scratch);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    return {schedule_.steps[task.steps.begin].node().origin, title_of(schedule_, plan.tasks, task),
            time.count()};
  }

  Backend& backend_;
  const Graph& graph_;
  const runtime::ShapeSolver& solver_;
  Schedule schedule_;
  std::vector<Tensor> constants_;
  // The shape values that steps read.
  std::vector<Value> shape_values_;
  // By storage, for the plan that ran last.
  std::vector<void*> addresses_;
  std::shared_ptr<const Placement> last_placement_;
  std::byte* last_arena_ = nullptr;
};

void SegmentPlan::run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) {
  planner.run(*this, inputs, outputs, profile);
}

}  // namespace

std::unique_ptr<runtime::Planner> make_planner(Backend& backend, const Graph& segment,
                                               const runtime::ShapeSolver& solver) {
  return std::make_unique<SegmentPlanner>(backend, segment, solver);
}

}  // namespace netlift::cpu
