#include "trial.h"

#include <sys/mman.h>
#include <unistd.h>

#include "backends/cpu/backend.h"
#include "backends/cpu/tasks.h"
#include "eval/evaluate.h"
#include "support/instruction_sets.h"
#include "tensor/extents.h"
#include "tensor/random.h"

namespace netlift::test {
namespace {

// A read-only copy that touches a forbidden page at one end. Unlike AddressSanitizer, this also
// catches the masked loads that kernels use only outside it.
Tensor fenced(const Tensor& tensor, bool at_end) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t bytes = std::ssize(tensor.bytes());
  const std::int64_t room = ceil_div(bytes, page) * page;
  void* mapping = mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* inside = static_cast<std::byte*>(mapping) + page;
  std::byte* data = at_end ? inside + room - bytes : inside;
  mprotect(inside, room, PROT_READ | PROT_WRITE);
  std::ranges::copy(tensor.bytes(), data);
  mprotect(inside, room, PROT_READ);
  return Tensor::view(
      tensor.dtype(), tensor.shape(), data,
      std::shared_ptr<void>(mapping, [=](void* owned) { munmap(owned, room + 2 * page); }));
}

::testing::AssertionResult check_engine(runtime::Engine& engine, const std::vector<Tensor>& inputs,
                                        const std::vector<Tensor>& expected, double tolerance) {
  for (const bool is_repeat : {false, true}) {
    std::vector<Tensor> guarded;
    guarded.reserve(inputs.size());
    for (const Tensor& input : inputs) guarded.push_back(fenced(input, is_repeat));
    std::span<const Tensor> outputs;
    const std::int64_t count = allocations_in([&] { outputs = engine.run(guarded); });
    if (is_repeat && count != 0) return ::testing::AssertionFailure() << count << " allocations";
    for (std::size_t index = 0; index < expected.size(); ++index) {
      auto result = agrees(outputs[index], expected[index], tolerance);
      if (!result) return result << " in output " << index;
      // The next run must not lean on this one's result.
      std::ranges::fill(Tensor(outputs[index]).bytes(), std::byte{0xFF});
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace

runtime::Engine engine_for(const std::shared_ptr<const runtime::Program>& program, int threads) {
  return {program, std::make_unique<cpu::Backend>(*program, threads)};
}

runtime::Engine Trial::engine(const kernels::Target& target) const {
  const auto shared = program();
  return {shared, std::make_unique<cpu::Backend>(*shared, target)};
}

Tensor Trial::random(const Sizes& shape, double limit) {
  return random_tensor(DType::float32, shape, ++seed_, -limit, limit);
}

Wire Trial::input(const Tensor& values) {
  inputs.push_back(values);
  return {graph, graph.add_input("input", values.dtype(), values.shape())};
}

Wire Trial::float16_weight(const Sizes& shape) {
  return cast(constant(random(shape).cast(DType::float16)), DType::float32);
}

std::shared_ptr<const runtime::Program> Trial::program(Precision precision) const {
  return std::make_shared<const runtime::Program>(graph, precision);
}

std::vector<std::string> Trial::steps(const kernels::Target& target) const {
  const runtime::Program prepared(graph, Precision::as_saved);
  const runtime::ShapeSolver solver(*prepared.graph());
  const cpu::Schedule schedule =
      cpu::make_schedule(*prepared.graph(), solver, prepared.traits(), target);
  const runtime::Shapes shapes = solver.solve(inputs, solver.fixed_shapes()).value();
  const cpu::Tasks tasks = cpu::make_tasks(schedule, shapes, target).value();
  std::vector<std::string> names;
  for (const cpu::Task& task : tasks.in_order) names.push_back(title_of(schedule, tasks, task));
  return names;
}

::testing::AssertionResult Trial::agrees_with_reference(double tolerance) const {
  const std::vector<Tensor> expected = evaluate(graph, inputs);
  const auto shared = program();
  ::testing::AssertionResult result = ::testing::AssertionSuccess();
  on_each_instruction_set([&] {
    for (const int threads : {1, 3}) {
      if (!result) return;
      runtime::Engine engine = engine_for(shared, threads);
      result = check_engine(engine, inputs, expected, tolerance);
      if (!result) result << text(" on ", kernels::host_target(1).name, ", threads: ", threads);
    }
  });
  return result;
}

::testing::AssertionResult Trial::agrees_when_planned_for(const kernels::Target& target,
                                                          double tolerance) const {
  const auto shared = program();
  auto backend = std::make_unique<cpu::Backend>(*shared, target);
  cpu::Backend& device = *backend;
  runtime::Engine engine(shared, std::move(backend));
  engine.run(inputs);
  // No step may lean on what an earlier run left in the arena.
  std::fill_n(device.arena(0), device.working_bytes(), std::byte{0xFF});
  const std::span<const Tensor> outputs = engine.run(inputs);
  const std::vector<Tensor> expected = evaluate(graph, inputs);
  for (std::size_t index = 0; index < expected.size(); ++index) {
    auto result = agrees(outputs[index], expected[index], tolerance);
    if (!result) return result << " in output " << index;
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult Trial::runs_on_kernels(Wire result, double tolerance) {
  output(result);
  for (const std::string& name : steps()) {
    if (name.starts_with("reference")) return ::testing::AssertionFailure() << "ran " << name;
  }
  return agrees_with_reference(tolerance);
}

}  // namespace netlift::test
