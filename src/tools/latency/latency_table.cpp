#include "netlift/latency.h"

#include <array>
#include <cmath>
#include <ctime>
#include <ostream>
#include <variant>

#include "backends/cpu/kernels/thread_pool.h"
#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "model/loaded_model.h"
#include "netlift/version.h"
#include "passes/simplify.h"
#include "tools/latency/calibrate.h"
#include "tools/latency/predict.h"

namespace netlift {
namespace {

namespace slim = latency::paddleslim;

constexpr std::uint64_t most_table_bytes = 64 << 20;
constexpr double most_calibration_seconds = 280;
constexpr double seconds_for_an_op = 0.03;

slim::Spelling spelling_of(LatencyStyle style) {
  return style == LatencyStyle::light_nas ? slim::Spelling::light_nas : slim::Spelling::evaluator;
}

// Calls `action(simplified graph, random inputs)` within the model's limits. It fails if the model
// has a layer that cannot run.
template <class Action>
auto with_runnable_graph(const Model& model, const Action& action) {
  std::vector<Tensor> inputs;
  for (const TensorInfo& input : model.inputs()) inputs.push_back(model.random_input(input.name));
  return ModelAccess::loaded(model).within_limits([&] {
    if (!model.unsupported().empty()) fail(ErrorKind::unsupported, model.unsupported()[0]);
    return action(simplify(ModelAccess::loaded(model).network.graph), inputs);
  });
}

// The first line of a PaddleSlim table: the engine, the device and the date.
std::string slim_header() {
  std::array<char, 16> date{};
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::strftime(date.data(), date.size(), "%Y%m%d", gmtime_r(&now, &parts));
  return text("netlift ", version(), "\t", latency::cpu_name(), "\t", date.data());
}

}  // namespace

struct LatencyTable::Content {
  std::variant<latency::Table, slim::SlimTable> table;
  // PaddleSlim's tables do not record these.
  int threads = 1;
  Precision precision = Precision::as_saved;

  // Null if the table is one of PaddleSlim's.
  const latency::Table* own() const { return std::get_if<latency::Table>(&table); }

