#include "netlift/view.h"

#include <algorithm>
#include "base/text/printable.h"
#include "model/loaded_model.h"
#include "tools/view/diagram_of.h"
#include "tools/view/page.h"
#include "tools/view/svg.h"

namespace netlift {
namespace {

ViewColor color_of(const ViewOptions& options) {
  const bool is_measured = !options.measured.empty();
  const bool is_predicted = options.predicted.has_value();
  require(options.color != ViewColor::measured || is_measured,
          "colouring by measured time needs the layers' times; add --measure");
  require(options.color != ViewColor::predicted || is_predicted,
          "colouring by predicted time needs a latency table; add --table FILE");
  return options.color.value_or(is_measured    ? ViewColor::measured
                                : is_predicted ? ViewColor::predicted
                                               : ViewColor::type);
}

report::Page page_of(const Model& model, const ViewOptions& options) {
  report::Page page{.title = model.name(), .notes = model.notes(), .color = color_of(options)};
  page.facts = {
      {"Format", model.saved_with().empty() ? model.format() : model.saved_with()},
      {"Layers", with_commas(std::ssize(model.layers()))},
      {"Parameters", with_commas(model.parameters())},
      {"Multiply-adds", model.macs() ? with_commas(*model.macs()) : "unknown; see --shape"}};
  if (!model.has_weights()) page.notes.emplace_back("It has no weights; see --weights.");
  if (options.predicted) {
    std::ranges::copy(options.predicted->notes, std::back_inserter(page.notes));
  }
  page.diagrams.push_back(diagram_of(model, options));
  try {
    page.diagrams.push_back(diagram_of(model.simplified(), options));
    page.first_shown = options.simplified ? 1 : 0;
  } catch (const Error& error) {
    // The picture may be what shows why.
    page.notes.push_back(text("It cannot be simplified: ", error.what()));
  }
  return page;
}

}  // namespace

std::string view(const Model& model, const ViewOptions& options) {
  const bool is_page = options.format == ViewFormat::html;
  const Model shown = options.simplified && !is_page ? model.simplified() : model;
  return ModelAccess::loaded(model).within_limits([&] {
    return is_page ? report::html_of(page_of(shown, options))
                   : report::svg_of(diagram_of(shown, options), color_of(options));
  });
}

}  // namespace netlift
