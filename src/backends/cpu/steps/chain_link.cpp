#include "backends/cpu/steps/chain_link.h"

#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/compare.h"
#include "ops/complex.h"
#include "ops/unary.h"
#include "runtime/function_names.h"

namespace netlift::cpu {
namespace {

std::optional<ChainLink> array_link(kernels::ArrayFunction function, std::string_view name,
                                    std::vector<Value> arguments, bool may_fail = false) {
  if (function == nullptr) return std::nullopt;
  return ChainLink{function, name, std::move(arguments), may_fail};
}

// The name for arithmetic that has no vector code.
std::string_view arithmetic_name(DType dtype) {
  return dtype == DType::boolean ? "logic" : is_integer(dtype) ? "integer math" : "scalar math";
}

std::optional<ChainLink> binary_link(const Graph& graph, const Node& node,
                                     BinaryFunction function) {
  const DType dtype = graph.dtype(node.inputs[0]);
  if (dtype == DType::float32 && kernels::is_vectorized(function)) {
    return ChainLink{function, runtime::name_of(function), node.inputs};
  }
  if (dtype == DType::float32 && function == BinaryFunction::power) {
    const std::optional<double> exponent = graph.fact(node.inputs[1]).scalar();
    if (const auto power = exponent ? kernels::ConstantPower::of(*exponent) : std::nullopt) {
      return ChainLink{*power, "power", {node.inputs[0]}};
    }
  }
  const bool may_fail = is_integer(dtype) && kernels::is_division(function);
  return array_link(kernels::binary_function(function, dtype),
                    may_fail ? "integer division" : arithmetic_name(dtype), node.inputs, may_fail);
}

std::optional<ChainLink> compare_link(const Node& node, ops::Compare::Relation relation,
                                      DType dtype) {
  using enum ops::Compare::Relation;
  using kernels::Comparison;
  const Comparison comparison = relation == equal                         ? Comparison::equal
                                : relation == not_equal                   ? Comparison::not_equal
                                : relation == less || relation == greater ? Comparison::less
                                                                          : Comparison::less_equal;
  std::vector<Value> arguments = node.inputs;
  if (relation == greater || relation == greater_equal) std::swap(arguments[0], arguments[1]);
  return array_link(kernels::compare_function(comparison, dtype), "compare", std::move(arguments));
}

}  // namespace

std::optional<ChainLink> link_for(const Lowering& lowering, const Node& node) {
  const Graph& graph = lowering.graph();
  const DType result = graph.dtype(node.outputs[0]);
  if (result == DType::float32 && !lowering.suits_float_kernels(node)) return std::nullopt;
  if (const auto* op = node.op.as<ops::Activate>(); op && result == DType::float32) {
    return ChainLink{op->activation, runtime::name_of(op->activation), node.inputs};
  }
  if (const auto* op = node.op.as<ops::Unary>()) {
    if (result == DType::float32 && kernels::is_vectorized(op->function)) {
      return ChainLink{op->function, runtime::name_of(op->function), node.inputs};
    }
    return array_link(kernels::unary_function(op->function, result), arithmetic_name(result),
                      node.inputs);
  }
  if (const auto* op = node.op.as<ops::Binary>()) return binary_link(graph, node, op->function);
  if (const auto* op = node.op.as<ops::Compare>()) {
    return compare_link(node, op->relation, graph.dtype(node.inputs[0]));
  }
  if (node.op.as<ops::Select>())
    return array_link(kernels::select_function(result), "select", node.inputs);
  if (node.op.as<ops::Cast>()) {
    return array_link(kernels::cast_function(graph.dtype(node.inputs[0]), result), "cast",
                      node.inputs);
  }
  if (const auto* op = node.op.as<ops::ComplexPart>()) {
    return array_link(kernels::complex_part_function(op->is_imaginary), "cast", node.inputs);
  }
  if (node.op.as<ops::MakeComplex>())
    return array_link(kernels::make_complex_function(), "cast", node.inputs);
  return std::nullopt;
}

}  // namespace netlift::cpu
