#include "backends/cpu/kernels/product.h"

#include <algorithm>
#include <cstdlib>

namespace netlift::kernels {
namespace {

// Threads split columns at the widest strip of panels that any instruction set takes at once.
constexpr std::int64_t strip_panels = 4;

std::int64_t round_up(std::int64_t number, std::int64_t unit) {
  return ceil_div(number, unit) * unit;
}

}  // namespace

void Product::add_run(Run run) {
  if (!runs.empty() && runs.back().input + runs.back().length == run.input &&
      runs.back().weight_row + runs.back().length == run.weight_row) {
    run = {runs.back().input, runs.back().weight_row, runs.back().length + run.length};
    runs.pop_back();
  }
  const std::int64_t pieces = ceil_div(run.length, pass_depth);
  for (std::int64_t index = 0; index < pieces; ++index) {
    const Range piece = Range{0, run.length}.part(index, pieces);
    runs.push_back({run.input + piece.begin, run.weight_row + piece.begin, piece.size()});
  }
}

void Product::cut_into_blocks(const Target& target) {
  std::int64_t summed = 0;
  for (const Run& run : runs) summed += run.length;

  // A block's input is read again for each strip of columns, so it should stay in L2. Neighbouring
  // windows overlap, and then a row adds only its stride to what is read.
  const std::int64_t row_floats = std::min(summed, 2 * input_strides[3]) + panel_width;
  const std::int64_t fitting_rows = target.l2_bytes / 2 / std::int64_t{sizeof(float)} / row_floats;
  row_blocks = ceil_div(rows(), std::clamp(fitting_rows, least_block_rows, most_block_rows));
  column_blocks = 1;

  const std::int64_t panels = ceil_div(columns, panel_width);
  const std::int64_t cycles = std::max<std::int64_t>(rows(), 2) * (summed + 2) * panels *
                              std::max<std::int64_t>(1, panel_width / 2 / target.lanes);
  const std::int64_t wanted =
      std::min(ceil_div(2 * std::int64_t{target.threads}, std::ssize(instances)),
               cycles / ThreadPool::least_shared_cycles);
  if (target.threads > 1 && row_blocks < wanted) {
    // Each thread reads all of the side that is not cut, so the larger side is.
    if (columns > rows()) {
      column_blocks = std::min(ceil_div(wanted, row_blocks), ceil_div(panels, strip_panels));
    }
    row_blocks = std::max(row_blocks, std::min(ceil_div(wanted, column_blocks),
                                               ceil_div(rows(), std::int64_t{tile_rows})));
  } else if (row_blocks > target.threads) {
    row_blocks = std::min(round_up(row_blocks, target.threads), rows());
  }
  block_cycles = cycles / (row_blocks * column_blocks);
}

Product dense_product(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  Product product{.grid = {1, 1, 1, rows},
                  .input_strides = {0, 0, 0, depth},
                  .output_strides = {0, 0, 0, columns},
                  .instances = {Product::Instance{}},
                  .depth = depth,
                  .columns = columns};
  product.add_run({0, 0, depth});
  return product;
}

void multiply_rows(const Product& product, const ProductOperands& operands, Range rows) {
  const Range panels{0, ceil_div(product.columns, panel_width)};
  const std::int64_t most_rows = ceil_div(product.rows(), product.row_blocks);
  while (rows.size() > 0) {
    const auto [instance, first] = std::div(rows.begin, product.rows());
    const Range own{first, std::min(product.rows(), first + rows.size())};
    const std::int64_t blocks = ceil_div(own.size(), most_rows);
    for (std::int64_t block = 0; block < blocks; ++block) {
      multiply_block(product, product.instances[instance], operands, own.part(block, blocks),
                     panels);
    }
    rows.begin += own.size();
  }
}

void multiply(const Product& product, const ProductOperands& operands, ThreadPool& pool) {
  const Range rows{0, product.rows()};
  const std::int64_t panels = ceil_div(product.columns, panel_width);
  const Range strips{0, ceil_div(panels, strip_panels)};
  // Groups share the cache lines of their rows, so they follow one another within a block.
  const std::int64_t instances = std::ssize(product.instances);
  const std::int64_t blocks = product.row_blocks * product.column_blocks * instances;
  if (blocks == 1)
    return multiply_block(product, product.instances[0], operands, rows, {0, panels});
  pool.split(blocks, product.block_cycles, [&](Range range) {
    for (std::int64_t index = range.begin; index < range.end; ++index) {
      const auto [block, instance] = std::div(index, instances);
      const auto [row_block, column_block] = std::div(block, product.column_blocks);
      const Range part = strips.part(column_block, product.column_blocks);
      multiply_block(product, product.instances[instance], operands,
                     rows.part(row_block, product.row_blocks),
                     {part.begin * strip_panels, std::min(part.end * strip_panels, panels)});
    }
  });
}

}  // namespace netlift::kernels
