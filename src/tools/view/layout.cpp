#include "tools/view/layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "base/fail.h"
#include "tools/view/graphviz.h"

namespace netlift::viewer {
namespace {

constexpr double pixels_per_inch = 72;
// Room for the tensors' shapes, which are written beside the arrows.
constexpr Point margin{130, 20};
// dot adds a dummy node for every rank (row of boxes) that an edge crosses, and its time grows
// faster than their number. This bounds the total.
constexpr std::int64_t most_ranks_crossed = 2000;

// Chooses the arrows that dot routes: the shortest one out of each box, and then the others from
// the shortest up, until they cross `most_ranks_crossed` ranks.
std::vector<bool> choose_routed(std::size_t box_count, std::span<const Arrow> arrows) {
  std::vector<std::int64_t> depths(box_count);
  std::multimap<std::size_t, std::size_t> sources;
  for (const Arrow& arrow : arrows) sources.emplace(arrow.to, arrow.from);
  for (const auto& [to, from] : sources) {
    if (from < to) depths[to] = std::max(depths[to], depths[from] + 1);
  }
  std::multimap<std::int64_t, std::size_t> by_length;
  for (std::size_t index = 0; index < arrows.size(); ++index) {
    by_length.emplace(std::abs(depths[arrows[index].to] - depths[arrows[index].from]), index);
  }
  std::vector<bool> is_routed(arrows.size());
  std::vector<bool> has_routed_arrow(box_count);
  std::int64_t crossed = 0;
  for (const auto& [length, index] : by_length) {
    // A box's shortest arrow costs nothing, since dot moves the box down next to its reader.
    const bool is_first = !has_routed_arrow[arrows[index].from];
    has_routed_arrow[arrows[index].from] = true;
    if (!is_first && length > 1) crossed += length - 1;
    is_routed[index] = is_first || crossed <= most_ranks_crossed;
  }
  return is_routed;
}

// The path of an arrow that dot did not route: it curves out to the right, behind the boxes.
std::vector<Point> detour_between(Point from, Point to) {
  const double out = std::max(from.x, to.x) + margin.x;
  const double bend = std::min(std::abs(to.y - from.y) / 2, 60.0);
  const Point top{out, from.y + bend};
  const Point bottom{out, to.y - bend};
  return {from,   {from.x, from.y + bend / 2}, {out, from.y + bend / 2}, top, top, bottom,
          bottom, {out, to.y - bend / 2},      {to.x, to.y - bend / 2},  to};
}

}  // namespace

Layout lay_out(std::span<const Point> sizes, std::span<const Arrow> arrows) {
  // A strict graph has one edge for all the arrows between two boxes.
  std::string graph =
      "strict digraph { ranksep=0.42; nodesep=0.5; nslimit=8; mclimit=0.5;\n"
      "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowhead=none];\n";
  for (std::size_t box = 0; box < sizes.size(); ++box) {
    graph += text(box, " [width=", sizes[box].x / pixels_per_inch,
                  ", height=", sizes[box].y / pixels_per_inch, "];\n");
  }
  const std::vector<bool> is_routed = choose_routed(sizes.size(), arrows);
  for (std::size_t index = 0; index < arrows.size(); ++index) {
    if (is_routed[index]) graph += text(arrows[index].from, " -> ", arrows[index].to, ";\n");
  }

  Layout layout{.boxes = std::vector<Point>(sizes.size())};
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Point>> routes;
  std::istringstream plain(run_dot(graph + "}\n"));
  plain.imbue(std::locale::classic());
  Point inches;
  const auto read_point = [&] {
    Point point;
    plain >> point.x >> point.y;
    return Point{margin.x + point.x * pixels_per_inch,
                 margin.y + (inches.y - point.y) * pixels_per_inch};
  };
  for (std::string word; plain >> word; std::getline(plain, word)) {
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t count = 0;
    if (word == "graph") plain >> word >> inches.x >> inches.y;
    if (word == "node" && plain >> from) layout.boxes.at(from) = read_point();
    if (word == "edge" && plain >> from >> to >> count) {
      std::generate_n(std::back_inserter(routes[{from, to}]), count, read_point);
    }
  }
  layout.size = {inches.x * pixels_per_inch + 2 * margin.x,
                 inches.y * pixels_per_inch + 2 * margin.y};
  for (const auto& [from, output, to] : arrows) {
    const std::vector<Point>& route = routes[{from, to}];
    const Point start{layout.boxes[from].x, layout.boxes[from].y + sizes[from].y / 2};
    const Point end{layout.boxes[to].x, layout.boxes[to].y - sizes[to].y / 2};
    layout.arrows.push_back(route.empty() ? detour_between(start, end) : route);
  }
  return layout;
}

}  // namespace netlift::viewer
