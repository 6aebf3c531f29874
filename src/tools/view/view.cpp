#include "netlift/view.h"

#include <algorithm>

#include "base/option.h"
#include "base/text/printable.h"
#include "model/loaded_model.h"
#include "tools/view/diagram.h"
#include "tools/view/page.h"
#include "tools/view/svg.h"

namespace netlift {
namespace viewer {
namespace {

ViewColor color_of(const ViewOptions& options) {
  const bool is_measured = !options.measured.empty();
  const bool is_predicted = options.predicted.has_value();
  require(options.color != ViewColor::measured || is_measured,
          "colouring by measured time needs the layers' times; add ", option("measured"));
  require(options.color != ViewColor::predicted || is_predicted,
          "colouring by predicted time needs a latency table; add ", option("predicted"));
  return options.color.value_or(is_measured    ? ViewColor::measured
                                : is_predicted ? ViewColor::predicted
                                               : ViewColor::type);
}

Page page_of(const Model& model, const ViewOptions& options) {
  Page page{.title = model.name(), .notes = model.notes(), .color = color_of(options)};
  page.facts = {{"Format", model.saved_with().empty() ? model.format() : model.saved_with()},
                {"Layers", with_commas(std::ssize(model.layers()))},
                {"Parameters", with_commas(model.parameters())},
                {"Multiply-adds",
                 model.macs() ? with_commas(*model.macs()) : "unknown; see " + option("shapes")}};
  if (!model.has_weights())
    page.notes.push_back(text("It has no weights; see ", option("weights"), "."));
  if (options.predicted) {
    std::ranges::copy(options.predicted->notes, std::back_inserter(page.notes));
  }
  page.diagrams.push_back(build_diagram(model, options));
  try {
    page.diagrams.push_back(build_diagram(model.simplified(), options));
    page.first_shown = options.simplified ? 1 : 0;
  } catch (const Error& error) {
    // The original graph is still drawn, as it may show why.
    page.notes.push_back(text("It cannot be simplified: ", error));
  }
  return page;
}

}  // namespace
}  // namespace viewer

std::string view(const Model& model, const ViewOptions& options) {
  const bool is_page = options.format == ViewFormat::html;
  const Model shown = options.simplified && !is_page ? model.simplified() : model;
  return ModelAccess::loaded(model).within_limits([&] {
    return is_page
               ? viewer::html_of(viewer::page_of(shown, options))
               : viewer::svg_of(viewer::build_diagram(shown, options), viewer::color_of(options));
  });
}

}  // namespace netlift
