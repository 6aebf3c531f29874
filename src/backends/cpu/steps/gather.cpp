// Gather, GatherElements, GatherND and ScatterND. Each sees its tensor as a table of rows. It first
// turns the indices into row numbers in its working memory, on the calling thread, so that a bad
// index is refused before anything is copied and no exception arises in the thread pool.
#include "ops/gather.h"

#include <cstring>

#include "backends/cpu/kernels/array_functions.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/steps/lowering.h"
#include "backends/cpu/steps/view.h"
#include "ops/gather_nd.h"
#include "ops/rules.h"
#include "tensor/strided.h"

namespace netlift::cpu {
namespace {

// The `count` rows that a step's second input names, each by one index for each of `sizes`.
class RowNumbers {
 public:
  RowNumbers(const Step& step, const Shapes& shapes, std::span<const std::int64_t> sizes,
             bool wraps_negative)
      : indices_(step.input(1)),
        are_int64_(shapes.fact(indices_).dtype == DType::int64),
        wraps_negative_(wraps_negative),
        sizes_(sizes),
        count_(shapes.size(indices_) / sizes_.size()) {}

  std::int64_t count() const { return count_; }
  std::int64_t scratch_floats() const { return Scratch::floats_for<std::int64_t>(count_); }

  std::span<std::int64_t> in(const Buffers& buffers) const {
    return {reinterpret_cast<std::int64_t*>(buffers.scratch), static_cast<std::size_t>(count_)};
  }

  // Fails as the reference does if an index is out of range.
  void find(const Buffers& buffers) const {
    const kernels::Positions positions{buffers.of<void>(indices_), are_int64_, sizes_,
                                       wraps_negative_};
    if (const auto bad = kernels::flatten_positions(positions, in(buffers))) {
      ops::resolve_index(bad->index, bad->size, wraps_negative_);
    }
  }

 private:
  Value indices_;
  bool are_int64_;
  bool wraps_negative_;
  Extents sizes_;
  std::int64_t count_;
};

// The input is `table.outer` tables of `table.length` rows. The row numbers are `batches` lists of
// one length, and each list serves an equal share of the tables. A slice is a row of the output.
struct GatherRows {
  std::int64_t rows() const { return table.outer * (numbers.count() / batches); }

  void run(const Buffers& buffers) const {
    prepare(buffers);
    buffers.pool.split(rows(), 2 + table.inner * bytes / 16,
                       [&](kernels::Range range) { run_slices(buffers, range); });
  }

  void prepare(const Buffers& buffers) const {
    numbers.find(buffers);
    if (!element_offsets) return;
    std::int64_t* number = numbers.in(buffers).data();
    element_offsets->for_each([&](const auto& at) {
      *number = *number * element_stride + at[0];
      ++number;
    });
  }

  void run_slices(const Buffers& buffers, kernels::Range range) const {
    const std::int64_t row_bytes = table.inner * bytes;
    const std::int64_t listed = numbers.count() / batches;
    const std::int64_t tables_in_batch = table.outer / batches;
    const std::byte* from = buffers.of<std::byte>(step.input());
    std::byte* to = buffers.of<std::byte>(step.output());
    for (std::int64_t outer = range.begin / listed; range.size() > 0; ++outer) {
      const std::int64_t first = range.begin - outer * listed;
      const std::int64_t count = std::min(listed - first, range.size());
      const std::int64_t batch = batches == 1 ? 0 : outer / tables_in_batch;
      kernels::gather_rows(from + outer * table.length * row_bytes,
                           numbers.in(buffers).subspan(batch * listed + first, count), row_bytes,
                           to + range.begin * row_bytes);
      range.begin += count;
    }
  }

