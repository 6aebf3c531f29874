#include <algorithm>
#include <map>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "tools/store/catalog/records.h"
#include "tools/store/catalog/store.h"
#include "tools/store/clients/connect.h"

namespace netlift::cli {
namespace {

using store::Inspection;

std::string count_text(std::optional<std::int64_t> count) {
  return count ? with_commas(*count) : "?";
}

void print_ports(const Inspection& model) {
  TextTable table{{}, {}, {}, {}, {}};
  for (const TensorInfo& input : model.inputs) {
    table.add({"Input", input.name, text(input.dtype), shape_text(input)});
  }
  for (const TensorInfo& output : model.outputs) {
    const std::int64_t classes = output.shape && !output.shape->empty() ? output.shape->back() : 0;
    table.add({"Output", output.name, text(output.dtype), shape_text(output),
               classes > 1 ? text(classes, " classes") : ""});
  }
  table.print();
}

// As in Keras's summary, a plain chain of layers is shown without its connections.
bool is_chain(const std::vector<Layer>& layers) {
  return std::ranges::adjacent_find(layers, [](const Layer& before, const Layer& after) {
           return before.outputs.size() != 1 || after.inputs != std::vector{before.outputs[0].name};
         }) == layers.end();
}

void print_layers(const Inspection& model) {
  std::map<std::string, std::string> shapes;
  for (const TensorInfo& input : model.inputs) shapes.emplace(input.name, shape_text(input));
  for (const Layer& layer : model.layers) {
    for (const TensorInfo& output : layer.outputs) shapes.emplace(output.name, shape_text(output));
  }
  const bool shows_sources = !is_chain(model.layers);
  TextTable table{{"Layer"},
                  {"Type"},
                  {"Input shape"},
                  {"Output shape"},
                  {"Parameters", TextTable::right},
                  {"Multiply-adds", TextTable::right},
                  {shows_sources ? "Connected to" : ""}};
  for (const Layer& layer : model.layers) {
    const std::size_t lines = std::max({layer.inputs.size(), layer.outputs.size(), std::size_t{1}});
    for (std::size_t line = 0; line < lines; ++line) {
      const auto once = [&](const std::string& cell) { return line == 0 ? cell : ""; };
      const std::string source = line < layer.inputs.size() ? layer.inputs[line] : "";
      table.add({once(layer.name), once(layer.type), shapes[source],
                 line < layer.outputs.size() ? shape_text(layer.outputs[line]) : "",
                 once(with_commas(layer.parameters)), once(count_text(layer.macs)),
                 shows_sources ? source : ""});
    }
  }
  table.print();
}

void print_summary(const std::string& name, const Inspection& model,
                   std::optional<std::int64_t> nodes_before = {}) {
  print_line(text(name, ": ", model.format, " format",
                  model.saved_with.empty() ? "" : ", saved with ", model.saved_with,
                  model.is_stateful ? ", stateful" : ""));
  print_line();
  print_layers(model);
  print_line();
  print_ports(model);
  print_line();
  TextTable totals{{}, {}};
  if (nodes_before) totals.add({"Nodes before", with_commas(*nodes_before)});
  totals.add({nodes_before ? "Nodes after" : "Layers", with_commas(std::ssize(model.layers))});
  totals.add({"Parameters", with_commas(model.parameters)});
  totals.add({"Multiply-adds",
              model.macs ? count_text(model.macs) : "depend on a free size; fix it with --shape"});
  totals.print();
  if (model.unsupported.empty() && model.has_weights) return;
  print_line();
  print_line("What stops it running:");
  for (const std::string& cause : model.unsupported) print_line("  " + cause);
  if (!model.has_weights) print_line("  it has no weights; name their file with --weights");
}

void save_weights(const Model& model, const std::string& path) {
  std::vector<NamedTensor> arrays;
  std::map<std::string, int> uses;
  for (const Layer& layer : model.layers()) {
    for (const Weight& weight : layer.weights) {
      require(weight.has_values(), model.name(),
              ": the model has no weights to save; name their file with --weights");
      const std::string folder = layer.name + "/";
      std::string name = weight.name().starts_with(folder) ? weight.name() : folder + weight.name();
      if (const int earlier = uses[name]++; earlier > 0) name += text("#", earlier);
      arrays.push_back({name, weight.values()});
    }
  }
  io::save(path, arrays);
  print_note(text("Wrote ", arrays.size(), " weights to ", path));
}

// True if the description that the store keeps with a model answers the request, with no load.
bool asks_what_is_stored(const Request& request, const InspectOptions& options) {
  return is_in_store(request) && options.save_weights.empty() && !options.simplified &&
         !changes_model(request.load);
}

void inspect_stored(const Request& request) {
  const auto database = store::connect(request.database.place);
  store::Store models(*database);
  const store::Entry entry = models.find(request.model);
  const std::string json = models.inspection(entry);
  const Inspection inspection = Inspection::parse(json);
  for (const std::string& note : inspection.notes) {
    print_note(text(entry.reference(), ": note: ", note));
  }
  request.json ? print_report(Json::verbatim(json)) : print_summary(entry.reference(), inspection);
}

}  // namespace

void inspect(const Request& request, const InspectOptions& options) {
  if (asks_what_is_stored(request, options)) return inspect_stored(request);
  if (!options.save_weights.empty()) {
    require(options.save_weights.ends_with(".npz"),
            "--save-weights takes a name that ends in .npz, not \"", options.save_weights, "\"");
    require_not_read(options.save_weights, request);
  }
  const Model original = ModelSource(request.model, request).load(request.load);
  const Model model = options.simplified ? original.simplified() : original;
  print_notes(model);
  if (!options.save_weights.empty()) save_weights(model, options.save_weights);
  if (request.json) {
    print_report(Json::verbatim(model.json()));
  } else {
    const std::optional<std::int64_t> before = std::ssize(original.layers());
    print_summary(model.name(), Inspection::of(model), options.simplified ? before : std::nullopt);
  }
}

}  // namespace netlift::cli
