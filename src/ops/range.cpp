#include "ops/range.h"

#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

Dim integer_count(const Dim& start, const Dim& limit, const Dim& step) {
  if (!step.is_number()) return Dim::unknown();
  require(step != 0, "a range's step cannot be 0");
  const Dim sign = step.number() > 0 ? 1 : -1;
  Dim count = ceil_div((limit - start) * sign, (step * sign).number());
  if (count.is_never_negative()) return count;
  return count.is_number() ? 0 : Dim::unknown();
}

Dim float_count(Facts in) {
  const std::optional<double> start = in[0].scalar();
  const std::optional<double> limit = in[1].scalar();
  const std::optional<double> step = in[2].scalar();
  if (!start || !limit || !step) return Dim::unknown();
  // Frameworks count in the range's own dtype, where 0.3 / 0.1 is not above 3.
  const auto rounded = [&](double x) {
    return in[0].dtype == DType::float64 ? x : static_cast<float>(x);
  };
  const double count = std::ceil(rounded(rounded(*limit - *start) / *step));
  require(*step != 0 && count <= Tensor::max_bytes, "the range from ", *start, " to ", *limit,
          " in steps of ", *step, " has too many elements");
  return static_cast<std::int64_t>(std::max(count, 0.0));
}

template <class Wide>
void count_up(Inputs in, Tensor& output) {
  const Wide start = ElementReader<Wide>(in[0])[0];
  const Wide step = ElementReader<Wide>(in[2])[0];
  const ElementWriter<Wide> y(output);
  for (std::int64_t i = 0; i < output.size(); ++i) y.set(i, start + static_cast<Wide>(i) * step);
}

}  // namespace

std::vector<DType> Range::dtypes(Facts in) const {
  const DType dtype = common_dtype(in, 0, 3);
  require(is_float(dtype) || (is_integer(dtype) && dtype != DType::uint64), "a range cannot be of ",
          dtype);
  return {dtype};
}

std::vector<Shape> Range::shapes(Facts in) const {
  for (int index = 0; index < 3; ++index) {
    require(in[index].shape.size() == 1, "a range's bounds are single numbers, not ",
            in[index].shape);
  }
  if (is_float(in[0].dtype)) return {Shape{float_count(in)}};
  return {Shape{integer_count(in[0].dims()[0], in[1].dims()[0], in[2].dims()[0])}};
}

void Range::run(Inputs in, Outputs out) const {
  if (is_float(out[0].dtype())) return count_up<double>(in, out[0]);
  count_up<std::uint64_t>(in, out[0]);
}

}  // namespace netlift::ops
