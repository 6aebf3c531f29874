#include "tools/view/svg.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/text/printable.h"
#include "tools/view/layout.h"
#include "tools/view/palette.h"

namespace netlift::viewer {
namespace {

constexpr double box_height = 38;
constexpr double box_padding = 9;
constexpr double cost_label_width = 52;
constexpr std::size_t most_letters = 30;

constexpr std::string_view svg_style =
    "<style>.graph{font:11px sans-serif}.box rect{stroke:#66748a}.type{font-weight:bold;"
    "font-size:12px}.figure{text-anchor:end}.arrow{fill:none;stroke:#8793a5}.head{fill:#8793a5}"
    ".shape{font-size:10px;fill:#4a5668;stroke:#fff;stroke-width:3px;paint-order:stroke}</style>";

std::string pixels(double value) { return text(std::round(10 * value) / 10); }
std::string pixels(Point point) { return text(pixels(point.x), " ", pixels(point.y)); }

// Escaped text that fits a box, and its approximate width in ems.
struct Caption {
  std::string text;
  double ems = 0;
};

// A long name is cut at the front, since its end says the most: ".../attention/query/MatMul".
Caption caption_of(std::string_view name) {
  const std::string whole = printable(name);
  Caption caption;
  std::size_t start = whole.size();
  for (std::size_t letters = 0; start > 0 && letters < most_letters; ++letters) {
    while ((whole[--start] & 0xC0) == 0x80) continue;
    const auto lead = static_cast<unsigned char>(whole[start]);
    caption.ems += lead >= 0xE0 ? 1 : lead >= 'A' && lead <= 'Z' ? 0.75 : 0.62;
  }
  caption.text = markup_text((start > 0 ? "…" : "") + whole.substr(start));
  caption.ems += start > 0 ? 1 : 0;
  return caption;
}

Point size_of(const Box& box) {
  const bool has_cost_label = std::ranges::any_of(box.costs, [](auto cost) { return cost > 0; });
  const double type = 13 * caption_of(box.type).ems + (has_cost_label ? cost_label_width : 0);
  return {std::ceil(std::max({type, 11 * caption_of(box.name).ems, 60.0})) + 2 * box_padding,
          box_height};
}

std::string box_element(const Box& box, const BoxStyle& style, Point centre, Point size) {
  const std::string title = box.blocker.empty() ? box.name : text(box.name, ": ", box.blocker);
  return text("<g class=\"box\" fill=\"", style.text_color, "\" transform=\"translate(",
              pixels({centre.x - size.x / 2, centre.y - size.y / 2}), ")\"><title>",
              markup_text(title), "</title><rect width=\"", size.x, "\" height=\"", size.y,
              "\" rx=\"", box.is_port ? 14 : 4, "\" fill=\"", style.fill,
              "\"/><text class=\"type\" x=\"", box_padding, "\" y=\"16\">",
              caption_of(box.type).text, "</text><text x=\"", box_padding, "\" y=\"31\">",
              caption_of(box.name).text, "</text><text class=\"figure\" x=\"", size.x - box_padding,
              "\" y=\"16\">", style.cost_label, "</text></g>\n");
}

std::string arrow_element(const std::vector<Point>& route) {
  std::string path = text("M", pixels(route[0]), "C");
  for (std::size_t index = 1; index < route.size(); ++index) path += " " + pixels(route[index]);
  const Point tip = route.back();
  const Point before = route[route.size() - std::min<std::size_t>(2, route.size())];
  const double angle = std::atan2(tip.y - before.y, tip.x - before.x);
  const auto barb = [&](double turn) {
    return pixels({tip.x - 7 * std::cos(angle + turn), tip.y - 7 * std::sin(angle + turn)});
  };
  return text("<path class=\"arrow\" d=\"", path, "\"/><path class=\"head\" d=\"M", pixels(tip),
              "L", barb(0.45), " ", barb(-0.45), "Z\"/>\n");
}

// A tensor's shape is written once, where it leaves its box.
std::string shape_elements(const Diagram& diagram, const Layout& layout) {
  std::string elements;
  std::set<std::pair<std::size_t, std::size_t>> written;
  for (std::size_t index = 0; index < diagram.arrows.size(); ++index) {
    const auto& [from, output, to] = diagram.arrows[index];
    const auto& shape = diagram.boxes[from].outputs[output].shape;
    if (!shape || !written.emplace(from, output).second) continue;
    std::string sizes;
    for (const std::int64_t size : *shape) {
      sizes += text(sizes.empty() ? "" : "×", size == free_size ? "?" : text(size));
    }
    const Point start = layout.arrows[index][0];
    elements += text("<text class=\"shape\" x=\"", pixels(start.x + 5), "\" y=\"",
                     pixels(start.y + 13 + 10 * (output % 2)), "\">", sizes, "</text>\n");
  }
  return elements;
}

}  // namespace

std::string svg_of(const Diagram& diagram, ViewColor color) {
  std::vector<Point> sizes;
  for (const Box& box : diagram.boxes) sizes.push_back(size_of(box));
  const Layout layout = lay_out(sizes, diagram.arrows);
  const std::vector<BoxStyle> styles = styles_of(diagram, color);

  const std::string extent =
      text("width=\"", pixels(layout.size.x), "\" height=\"", pixels(layout.size.y), "\"");
  std::string svg = text("<svg xmlns=\"http://www.w3.org/2000/svg\" ", extent, ">", svg_style,
                         "<g class=\"graph\"><rect ", extent, " fill=\"#fff\"/>\n");
  for (const std::vector<Point>& route : layout.arrows) svg += arrow_element(route);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    svg += box_element(diagram.boxes[index], styles[index], layout.boxes[index], sizes[index]);
  }
  return svg + shape_elements(diagram, layout) + "</g></svg>\n";
}

}  // namespace netlift::viewer
