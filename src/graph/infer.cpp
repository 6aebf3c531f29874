#include "graph/infer.h"

#include <algorithm>

#include "base/budget.h"
#include "base/fail.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

template <class Test>
bool all_inputs(Facts inputs, Test test) {
  for (int index = 0; index < inputs.size(); ++index) {
    if (inputs.has(index) && !test(inputs[index])) return false;
  }
  return true;
}

int moved_count(const Op& op, Facts inputs) {
  const int count = op.traits().moved_inputs;
  return count == Traits::all ? inputs.size() : count;
}

bool is_traceable(const Fact& fact) {
  return (fact.dtype == DType::int32 || fact.dtype == DType::int64) && fact.shape.is_fixed() &&
         fact.shape.size().number() <= max_traced_elements;
}

// Tracks symbolic elements through an operator that only rearranges them. It numbers the inputs'
// elements, runs the operator on those numbers, and looks up which element ended up where.
void trace_moves(const Op& op, Facts inputs, std::vector<Fact>& outputs) {
  std::vector<Dim> dims;
  std::vector<Tensor> numbered(inputs.size());
  for (int index = 0; index < inputs.size(); ++index) {
    if (!inputs.has(index)) continue;
    const Fact& input = inputs[index];
    if (index >= moved_count(op, inputs)) {
      if (!input.constant.has_values()) return;
      numbered[index] = input.constant.tensor();
      continue;
    }
    if (!is_traceable(input)) return;
    numbered[index] = Tensor(DType::int64, input.shape.sizes());
    auto number = numbered[index].values<std::int64_t>().begin();
    for (Dim& dim : input.dims()) {
      *number++ = std::ssize(dims);
      dims.push_back(std::move(dim));
    }
  }
  const std::vector<Tensor> moved = run_op(op, numbered);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    std::vector<Dim>& elements = outputs[index].elements.emplace();
    for (const std::int64_t number : moved[index].values<std::int64_t>()) {
      elements.push_back(dims[number]);
    }
  }
}

void trace_elements(const Op& op, Facts inputs, std::vector<Fact>& outputs) {
  if (outputs.empty() || !std::ranges::all_of(outputs, is_traceable)) return;
  if (op.traits().moved_inputs != 0) {
    trace_moves(op, inputs, outputs);
  } else {
    outputs[0].elements = op.trace(inputs);
  }
  for (Fact& output : outputs) {
    if (!output.elements || !std::ranges::all_of(*output.elements, &Dim::is_number)) continue;
    const Tensor numbers =
        Tensor::copy_of<std::int64_t>(output.shape.sizes(), Shape(*output.elements).sizes());
    output = Fact::of(numbers.cast(output.dtype));
  }
}

bool keeps_float16_values(const Op& op, Facts inputs, const Fact& output) {
  if (output.dtype != DType::float32) return false;
  // The only elementwise operator from float16 to float32 is a cast.
  if (op.traits().elementwise) return inputs[0].dtype == DType::float16;
  for (int index = 0; index < moved_count(op, inputs); ++index) {
    if (!inputs[index].constant.fits_float16()) return false;
  }
  return op.traits().moved_inputs != 0;
}

// Folding is lazy, but its cost is charged to the Budget now, so that too much is refused up front.
void charge_folding(const Op& op, Facts inputs, const Shape& output, bool is_first) {
  if (!all_inputs(inputs, [](const Fact& fact) { return fact.constant.has_values(); })) return;
  const Dim macs = is_first ? op.macs(inputs, output) : 0;
  Budget::spend(&Limits::folding,
                checked_add(output.size().number(), macs.is_number() ? macs.number() : 0),
                "the work on the model's constants");
}

void fold(const Op& op, Facts inputs, std::vector<Fact>& outputs) {
  std::vector<Constant> sources(inputs.size());
  for (int index = 0; index < inputs.size(); ++index) {
    if (inputs.has(index)) sources[index] = inputs[index].constant;
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Fact& output = outputs[index];
    // A shape that depends on data is left to the run.
    if (output.constant || !output.shape.is_fixed()) continue;
    charge_folding(op, inputs, output.shape, index == 0);
    const Constant constant =
        Constant::derived(output.dtype, output.shape.sizes(), sources, FoldingRecipe{op, index});
    output = Fact::of(
        keeps_float16_values(op, inputs, output) ? constant.marked_as_fitting_float16() : constant);
  }
}

}  // namespace

void check_shape(DType dtype, const Shape& shape) {
  if (!shape.is_ranked()) return;
  std::vector<std::int64_t> smallest;
  for (const Dim& dim : shape.dims()) smallest.push_back(dim.is_number() ? dim.number() : 1);
  check_limits(dtype, smallest);
}

std::vector<Fact> infer_types(const Op& op, Facts inputs) {
  require(op.traits().takes_lists ||
              all_inputs(inputs, [](const Fact& fact) { return fact.dtype != DType::list; }),
          "expected a tensor but found a list of tensors");
  const std::vector<DType> dtypes = op.dtypes(inputs);
  const bool has_rule = op.traits().takes_unranked ||
                        all_inputs(inputs, [](const Fact& fact) { return fact.shape.is_ranked(); });
  std::vector<Shape> shapes =
      has_rule ? op.shapes(inputs) : std::vector<Shape>(dtypes.size(), Shape::unranked());
  std::vector<Fact> outputs;
  for (std::size_t index = 0; index < dtypes.size(); ++index) {
    check_shape(dtypes[index], shapes[index]);
    outputs.push_back({dtypes[index], std::move(shapes[index])});
  }
  return outputs;
}

std::vector<Fact> infer(const Op& op, Facts inputs) {
  std::vector<Fact> outputs = infer_types(op, inputs);
  if (!op.traits().folds) return outputs;
  // Trace before folding: tracing finds the result of ShapeOf(weight) without the weight's values,
  // which may be missing or costly to compute.
  trace_elements(op, inputs, outputs);
  if (all_inputs(inputs, [](const Fact& fact) { return bool(fact.constant); }))
    fold(op, inputs, outputs);
  return outputs;
}

std::vector<Tensor> run_op(const Op& op, Inputs inputs, Interpreter* interpreter) {
  std::vector<Fact> facts(inputs.size());
  std::vector<const Fact*> present(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index]) present[index] = &(facts[index] = Fact::of(inputs[index]));
  }
  std::vector<Tensor> outputs;
  for (const Fact& output : infer_types(op, Facts(present))) {
    if (op.traits().reshapes) return {inputs[0].reshaped(output.shape.sizes())};
    outputs.push_back(output.shape.is_fixed()
                          ? Tensor::uninitialized(output.dtype, output.shape.sizes())
                          : Tensor());
  }
  interpreter == nullptr ? op.run(inputs, outputs) : interpreter(op, inputs, outputs);
  return outputs;
}

}  // namespace netlift
