#include "write/common/complex.h"

#include "compose/complex.h"
#include "compose/coordinates.h"
#include "ops/cast.h"
#include "ops/fourier.h"
#include "ops/matmul.h"
#include "ops/shape_of.h"
#include "ops/unary.h"
#include "passes/match.h"

namespace netlift::write {
namespace {

struct Parts {
  Wire real;
  Wire imaginary;
};

// The real and imaginary parts of z, each broadcast to z's shape.
Parts parts_of(Wire z) {
  const auto made = passes::match<ops::MakeComplex>(z);
  if (!made) return {real_part(z), imaginary_part(z)};
  const auto beside = [](Wire part, Wire other) {
    const bool is_whole = part.shape() == other.shape() || other.shape() == Shape{};
    return is_whole ? part : broadcast_like(part, other);
  };
  return {beside(made.inputs[0], made.inputs[1]), beside(made.inputs[1], made.inputs[0])};
}

Wire product_of(const Op& times, const Parts& a, const Parts& b) {
  const auto product = [&](Wire x, Wire y) { return emit(times, {x, y}); };
  return make_complex(product(a.real, b.real) - product(a.imaginary, b.imaginary),
                      product(a.real, b.imaginary) + product(a.imaginary, b.real));
}

// True for an operator that can be applied to the real and imaginary parts separately.
bool is_linear(const Op& op) {
  if (const auto* pairwise = op.as<ops::Binary>())
    return pairwise->function <= BinaryFunction::subtract;
  if (const auto* single = op.as<ops::Unary>()) return single->function == UnaryFunction::negate;
  if (const auto* total = op.as<ops::Reduce>()) return total->kind <= ops::Reduce::Kind::mean;
  return op.traits().moved_inputs != 0 || op.as<ops::Pad>() != nullptr ||
         op.as<ops::Select>() != nullptr;
}

Wire on_each_part(const Op& op, const std::vector<Wire>& inputs) {
  std::vector<Wire> reals = inputs;
  std::vector<Wire> imaginaries = inputs;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!inputs[index] || inputs[index].dtype() != DType::complex64) continue;
    const Parts parts = parts_of(inputs[index]);
    reals[index] = parts.real;
    imaginaries[index] = parts.imaginary;
  }
  return make_complex(emit(op, reals), emit(op, imaginaries));
}

// A node's complex result, computed from parts. No value if the operator has no such form.
Wire complex_result(const Op& op, const std::vector<Wire>& inputs) {
  const Op multiply = ops::Binary{BinaryFunction::multiply};
  if (is_linear(op)) return on_each_part(op, inputs);
  if (op.as<ops::Cast>() != nullptr && inputs[0].dtype() != DType::complex64) {
    const Wire real = cast(inputs[0], DType::float32);
    return make_complex(real, real.scalar(0));
  }
  if (inputs[0].dtype() != DType::complex64) return {};
  const Parts a = parts_of(inputs[0]);
  if (op.as<ops::Fourier>() != nullptr) {
    const Wire spectrum = emit(op, {make_complex(a.real, a.imaginary)});
    return make_complex(real_part(spectrum), imaginary_part(spectrum));
  }
  if (const auto* single = op.as<ops::Unary>())
    return single->function == UnaryFunction::square ? product_of(multiply, a, a) : Wire();
  const auto* pairwise = op.as<ops::Binary>();
  if (pairwise == nullptr && op.as<ops::MatMul>() == nullptr) return {};
  const Parts b = parts_of(inputs[1]);
  if (pairwise == nullptr || pairwise->function == BinaryFunction::multiply)
    return product_of(op, a, b);
  const Wire norm = b.real * b.real + b.imaginary * b.imaginary;
  return product_of(multiply, a, {b.real / norm, -b.imaginary / norm});
}

Wire on_parts(const RewriteSite& site) {
  const std::vector<Wire> inputs = passes::wires(site.graph, site.inputs);
  const Wire result = passes::result_of(site);
  if (site.outputs.size() != 1 || passes::is_constant(result) || inputs.empty()) return {};
  if (result.dtype() == DType::complex64) return complex_result(site.op, inputs);
  if (!inputs[0] || inputs[0].dtype() != DType::complex64) return {};
  const Parts z = parts_of(inputs[0]);
  if (const auto* part = site.op.as<ops::ComplexPart>())
    return part->is_imaginary ? z.imaginary : z.real;
  const bool takes_real = site.op.as<ops::ShapeOf>() != nullptr ||
                          (site.op.as<ops::Cast>() != nullptr && result.dtype() != DType::boolean);
  return takes_real ? emit(site.op, {z.real}) : Wire();
}

}  // namespace

Graph without_complex_numbers(const Graph& graph) {
  return prune(rewrite(graph, [](const RewriteSite& site) {
    const Wire y = on_parts(site);
    return y ? std::vector{y.value()} : std::vector<Value>{};
  }));
}

}  // namespace netlift::write
