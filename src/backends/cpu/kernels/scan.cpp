#include "backends/cpu/kernels/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

namespace netlift::kernels {
namespace {

using Kind = Scan::Kind;

// How elements of type T are combined. A uint8_t stands for a bool, which may be any byte.
template <class T, Kind kind>
struct Combiner {
  static constexpr bool is_bool = std::is_same_v<T, std::uint8_t>;
  static constexpr bool is_extreme = kind == Kind::min || kind == Kind::max;
  // Integers are added and multiplied unsigned, where overflow wraps.
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  using Total = std::conditional_t<is_extreme, T, Wide>;

  static Total identity() {
    using Limits = std::numeric_limits<T>;
    if (!is_extreme) return kind == Kind::sum ? 0 : 1;
    if (is_bool) return kind == Kind::min ? 1 : 0;
    if (Limits::has_infinity) return kind == Kind::min ? Limits::infinity() : -Limits::infinity();
    return kind == Kind::min ? Limits::max() : Limits::min();
  }

  static Total combine(Total total, T element) {
    const Total next = is_bool ? element != 0 : static_cast<Total>(element);
    switch (kind) {
      case Kind::sum: return total + next;
      case Kind::product: return total * next;
      case Kind::min: return total < next || std::isnan(total) ? total : next;
      default: return total > next || std::isnan(total) ? total : next;
    }
  }
};

// Scans `width` adjacent lines. `Width` is an integer, or the constant 1 so that a single line's
// total stays in a register.
template <class T, Kind kind, class Width>
void scan_lines(Scan scan, AxisSplit shape, Width width, const T* input, T* output) {
  using Rule = Combiner<T, kind>;
  std::array<typename Rule::Total, bundle_width> totals;
  std::fill_n(totals.begin(), std::int64_t{width}, Rule::identity());
  const auto write_totals = [&](std::int64_t at) {
    for (std::int64_t line = 0; line < width; ++line)
      output[at + line] = static_cast<T>(totals[line]);
  };
  for (std::int64_t step = 0; step < shape.length; ++step) {
    const std::int64_t at = (scan.is_backwards ? shape.length - 1 - step : step) * shape.inner;
    if (scan.totals == Scan::Totals::exclusive) write_totals(at);
    for (std::int64_t line = 0; line < width; ++line) {
      totals[line] = Rule::combine(totals[line], input[at + line]);
    }
    if (scan.totals == Scan::Totals::inclusive) write_totals(at);
  }
  if (scan.totals == Scan::Totals::last) write_totals(0);
}

template <class T, Kind kind>
void scan_bundles(const Scan& scan, const AxisSplit& shape, const void* input, void* output,
                  Range bundles) {
  const std::int64_t across = ceil_div(shape.inner, bundle_width);
  const std::int64_t output_length = scan.totals == Scan::Totals::last ? 1 : shape.length;
  for (std::int64_t bundle = bundles.begin; bundle < bundles.end; ++bundle) {
    const std::int64_t outer = bundle / across;
    const std::int64_t column = bundle % across * bundle_width;
    const T* from = static_cast<const T*>(input) + outer * shape.length * shape.inner + column;
    T* to = static_cast<T*>(output) + outer * output_length * shape.inner + column;
    if (shape.inner == 1) {
      scan_lines<T, kind>(scan, shape, std::integral_constant<std::int64_t, 1>{}, from, to);
    } else {
      scan_lines<T, kind>(scan, shape, std::min(bundle_width, shape.inner - column), from, to);
    }
  }
}

template <class T>
auto scan_function(Kind kind) {
  switch (kind) {
    case Kind::sum: return scan_bundles<T, Kind::sum>;
    case Kind::product: return scan_bundles<T, Kind::product>;
    case Kind::min: return scan_bundles<T, Kind::min>;
    default: return scan_bundles<T, Kind::max>;
  }
}

}  // namespace

bool Scan::takes(DType dtype) {
  return dtype == DType::float32 || dtype == DType::int32 || dtype == DType::int64 ||
         dtype == DType::boolean;
}

void Scan::run(const AxisSplit& shape, const void* input, void* output, Range bundles) const {
  const auto function = dtype == DType::float32 ? scan_function<float>(kind)
                        : dtype == DType::int32 ? scan_function<std::int32_t>(kind)
                        : dtype == DType::int64 ? scan_function<std::int64_t>(kind)
                        : kind == Kind::min     ? scan_bundles<std::uint8_t, Kind::min>
                                                : scan_bundles<std::uint8_t, Kind::max>;
  function(*this, shape, input, output, bundles);
}

}  // namespace netlift::kernels
