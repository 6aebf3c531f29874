#include "backends/cpu/kernels/chain.h"

#include <algorithm>

#include "backends/cpu/kernels/copy.h"

namespace netlift::kernels {
namespace {

bool apply_link(const Chain::Link::Function& function, Arguments in, void* result,
                std::int64_t size) {
  const auto* a = static_cast<const float*>(in.a);
  auto* output = static_cast<float*>(result);
  if (const auto* binary = std::get_if<BinaryFunction>(&function)) {
    apply(*binary, a, static_cast<const float*>(in.b), output, size);
  } else if (const auto* unary = std::get_if<UnaryFunction>(&function)) {
    apply(*unary, a, output, size);
  } else if (const auto* activation = std::get_if<Activation>(&function)) {
    apply(*activation, a, output, size);
  } else if (const auto* power = std::get_if<ConstantPower>(&function)) {
    apply(*power, a, output, size);
  } else {
    return std::get<ArrayFunction>(function)(in, result, size);
  }
  return true;
}

}  // namespace

struct Chain::Workspace {
  alignas(64) std::byte blocks[(most_operands + most_links) * block_size * sizeof(std::int64_t)];
  // Where each operand's block was copied from, and how many elements it has. A bias or a scalar
  // is the same for every block, and is then copied only once.
  std::array<const std::byte*, most_operands> copied_from{};
  std::array<std::int64_t, most_operands> copied_size{};
};

Chain::Chain(std::span<const std::int64_t> shape, std::span<const Operand> operands,
             std::vector<Link> links)
    : links_(std::move(links)) {
  int used_bytes = 0;
  const auto place = [&](std::size_t slot, int element_bytes) {
    offsets_[slot] = used_bytes;
    used_bytes += static_cast<int>(block_size) * element_bytes;
  };
  std::array<Extents, most_operands> strides;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    strides[index] = broadcast_strides(operands[index].shape, static_cast<int>(shape.size()));
    operand_bytes_[index] = operands[index].element_bytes;
    place(index, operands[index].element_bytes);
  }
  for (std::size_t index = 0; index < links_.size(); ++index) {
    place(most_operands + index, links_[index].element_bytes);
  }
  walk_ = walk_in_planes(shape, std::span(strides).first(operands.size()));
}

// Returns the operand's elements for the block as a flat array: in place if they already are one,
// and otherwise broadcast into the workspace.
const std::byte* Chain::fetch(int operand, const void* data, const PlaneWalk::Block& block,
                              Workspace& space) const {
  const PlaneWalk::Strides& strides = walk_.strides[operand];
  const int bytes = operand_bytes_[operand];
  const std::byte* first =
      static_cast<const std::byte*>(data) + walk_.block_offset(operand, block) * bytes;
  if (strides.column == 1 && (block.rows == 1 || strides.row == walk_.columns)) return first;

  std::byte* copy = space.blocks + offsets_[operand];
  if (space.copied_from[operand] != first || space.copied_size[operand] < block.size()) {
    copy_matrix({block.rows, block.columns, bytes}, {first, strides.row, strides.column}, copy,
                block.columns);
    space.copied_from[operand] = first;
    space.copied_size[operand] = block.size();
  }
  return copy;
}

bool Chain::run(const std::array<const void*, most_operands>& operands, void* output,
                Range elements) const {
  Workspace space;
  std::array<const std::byte*, most_operands + most_links> values{};
  while (elements.size() > 0) {
    const PlaneWalk::Block block =
        walk_.first_block_of({elements.begin, std::min(elements.end, elements.begin + block_size)});
    for (int operand = 0; operand < std::ssize(walk_.strides); ++operand) {
      values[operand] = fetch(operand, operands[operand], block, space);
    }
    int slot = most_operands;
    for (const Link& link : links_) {
      std::byte* result = &link == &links_.back() ? static_cast<std::byte*>(output) +
                                                        elements.begin * link.element_bytes
                                                  : space.blocks + offsets_[slot];
      const auto [a, b, c] = link.arguments;
      if (!apply_link(link.function, {values[a], values[b], values[c]}, result, block.size())) {
        return false;
      }
      values[slot++] = result;
    }
    elements.begin += block.size();
  }
  return true;
}

}  // namespace netlift::kernels