  // Measures those of the model's kernels that the table lacks.
  void add_kernels(const Model& model) {
    if (auto* own = std::get_if<latency::Table>(&table)) {
      with_runnable_graph(
          model, [&](const Graph& graph, const auto& inputs) { add_steps(*own, graph, inputs); });
      return;
    }
    auto& theirs = std::get<slim::SlimTable>(table);
    for (const slim::Operation& op : latency::operations_of(model)) {
      if (op.kind == slim::Operation::Kind::none || theirs.find(op)) continue;
      const Graph graph = with_context(model.name(), [&] { return graph_of(op); });
      const latency::Timing timing = latency::measure(graph, latency::sample_inputs(graph), threads,
                                                      precision, seconds_for_an_op);
      theirs.add(op, std::round(timing.milliseconds * 1e6) / 1e6);
    }
  }
};

LatencyTable::LatencyTable(Content content) {
  if (const latency::Table* own = content.own()) {
    content.threads = own->target.threads;
    content.precision = own->precision;
  }
  content_ = std::make_shared<const Content>(std::move(content));
}

LatencyTable LatencyTable::load(const std::filesystem::path& path) {
  return with_context(ErrorKind::bad_input, path.filename().string(), [&] {
    const std::string content = files::read_file(path, most_table_bytes);
    if (!latency::Table::recognizes(content))
      return LatencyTable({slim::SlimTable::parse(content)});
    return LatencyTable({latency::Table::parse(content)});
  });
}

LatencyTable LatencyTable::calibrate(const CalibrationOptions& options) {
  require(options.seconds > 0 && options.seconds <= most_calibration_seconds,
          "a calibration takes up to ", most_calibration_seconds, " seconds, not ",
          options.seconds);
  const int threads = kernels::ThreadPool(options.threads).threads();
  if (options.style != LatencyStyle::netlift) {
    return LatencyTable(
        {slim::SlimTable(slim_header(), spelling_of(options.style)), threads, options.precision});
  }
  latency::Table table =
      latency::calibrate(threads, options.precision, options.seconds, options.progress);
  table.version = version();
  return LatencyTable({std::move(table)});
}

LatencyTable LatencyTable::with_kernels_of(std::span<const Model> models,
                                           const std::function<void(double)>& progress) const {
  Content content = *content_;
  const latency::Table* before = content_->own();
  require(!is_from_another_machine() && (before == nullptr || before->version == version()),
          "times from here do not belong in this table: ", description());
  for (std::size_t index = 0; index < models.size(); ++index) {
    content.add_kernels(models[index]);
    if (progress) progress(static_cast<double>(index + 1) / static_cast<double>(models.size()));
  }
  if (auto* own = std::get_if<latency::Table>(&content.table)) own->fit();
  return LatencyTable(std::move(content));
}

void LatencyTable::save(const std::filesystem::path& path) const {
  const std::string content =
      std::visit([](const auto& table) { return table.to_text(); }, content_->table);
  with_context(path.string(),
               [&] { files::replace_file(path, [&](std::ostream& file) { file << content; }); });
}

Latency LatencyTable::predict(const Model& model) const {
  return std::visit([&](const auto& table) { return latency::predict_with(table, model); },
                    content_->table);
}

Latency LatencyTable::predict_architecture(std::string_view content,
                                           const LoadOptions& options) const {
  return predict(Model::from_bytes(std::as_bytes(std::span(content)), options));
}

double LatencyTable::measure(const Model& model, double seconds) const {
  return with_runnable_graph(model, [&](const Graph& graph, const auto& inputs) {
    return latency::measure(graph, inputs, threads(), precision(), seconds).milliseconds;
  });
}

LatencyStyle LatencyTable::style() const {
  if (content_->own() != nullptr) return LatencyStyle::netlift;
  const bool is_light =
      std::get<slim::SlimTable>(content_->table).spelling() == slim::Spelling::light_nas;
  return is_light ? LatencyStyle::light_nas : LatencyStyle::paddleslim;
}

std::string LatencyTable::description() const {
  if (const latency::Table* own = content_->own()) {
    return text("netlift ", own->version, " on ", own->cpu, ", ", own->target.name, ", ", threads(),
                threads() == 1 ? " thread, " : " threads, ", latency::name_of(precision()),
                " weights");
  }
  std::string header = std::get<slim::SlimTable>(content_->table).header();
  std::ranges::replace(header, '\t', ' ');
  return text("PaddleSlim's table", header.empty() ? "" : " of ", header);
}

bool LatencyTable::is_from_another_machine() const {
  if (const latency::Table* own = content_->own()) {
    const kernels::Target here = kernels::host_target(threads());
    return own->cpu != latency::cpu_name() || own->target.name != here.name ||
           own->target.l2_bytes != here.l2_bytes;
  }
  const std::string& header = std::get<slim::SlimTable>(content_->table).header();
  return style() == LatencyStyle::paddleslim &&
         !(header.starts_with("netlift ") && header.find(latency::cpu_name()) != header.npos);
}

int LatencyTable::threads() const { return content_->threads; }
Precision LatencyTable::precision() const { return content_->precision; }

std::size_t LatencyTable::size() const {
  const latency::Table* own = content_->own();
  return own != nullptr ? own->entries.size() : std::get<slim::SlimTable>(content_->table).size();
}

std::vector<KernelLatency> latency_keys(const Model& model, LatencyStyle style, int threads) {
  std::vector<KernelLatency> keys;
  if (style != LatencyStyle::netlift) {
    for (const slim::Operation& op : latency::operations_of(model))
      keys.push_back(latency::unknown_kernel(op, spelling_of(style)));
    return keys;
  }
  const kernels::Target target = kernels::host_target(kernels::ThreadPool(threads).threads());
  for (const auto& [layer, key, part] :
       latency::steps_of(model, target, ModelAccess::loaded(model).precision())) {
    keys.push_back({layer, to_string(key)});
  }
  return keys;
}

}  // namespace netlift