  const Step& step;
  RowNumbers numbers;
  int bytes;
  AxisSplit table;
  std::int64_t batches = 1;
  // For GatherElements, whose rows are single elements: the offsets that each index's own position
  // contributes, and the stride of the axis that it indexes.
  std::optional<StridedWalk<1>> element_offsets;
  std::int64_t element_stride = 0;
};

Launch gather_launch(const GatherRows& work, const Shapes& shapes) {
  Launch launch(work);
  launch.scratch_floats = work.numbers.scratch_floats();
  if (can_run_in_bands(shapes, work.step.output(), work.rows())) launch.slicing = {work.rows()};
  launch.sizes = {{Extent::rows, work.rows()}, {Extent::columns, work.table.inner}};
  return launch;
}

// The step's index, if it is a single one that is known before the run and is in range.
std::optional<std::int64_t> known_index(const Step& step, const Shapes& shapes, std::int64_t size,
                                        bool wraps_negative) {
  const std::optional<double> given = shapes.fact(step.input(1)).scalar();
  if (!given) return std::nullopt;
  const double index = *given < 0 && wraps_negative ? *given + static_cast<double>(size) : *given;
  if (index < 0 || index >= static_cast<double>(size)) return std::nullopt;
  return static_cast<std::int64_t>(index);
}

Launch launch_gather(const Step& step, const Shapes& shapes) {
  const auto& op = *step.node().op.as<ops::Gather>();
  const Sizes& input = shapes[step.input()];
  const AxisSplit table = split_at(input, resolve_axis(op.axis, static_cast<int>(input.size())));
  if (const auto index = known_index(step, shapes, table.length, op.wraps_negative);
      index && table.outer == 1) {
    return view_launch(step, shapes, step.input(), *index * table.inner);
  }
  const RowNumbers numbers(step, shapes, std::span(&table.length, 1), op.wraps_negative);
  return gather_launch({step, numbers, element_bytes(shapes, step.input()), table,
                        product(std::span(input).first(op.batch_axes))},
                       shapes);
}

Launch launch_gather_elements(const Step& step, const Shapes& shapes) {
  const Sizes& input = shapes[step.input()];
  const int axis =
      resolve_axis(step.node().op.as<ops::GatherElements>()->axis, static_cast<int>(input.size()));
  Extents strides = strides_of(input);
  const std::int64_t stride = std::exchange(strides[axis], 0);
  return gather_launch({.step = step,
                        .numbers = {step, shapes, std::span(input).subspan(axis, 1), true},
                        .bytes = element_bytes(shapes, step.input()),
                        .table = {1, shapes.size(step.input()), 1},
                        .element_offsets = StridedWalk<1>(shapes[step.input(1)], {strides}),
                        .element_stride = stride},
                       shapes);
}

// For GatherND and ScatterND: the sizes of the axes that each row of the indices addresses.
std::span<const std::int64_t> indexed_sizes(const Step& step, const Shapes& shapes) {
  return std::span(shapes[step.input()]).first(shapes[step.input(1)].back());
}

Launch launch_gather_nd(const Step& step, const Shapes& shapes) {
  const std::span<const std::int64_t> sizes = indexed_sizes(step, shapes);
  const RowNumbers numbers(step, shapes, sizes, step.node().op.as<ops::GatherND>()->wraps_negative);
  const AxisSplit table{1, product(sizes), shapes.size(step.input()) / product(sizes)};
  return gather_launch({step, numbers, element_bytes(shapes, step.input()), table}, shapes);
}

// The rows are updated in order on one thread, because an index may occur more than once.
struct ScatterRows {
  void run(const Buffers& buffers) const {
    numbers.find(buffers);
    std::byte* table = buffers.of<std::byte>(step.output());
    std::memcpy(table, buffers.of<std::byte>(step.input()), table_bytes);
    const std::byte* values = buffers.of<std::byte>(step.input(2));
    for (const std::int64_t number : numbers.in(buffers)) {
      update(table + number * row_size * bytes, values);
      values += row_size * bytes;
    }
  }

  void update(std::byte* row, const std::byte* values) const {
    if (!function) {
      std::memcpy(row, values, row_size * bytes);
    } else if (on_integers != nullptr) {
      on_integers({row, values}, row, row_size);
    } else {
      auto* floats = reinterpret_cast<float*>(row);
      kernels::apply(*function, floats, reinterpret_cast<const float*>(values), floats, row_size);
    }
  }

  const Step& step;
  RowNumbers numbers;
  int bytes;
  std::int64_t table_bytes;
  std::int64_t row_size;
  // How a row and its new values are combined. Without a function, they replace it.
  std::optional<BinaryFunction> function;
  kernels::ArrayFunction on_integers;
};

Launch launch_scatter(const Step& step, const Shapes& shapes) {
  const auto& op = *step.node().op.as<ops::ScatterND>();
  const RowNumbers numbers(step, shapes, indexed_sizes(step, shapes), op.wraps_negative);
  const std::int64_t row_size = shapes.size(step.input(2)) / numbers.count();
  const std::optional<BinaryFunction> function = op.function();
  const DType dtype = shapes.fact(step.output()).dtype;
  Launch launch(ScatterRows{
      step, numbers, element_bytes(shapes, step.output()), shapes.bytes(step.output()), row_size,
      function,
      function && is_integer(dtype) ? kernels::binary_function(*function, dtype) : nullptr});
  launch.scratch_floats = numbers.scratch_floats();
  launch.sizes = {{Extent::rows, numbers.count()},
                  {Extent::columns, row_size},
                  {Extent::copied, shapes.size(step.output())}};
  return launch;
}

bool is_int32_or_int64(DType dtype) { return dtype == DType::int32 || dtype == DType::int64; }

using IndexedSizer = Launch(const Step&, const Shapes&);

// If a tensor is empty there is next to nothing to move, and the reference code knows which
// indices must still be refused.
std::optional<Launch> launch_indexed(IndexedSizer* sizer, const Step& step, const Shapes& shapes,
                                     const kernels::Target& target) {
  const auto is_empty = [&](Value value) { return shapes.size(value) == 0; };
  if (std::ranges::any_of(step.inputs, is_empty)) return launch_reference(step, shapes, target);
  return sizer(step, shapes);
}

}  // namespace

std::optional<Step> lower_gather(const Lowering& lowering, const Node& node) {
  const auto step_with = [&](Kernel kernel, IndexedSizer* sizer) -> std::optional<Step> {
    if (!is_int32_or_int64(lowering.graph().dtype(node.inputs[1]))) return std::nullopt;
    return checking_step(kernel, node, std::bind_front(launch_indexed, sizer));
  };
  if (node.op.as<ops::Gather>()) return step_with(Kernel::gather, launch_gather);
  if (node.op.as<ops::GatherElements>()) return step_with(Kernel::gather, launch_gather_elements);
  if (node.op.as<ops::GatherND>()) return step_with(Kernel::gather, launch_gather_nd);
  const auto* scatter = node.op.as<ops::ScatterND>();
  if (scatter == nullptr) return std::nullopt;
  const DType dtype = lowering.graph().dtype(node.outputs[0]);
  if (scatter->function() && dtype != DType::float32 && !is_int32_or_int64(dtype))
    return std::nullopt;
  return step_with(Kernel::scatter, launch_scatter);
}

}  // namespace netlift::cpu
