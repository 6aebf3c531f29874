#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "base/text/printable.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "tools/latency/measure.h"

namespace netlift::cli {
namespace {

struct PlottedModel {
  std::string name;
  double measured;
  double predicted;
};

constexpr double plot_margin = 60;
constexpr double plot_side = 480;

double power_of_ten(double milliseconds) { return std::log10(std::max(milliseconds, 1e-6)); }

// An SVG picture of predicted against measured milliseconds, with the band of 10% either way.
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

using Times = std::vector<double>;

// Each model is timed once in each pass, so that a busy spell spoils only one of its times. The
// even passes give the measured time, and the odd ones its repeat.
constexpr std::size_t validation_passes = 8;

// Ranks for Spearman's correlation, centred on 0. Equal values share the mean of their ranks.
Times ranks_of(const Times& values) {
  Times ranks;
  for (const double value : values) {
    const auto below = std::ranges::count_if(values, [&](double other) { return other < value; });
    const auto above = std::ranges::count_if(values, [&](double other) { return other > value; });
    ranks.push_back(static_cast<double>(below - above) / 2);
  }
  return ranks;
}

double dot(const Times& a, const Times& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// How well one list of times matches another.
struct Agreement {
  Agreement(const Times& guessed, const Times& measured) {
    for (std::size_t index = 0; index < measured.size(); ++index) {
      const double error = std::abs(guessed[index] / measured[index] - 1);
      within_5 += error <= 0.05 ? 1 : 0;
      within_10 += error <= 0.1 ? 1 : 0;
    }
    within_5 /= static_cast<double>(measured.size());
    within_10 /= static_cast<double>(measured.size());
    const Times a = ranks_of(guessed);
    const Times b = ranks_of(measured);
    rank_correlation = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
  }

  Json json() const {
    return Json::object(
        {{"within_5", within_5}, {"within_10", within_10}, {"rank_correlation", rank_correlation}});
  }

  std::vector<std::string> row(const std::string& title) const {
    return {title, fmt::format("{:.0f}%", 100 * within_5), fmt::format("{:.0f}%", 100 * within_10),
            std::isnan(rank_correlation) ? "" : fmt::format("{:.4f}", rank_correlation)};
  }

  double within_5 = 0;
  double within_10 = 0;
  double rank_correlation;
};

// A baseline for the prediction: each model's multiply-adds at the speed of the median model. It
// has an advantage, since that speed comes from the measured times that it is compared with.
Times by_multiply_adds(const std::vector<Model>& models, const Times& measured) {
  Times macs;
  Times rates;
  for (const Model& model : models) {
    macs.push_back(static_cast<double>(std::max<std::int64_t>(model.macs().value_or(0), 1)));
    rates.push_back(measured[rates.size()] / macs.back());
  }
  const double rate = netlift::latency::quantile(rates, 0.5);
  for (double& count : macs) count *= rate;
  return macs;
}

}  // namespace

void latency_validate(const Request& request, const LatencyRequest& options) {
  const LatencyTable table = LatencyTable::load(options.table);
  if (table.is_from_another_machine()) {
    print_note(text(options.table, ": warning: it is for another machine: ", table.description()));
  }
  if (!options.plot.empty()) {
    with_context(options.plot, [&] { files::require_replaceable(options.plot); });
  }
  std::vector<Model> models;
  Times predicted;
  for (const std::string& path : options.models) {
    if (!options.plot.empty()) {
      Request one = request;
      one.model = path;
      require_not_read(options.plot, one, options.table);
    }
    const Latency latency = table.predict(models.emplace_back(load_model(path, request)));
    for (const std::string& note : latency.notes) print_note(text(path, ": warning: ", note));
    predicted.push_back(latency.milliseconds);
  }

  Times measured(models.size(), HUGE_VAL);
  Times repeated = measured;
  {
    const Progress progress("Measuring the models");
    const std::size_t turns = validation_passes * models.size();
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::size_t index = turn % models.size();
      double& least = (turn / models.size() % 2 == 0 ? measured : repeated)[index];
      least = std::min(
          least, table.measure(models[index], options.seconds.value_or(1) / validation_passes));
      progress(static_cast<double>(turn + 1) / static_cast<double>(turns));
    }
  }
  std::vector<PlottedModel> points;
  for (std::size_t index = 0; index < models.size(); ++index) {
    points.push_back({options.models[index], measured[index], predicted[index]});
  }
  if (!options.plot.empty()) io::save_bytes(options.plot, scatter_plot(points));

  const Agreement prediction(predicted, measured);
  const Agreement baseline(by_multiply_adds(models, measured), measured);
  const Agreement repeat(repeated, measured);
  if (request.json) {
    const auto model_json = [](const PlottedModel& point) {
      return Json::object({{"model", point.name},
                           {"predicted_ms", point.predicted},
                           {"measured_ms", point.measured}});
    };
    print_report(Json::object({{"models", Json::list(points, model_json)},
                               {"prediction", prediction.json()},
                               {"multiply_adds", baseline.json()},
                               {"repeat", repeat.json()}}));
    return;
  }
  TextTable each{{"Model"},
                 {"Predicted ms", TextTable::right},
                 {"Measured ms", TextTable::right},
                 {"Error", TextTable::right}};
  for (const PlottedModel& point : points) {
    each.add({point.name, latency_text(point.predicted), latency_text(point.measured),
              fmt::format("{:+.1f}%", 100 * (point.predicted / point.measured - 1))});
  }
  each.print();
  print_line();
  TextTable all{{"Beside the measured time"},
                {"Within 5%", TextTable::right},
                {"Within 10%", TextTable::right},
                {"Rank correlation", TextTable::right}};
  all.add(prediction.row("Prediction"));
  all.add(baseline.row("Multiply-adds alone"));
  all.add(repeat.row("A repeated measurement"));
  all.print();
}

}  // namespace netlift::cli
