#include "cli/scatter_plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/printable.h"

namespace netlift::cli {
namespace {

constexpr double plot_margin = 60;
constexpr double plot_side = 480;

double power_of_ten(double milliseconds) { return std::log10(std::max(milliseconds, 1e-6)); }

}  // namespace

std::string scatter_plot(std::span<const PlottedModel> models) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const PlottedModel& model : models) {
    least = std::min(least, std::floor(power_of_ten(std::min(model.measured, model.predicted))));
    most = std::max(most, std::floor(power_of_ten(std::max(model.measured, model.predicted))) + 1);
  }
  const auto x = [&](double power) {
    return plot_margin + plot_side * (power - least) / (most - least);
  };
  const auto y = [&](double power) { return plot_side + 1.5 * plot_margin - x(power); };

  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {0}" width="{0}" font-family="sans-serif" )"
      R"(font-size="13" text-anchor="middle"><rect width="{0}" height="{0}" fill="white"/>)"
      "\n",
      plot_side + 1.5 * plot_margin);
  for (int power = static_cast<int>(least); power <= most; ++power) {
    svg += fmt::format(
        R"(<path d="M{0} {2}V{3}M{4} {1}H{5}" stroke="#ddd"/><text x="{0}" y="{2}" dy="18">{6:g}</text>)"
        R"(<text x="{4}" y="{1}" dx="-6" dy="4" text-anchor="end">{6:g}</text>)"
        "\n",
        x(power), y(power), y(least), y(most), x(least), x(most), std::pow(10.0, power));
  }
  const double above = std::log10(1.1);
  const double below = std::log10(0.9);
  svg += fmt::format(
      R"(<path d="M{} {}L{} {} {} {} {} {}Z" fill="#cde"/><text x="{}" y="{}">Measured, ms</text>)"
      R"svg(<text transform="translate(14 {}) rotate(-90)">Predicted, ms</text>)svg"
      "\n",
      x(least), y(least + above), x(most), y(most + above), x(most), y(most + below), x(least),
      y(least + below), x((least + most) / 2), y(least) + 42, y((least + most) / 2));
  for (const auto& [name, measured, predicted] : models) {
    svg += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"><title>{}</title></circle>)"
        "\n",
        x(power_of_ten(measured)), y(power_of_ten(predicted)),
        std::abs(predicted / measured - 1) <= 0.1 ? "#136" : "#c21", markup_text(name));
  }
  return svg + "</svg>\n";
}

}  // namespace netlift::cli
