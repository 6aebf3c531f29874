#include "netlift/view.h"

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "model/profile.h"
#include "netlift/latency.h"

namespace netlift::cli {
namespace {

ViewOptions view_options_of(const ViewRequest& asked) {
  const std::string kind = io::extension_of(asked.save);
  require(kind == ".html" || kind == ".htm" || kind == ".svg", asked.save,
          ": the name must end in .html or .svg, which says what to write");
  ViewOptions options{kind == ".svg" ? ViewFormat::svg : ViewFormat::html, asked.simplified};
  if (asked.color == "type") options.color = ViewColor::type;
  if (asked.color == "macs") options.color = ViewColor::macs;
  if (asked.color == "measured") options.color = ViewColor::measured;
  if (asked.color == "predicted") options.color = ViewColor::predicted;
  return options;
}

}  // namespace

void view(const Request& request, ViewRequest asked) {
  LoadedRequest loaded = load_request(request);
  const std::filesystem::path name = is_in_store(request) ? request.model : loaded.model.name();
  if (asked.save.empty()) asked.save = name.stem() += ".html";
  ViewOptions options = view_options_of(asked);
  require_not_read(asked.save, request, asked.table);
  // Keep the model as it was loaded: any random weights below are only for timing, and are not
  // drawn.
  const Model model = loaded.model;
  if (!asked.table.empty()) options.predicted = LatencyTable::load(asked.table).predict(model);
  if (asked.measure && options.color != ViewColor::measured && !model.unsupported().empty()) {
    print_note("The model cannot run, so it is drawn without times");
  } else if (asked.measure || options.color == ViewColor::measured) {
    loaded.make_up_missing_weights(0);
    options.measured = measure_layers(loaded.model, request.session, loaded.inputs.tensors);
  }
  io::save_bytes(asked.save, netlift::view(model, options));
  print_note(text("Wrote ", asked.save));
  if (request.json) print_report(Json::object({{"file", asked.save}}));
}

}  // namespace netlift::cli
