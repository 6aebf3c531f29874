#include <algorithm>
#include <atomic>

#include "backends/cpu/steps/chain_link.h"
#include "base/fail.h"

namespace netlift::cpu {
namespace {

using kernels::Chain;
using runtime::comes_before;
using Nodes = std::vector<const Node*>;

// A slice is a row. A chain that may fail offers none, because a band has no way to report that.
struct RunChain {
  void run(const Buffers& buffers) const {
    std::atomic<bool> has_failed = false;
    buffers.pool.split(
        ceil_div(size, Chain::block_size), Chain::block_size, [&](kernels::Range blocks) {
          const kernels::Range elements{blocks.begin * Chain::block_size,
                                        std::min(blocks.end * Chain::block_size, size)};
          if (!run_elements(buffers, elements)) has_failed = true;
        });
    require(!has_failed, "an integer is divided by zero");
  }
  void run_slices(const Buffers& buffers, kernels::Range rows) const {
    run_elements(buffers, {rows.begin * row_size, rows.end * row_size});
  }
  bool run_elements(const Buffers& buffers, kernels::Range elements) const {
    std::array<const void*, Chain::most_operands> addresses{};
    std::ranges::transform(step.inputs, addresses.begin(),
                           [&](Value value) { return buffers.of<void>(value); });
    return chain.run(addresses, buffers.of<void>(step.output()), elements);
  }

  const Step& step;
  Chain chain;
  std::int64_t size;
  std::int64_t row_size;
};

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
    if (next == nullptr || !lowering.is_pending(*next)) break;
    // An error names a step's first node, so a link that may fail starts a chain of its own.
    const std::optional<ChainLink> link = link_for(lowering, *next);
    if (!link || link->may_fail ||
        !runtime::are_likely_equal(lowering.shape(next->outputs[0]), shape))
      break;
    nodes.push_back(next);
    if (operands_of(nodes).size() > Chain::most_operands) break;
    if (is_closed(lowering, nodes)) closed = nodes.size();
  }
  nodes.resize(closed);
  return nodes;
}

std::optional<Launch> launch_chain(const std::vector<Chain::Link>& links, bool may_fail,
                                   const Step& step, const Shapes& shapes,
                                   const kernels::Target& /*target*/) {
  const Sizes& shape = shapes[step.output()];
  const std::int64_t size = shapes.size(step.output());
  const std::int64_t row_size = shape.empty() ? 1 : shape.back();
  std::array<Chain::Operand, Chain::most_operands> operands;
  std::ranges::transform(step.inputs, operands.begin(), [&](Value input) {
    return Chain::Operand{shapes[input], element_bytes(shapes, input)};
  });
  Launch launch(RunChain{step, Chain(shape, std::span(operands).first(step.inputs.size()), links),
                         size, row_size});
  if (!may_fail && can_run_in_bands(shapes, step.output(), size / row_size)) {
    Slicing& slicing = launch.slicing.emplace(Slicing{size / row_size});
    for (const Value input : step.inputs) {
      if (shapes.size(input) == size) slicing.reaches.push_back({input, row_size});
    }
  }
  launch.sizes = {{Extent::elements, size}};
  return launch;
}

}  // namespace

std::optional<Step> lower_elementwise(const Lowering& lowering, const Node& node) {
  const std::optional<ChainLink> first = link_for(lowering, node);
  if (!first) return std::nullopt;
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
    const ChainLink link = link_for(lowering, *each).value_or(ChainLink{});
    step.functions.push_back(link.name);
    links.push_back(
        {.function = link.function,
         .element_bytes = static_cast<int>(size_of(lowering.graph().dtype(each->outputs[0])))});
    std::ranges::transform(link.arguments, links.back().arguments.begin(), number_of);
  }
  step.launch_for = std::bind_front(launch_chain, std::move(links), first->may_fail);
  return step;
}

}  // namespace netlift::cpu
