#include "backends/cpu/kernels/elementwise.h"

#include <algorithm>

#include "backends/cpu/kernels/chain.h"
#include "backends/cpu/steps/lowering.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/unary.h"
#include "runtime/function_names.h"

namespace netlift::cpu {
namespace {

using kernels::Chain;
using runtime::comes_before;
using Nodes = std::vector<const Node*>;

struct RunChain {
  void run(const Buffers& buffers) const {
    buffers.pool.split(ceil_div(size, Chain::block_size), Chain::block_size,
                       [&](kernels::Range blocks) {
                         run_elements(buffers, {blocks.begin * Chain::block_size,
                                                std::min(blocks.end * Chain::block_size, size)});
                       });
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    run_elements(buffers, {rows.begin * row_size, rows.end * row_size});
  }
  void run_elements(const Buffers& buffers, kernels::Range elements) const {
    std::array<const float*, Chain::most_operands> addresses{};
    std::ranges::transform(step.inputs, addresses.begin(),
                           [&](Value value) { return buffers(value); });
    chain.run(addresses, buffers(step.output()), elements);
  }

  const Step& step;
  Chain chain;
  std::int64_t size;
  std::int64_t row_size;
};

std::optional<Chain::Link> link_for(const Node& node) {
  if (const auto* op = node.op.as<ops::Activate>()) return {{op->activation}};
  if (const auto* op = node.op.as<ops::Unary>(); op && kernels::is_vectorized(op->function)) {
    return {{op->function}};
  }
  if (const auto* op = node.op.as<ops::Binary>(); op && kernels::is_vectorized(op->function)) {
    return {{op->function}};
  }
  return std::nullopt;
}

Nodes::const_iterator find_producer(const Nodes& nodes, Value value) {
  return std::ranges::find(nodes, value, [](const Node* node) { return node->outputs[0]; });
}

// What the nodes read from outside themselves.
std::vector<Value> operands_of(const Nodes& nodes) {
  std::vector<Value> operands;
  for (const Node* node : nodes) {
    for (const Value input : node->inputs) {
      if (find_producer(nodes, input) == nodes.end() && std::ranges::count(operands, input) == 0) {
        operands.push_back(input);
      }
    }
  }
  return operands;
}

// The first node after these that reads one of them.
const Node* next_reader(const Lowering& lowering, const Nodes& nodes) {
  const Node* next = nullptr;
  for (const Node* node : nodes) {
    const Nodes& readers = lowering.readers(node->outputs[0]);
    const auto later = std::ranges::upper_bound(readers, nodes.back(), comes_before);
    if (later != readers.end() && (next == nullptr || comes_before(*later, next))) next = *later;
  }
  return next;
}

// True if only the last node is read from outside.
bool is_closed(const Lowering& lowering, const Nodes& nodes) {
  return std::all_of(nodes.begin(), nodes.end() - 1, [&](const Node* node) {
    std::int64_t reads = 0;
    for (const Node* other : nodes) reads += std::ranges::count(other->inputs, node->outputs[0]);
    return reads == lowering.uses(node->outputs[0]);
  });
}

// The longest chain from `first`. It may branch, as x * sigmoid(x) does, if it joins again. A link
// that broadcasts would make the chain compute the earlier ones many times over, so it is left out.
Nodes longest_chain(const Lowering& lowering, const Node& first) {
  const Shape& shape = lowering.shape(first.outputs[0]);
  Nodes nodes{&first};
  std::size_t closed = 1;
  while (nodes.size() < Chain::most_links) {
    const Node* next = next_reader(lowering, nodes);
    if (next == nullptr || !lowering.is_pending(*next) || !lowering.suits_float_kernels(*next) ||
        !link_for(*next) || !runtime::are_likely_equal(lowering.shape(next->outputs[0]), shape)) {
      break;
    }
    nodes.push_back(next);
    if (operands_of(nodes).size() > Chain::most_operands) break;
    if (is_closed(lowering, nodes)) closed = nodes.size();
  }
  nodes.resize(closed);
  return nodes;
}

std::optional<Launch> launch_chain(const std::vector<Chain::Link>& links, const Step& step,
                                   const Shapes& shapes, const kernels::Target& /*target*/) {
  const Sizes& shape = shapes[step.output()];
  const std::int64_t size = shapes.size(step.output());
  const std::int64_t row_size = shape.empty() ? 1 : shape.back();
  Slicing slicing{size / row_size};
  std::vector<Sizes> operand_shapes;
  for (const Value operand : step.inputs) {
    operand_shapes.push_back(shapes[operand]);
    if (shapes.size(operand) == size) slicing.reaches.push_back({operand, row_size});
  }
  Launch launch(RunChain{step, Chain(shape, operand_shapes, links), size, row_size});
  launch.slicing = std::move(slicing);
  launch.sizes = {{Extent::elements, size}};
  return launch;
}

}  // namespace

std::optional<Step> lower_elementwise(const Lowering& lowering, const Node& node) {
  if (!link_for(node)) return std::nullopt;
  Step step(Kernel::chain, node, nullptr);
  step.nodes = longest_chain(lowering, node);
  step.inputs = operands_of(step.nodes);
  const auto number_of = [&](Value value) {
    const auto operand = std::ranges::find(step.inputs, value);
    if (operand != step.inputs.end()) return static_cast<int>(operand - step.inputs.begin());
    return Chain::most_operands +
           static_cast<int>(find_producer(step.nodes, value) - step.nodes.cbegin());
  };

  std::vector<Chain::Link> links;
  for (const Node* each : step.nodes) {
    const auto function = link_for(*each).value_or(Chain::Link{}).function;
    step.functions.push_back(
        std::visit([](const auto& which) { return runtime::name_of(which); }, function));
    links.push_back({function, number_of(each->inputs.front()), number_of(each->inputs.back())});
  }
  step.launch_for = std::bind_front(launch_chain, std::move(links));
  return step;
}

}  // namespace netlift::cpu
