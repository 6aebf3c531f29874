#include "compose/random.h"

#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

NodeSeed read_seed(OpReader& op) { return seed_unless_zero(op.integer("seed", 0)); }

Wire sizes_to_draw(OpReader& op) { return op.required_sizes("ShapeTensor ShapeTensorList shape"); }

Wire gaussian(OpReader& op) {
  const DType dtype = op.dtype("dtype").value_or(DType::float32);
  const Wire numbers = random_normal(sizes_to_draw(op), dtype, read_seed(op));
  return cast(numbers * op.number("std", 1) + op.number("mean", 0), dtype);
}

Wire uniform(OpReader& op) {
  require(op.integer("diag_num", 0) == 0, "diag_num is not supported");
  op.ignore("diag_step diag_val");
  const DType dtype = op.dtype("dtype").value_or(DType::float32);
  const Wire numbers = random_uniform(sizes_to_draw(op), dtype, read_seed(op));
  const Wire low = op.scalar("MinTensor min", numbers.dtype(), -1);
  return cast(numbers * (op.scalar("MaxTensor max", numbers.dtype(), 1) - low) + low, dtype);
}

Wire randint(OpReader& op) {
  const DType dtype = op.dtype("dtype").value_or(DType::int64);
  return random_integers(sizes_to_draw(op), op.scalar("low", dtype, 0), op.scalar("high", dtype, 0),
                         read_seed(op));
}

Wire bernoulli(OpReader& op) {
  const Wire probabilities = op.any_rank_input();
  return cast(random_bernoulli(probabilities, {}), probabilities.dtype());
}

Wire multinomial(OpReader& op) {
  const Wire count = op.scalar("num_samples", DType::int64, 1);
  require(op.flag("replacement") || count.fact().scalar() == 1,
          "several samples without replacement are not supported");
  return random_categorical(log(cast(op.input(), DType::float64)), count, {});
}

}  // namespace

OpFamily random_ops() {
  return {
      {"bernoulli", bernoulli},
      {"gaussian gaussian_random", gaussian, "shape"},
      {"multinomial", multinomial, "X num_samples"},
      {"randint", randint, "shape"},
      {"uniform uniform_random", uniform, "shape min max"},
  };
}

}  // namespace netlift::paddle
