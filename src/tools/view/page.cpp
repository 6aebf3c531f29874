#include "tools/view/page.h"

#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/printable.h"
#include "page_template.h"
#include "tools/view/palette.h"
#include "tools/view/svg.h"

namespace netlift::viewer {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array colors{ViewColor::type, ViewColor::macs, ViewColor::measured,
                            ViewColor::predicted};

Json weight_json(const WeightSummary& weight) {
  Json json{{"name", weight.name}, {"dtype", name_of(weight.dtype)}, {"shape", weight.shape}};
  if (!weight.statistics) return json;
  const auto& [least, most, mean, deviation, zeros, not_finite, histogram] = *weight.statistics;
  json["statistics"] = {{"least", least},         {"most", most},   {"mean", mean},
                        {"deviation", deviation}, {"zeros", zeros}, {"notFinite", not_finite},
                        {"histogram", histogram}};
  return json;
}

Json box_json(const Box& box) {
  Json json{{"name", box.name},         {"type", box.type},         {"blocker", box.blocker},
            {"settings", box.settings}, {"outputs", Json::array()}, {"weights", Json::array()}};
  for (const auto& [name, dtype, shape] : box.outputs) {
    json["outputs"].push_back(
        {{"name", name}, {"dtype", name_of(dtype)}, {"shape", shape ? Json(*shape) : Json()}});
  }
  for (const WeightSummary& weight : box.weights) json["weights"].push_back(weight_json(weight));
  for (const auto& cost : box.costs) json["costs"].push_back(cost ? Json(*cost) : Json());
  return json;
}

Json diagram_json(const Diagram& diagram) {
  Json boxes = Json::array();
  for (const Box& box : diagram.boxes) boxes.push_back(box_json(box));
  for (const ViewColor color : colors) {
    auto box = boxes.begin();
    for (const auto& [fill, text_color, cost_label] : styles_of(diagram, color)) {
      (*box++)["styles"].push_back({fill, text_color, cost_label});
    }
  }
  Json arrows = Json::array();
  for (const auto& [from, output, to] : diagram.arrows) arrows.push_back({from, output, to});
  return {{"boxes", std::move(boxes)}, {"arrows", std::move(arrows)}};
}

// JSON for a <script> element. "<" is escaped, so that no name from the model can close the
// element.
std::string embeddable(const Json& json) {
  std::string result;
  for (const char letter : json.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    result += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return result;
}

}  // namespace

std::string html_of(const Page& page) {
  Json data{{"title", page.title},
            {"facts", page.facts},
            {"notes", page.notes},
            {"shown", page.first_shown},
            {"color", page.color},
            {"colorOptions", {nullptr, nullptr, option("measured"), option("predicted")}}};
  std::string drawings;
  for (const Diagram& diagram : page.diagrams) {
    data["diagrams"].push_back(diagram_json(diagram));
    drawings += svg_of(diagram, page.color);
  }
  return text(page_head, "<title>", markup_text(page.title), "</title>\n<style>\n", page_style,
              "</style>\n", page_body, "<main id=\"stage\">", drawings,
              "</main>\n<script type=\"application/json\" id=\"data\">", embeddable(data),
              "</script>\n<script>\n", page_script, "</script>\n");
}

}  // namespace netlift::viewer
