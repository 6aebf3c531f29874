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
#include "tensor/free_sizes.h"
#include "tools/latency/calibrate.h"
#include "tools/latency/paddleslim/slim_table.h"

namespace netlift {
namespace {

namespace slim = latency::paddleslim;
using Source = KernelLatency::Source;

constexpr std::uint64_t most_table_bytes = 64 << 20;
constexpr double most_calibration_seconds = 280;
constexpr double seconds_for_an_op = 0.03;

std::vector<Shape> shapes_at_one_item(const Graph& graph) {
  std::vector<Shape> shapes;
  for (const auto& [name, value] : graph.inputs()) {
    shapes.push_back(fixed_by_batch(name, graph.shape(value), 1));
  }
  return shapes;
}

std::vector<latency::PlannedStep> steps_of(const Model& model, const kernels::Target& target,
                                           Precision precision) {
  const Graph& graph = ModelAccess::loaded(model).network.graph;
  return ModelAccess::loaded(model).within_limits([&] {
    return latency::plan_steps(simplify(graph), shapes_at_one_item(graph), target, precision);
  });
}

// PaddleSlim never read Paddle 3's JSON programs, whose values have numbers for names.
std::vector<slim::Operation> operations_of(const Model& model) {
  const Network& network = ModelAccess::loaded(model).network;
  const bool is_program = network.format == "paddle" &&
                          std::ranges::none_of(model.tensors(), [](const TensorInfo& tensor) {
                            return tensor.name.starts_with('%');
                          });
  return ModelAccess::loaded(model).within_limits([&] {
    return is_program ? slim::operations_of_program(network)
                      : slim::operations_of_twin(network.graph);
  });
}

slim::Spelling spelling_of(LatencyStyle style) {
  return style == LatencyStyle::light_nas ? slim::Spelling::light_nas : slim::Spelling::evaluator;
}

KernelLatency unknown_kernel(const slim::Operation& op, slim::Spelling spelling) {
  return {op.origin ? op.origin->name : "", slim::key_of(op, spelling)};
}

// Calls `action(simplified graph, inputs)`.
template <class Action>
auto ready_to_time(const Model& model, const Action& action) {
  std::vector<Tensor> inputs;
  for (const TensorInfo& input : model.inputs()) inputs.push_back(model.random_input(input.name));
  return ModelAccess::loaded(model).within_limits([&] {
    if (!model.unsupported().empty()) fail(model.unsupported()[0]);
    return action(simplify(ModelAccess::loaded(model).network.graph), inputs);
  });
}

Latency predict_with(const latency::Table& table, const Model& model) {
  Latency result{table.call_milliseconds};
  double margin = 0;
  for (const auto& [layer, key, part] : steps_of(model, table.target, table.precision)) {
    KernelLatency& kernel = result.kernels.emplace_back(KernelLatency{layer, to_string(key)});
    const auto entry = table.entries.find(kernel.key);
    const bool is_measured = entry != table.entries.end();
    kernel.milliseconds =
        is_measured ? entry->second : latency::time_for(work_of(key, table.target), table.costs);
    if (!kernel.milliseconds) continue;
    kernel.source = is_measured ? Source::measured : Source::estimated;
    result.milliseconds += *kernel.milliseconds;
    margin += *kernel.milliseconds * (is_measured ? table.noise : table.spread);
  }
  result.high = result.milliseconds + margin;
  result.low = result.high > 0 ? result.milliseconds * result.milliseconds / result.high : 0;
  if (table.version != version()) {
    result.notes.push_back(text("the table is from netlift ", table.version, " and this is ",
                                version(), ", whose kernels may take other times"));
  }
  return result;
}

Latency predict_with(const slim::SlimTable& table, const Model& model) {
  Latency result;
  std::map<std::string, int> left_out;
  for (const slim::Operation& op : operations_of(model)) {
    if (op.kind == slim::Operation::Kind::none) {
      if (!op.is_free) ++left_out[op.origin ? op.origin->type : "others"];
      ++result.ops_without_key;
      continue;
    }
    KernelLatency& kernel = result.kernels.emplace_back(unknown_kernel(op, table.spelling()));
    kernel.milliseconds = table.find(op);
    if (kernel.milliseconds) kernel.source = Source::measured;
    result.milliseconds += kernel.milliseconds.value_or(0);
  }
  result.low = result.milliseconds;
  result.high = left_out.empty() ? result.milliseconds : HUGE_VAL;
  std::string list;
  for (const auto& [type, count] : left_out)
    list += text(list.empty() ? "" : ", ", count, " ", type);
  if (!list.empty())
    result.notes.push_back("PaddleSlim has no key for these, so the total is a lower bound: " +
                           list);
  return result;
}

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

  const latency::Table* own() const { return std::get_if<latency::Table>(&table); }

  void add_kernels(const Model& model) {
    if (auto* own = std::get_if<latency::Table>(&table)) {
      ready_to_time(model, [&](const Graph& graph, const auto& inputs) {
        return add_steps(*own, graph, inputs);
      });
      return;
    }
    auto& theirs = std::get<slim::SlimTable>(table);
    for (const slim::Operation& op : operations_of(model)) {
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
  return with_context(path.filename().string(), [&] {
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
      std::visit([](const auto& table) { return table.spelled(); }, content_->table);
  with_context(path.string(),
               [&] { files::replace_file(path, [&](std::ostream& file) { file << content; }); });
}

Latency LatencyTable::predict(const Model& model) const {
  Latency result =
      std::visit([&](const auto& table) { return predict_with(table, model); }, content_->table);
  if (const auto unknown =
          std::ranges::count(result.kernels, Source::unknown, &KernelLatency::source)) {
    result.high = HUGE_VAL;
    result.notes.push_back(text("the time of ", unknown, " of ", result.kernels.size(),
                                " kernels is unknown, so the total is a lower bound; calibrating "
                                "with the model on the table's machine measures them"));
  }
  return result;
}

Latency LatencyTable::predict_architecture(std::string_view content,
                                           const LoadOptions& options) const {
  return predict(Model::from_bytes(std::as_bytes(std::span(content)), options));
}

double LatencyTable::measure(const Model& model, double seconds) const {
  return ready_to_time(model, [&](const Graph& graph, const auto& inputs) {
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
    for (const slim::Operation& op : operations_of(model))
      keys.push_back(unknown_kernel(op, spelling_of(style)));
    return keys;
  }
  const kernels::Target target = kernels::host_target(kernels::ThreadPool(threads).threads());
  for (const auto& [layer, key, part] :
       steps_of(model, target, ModelAccess::loaded(model).precision())) {
    keys.push_back({layer, to_string(key)});
  }
  return keys;
}

}  // namespace netlift
