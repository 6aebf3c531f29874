#include "cli/job.h"

#include <algorithm>
#include <utility>

#include "cli/remembered.h"
#include "cli/terminal.h"
#include "tensor/blame.h"
#include "tensor/fail.h"

namespace netlift::cli {
namespace {

bool is_input(const Model& model, const std::string& name) {
  return std::ranges::count(model.inputs(), name, &TensorInfo::name) > 0;
}

bool is_unneeded(const Model& model, const std::string& name) {
  return std::ranges::count(model.unneeded_inputs(), name) > 0;
}

// Null unless a table or a folder was given.
std::unique_ptr<Examples> examples_of(const Given& given, const std::vector<TensorInfo>& inputs,
                                      const Model& model, const Request& request) {
  if (const auto* table = std::get_if<Given::Table>(&given.content)) {
    return examples_in(*table, inputs, model, request.table);
  }
  if (!std::holds_alternative<Given::Folder>(given.content) || inputs.size() != 1) return nullptr;
  return examples_in(given.file, inputs[0], request.pictures);
}

template <class... Kinds>
bool any_is(const std::vector<Given>& given) {
  return std::ranges::any_of(
      given, [](const Given& one) { return (std::holds_alternative<Kinds>(one.content) || ...); });
}

// One table may feed all the inputs.
bool feeds_whole_model(const std::vector<Given>& given, const Model& model) {
  if (given.size() != 1 || model.inputs().empty()) return false;
  return given[0].name.empty() || (model.inputs().size() == 1 && is_input(model, given[0].name));
}

// The shape with which `tensor` makes an inner tensor an input. It may lack the batch axis.
std::vector<std::int64_t> shape_at_cut(const Tensor& tensor, const TensorInfo* inner) {
  std::vector<std::int64_t> shape = tensor.shape();
  if (inner != nullptr && inner->shape && inner->shape->size() == shape.size() + 1) {
    shape.insert(shape.begin(), 1);
  }
  return shape;
}

// Makes an input of every inner tensor that is given by name.
void add_named_inputs(Job& job, const std::vector<Given>& given, const Request& request) {
  const std::size_t shapes_before = job.options.shapes.size();
  // A name that the model may lack can come from inside a file.
  std::string stranger;
  for (const Given& one : given) {
    if (one.name.empty() || is_unneeded(job.model, one.name)) continue;
    if (find_tensor(job.model, one.name) == nullptr) stranger = one.file;
    const Tensor tensor = tensor_of(one, job.model, request);
    job.inputs.push_back({one.name, tensor});
    if (is_input(job.model, one.name)) continue;
    job.options.shapes.emplace(one.name, shape_at_cut(tensor, find_tensor(job.model, one.name)));
  }
  if (job.options.shapes.size() == shapes_before) return;
  stranger.empty() ? job.reload() : blaming(stranger, [&] { job.reload(); });
}

void add_inputs(Job& job, std::vector<Given> given, const Request& request) {
  add_named_inputs(job, given, request);
  // Only now is it known which of the file's own inputs are still needed.
  name_the_rest(given, job.model.inputs(), "input", "--input");
  for (const Given& one : given) {
    if (is_unneeded(job.model, one.name)) {
      print_note(text(one.file, ": not used, as the outputs do not need \"", one.name, "\""));
    } else if (std::ranges::count(given, one.name, &Given::name) > 1) {
      fail("--input gives \"", one.name, "\" twice");
    } else if (std::ranges::count(job.inputs, one.name, &NamedTensor::name) == 0) {
      job.inputs.push_back({one.name, tensor_of(one, job.model, request)});
    }
  }
}

// A graph can leave open what an operator must know, such as the rank of an input.
void fix_given_shapes(Job& job) {
  const std::size_t shapes_before = job.options.shapes.size();
  for (const auto& [name, tensor] : job.inputs) {
    const TensorInfo* input = find_tensor(job.model, name);
    if (input == nullptr || job.options.shapes.contains("")) continue;
    if (input->shape && std::ranges::count(*input->shape, free_size) == 0) continue;
    job.options.shapes.emplace(name, shape_at_cut(tensor, input));
  }
  if (job.options.shapes.size() != shapes_before) job.reload();
}

}  // namespace

void Job::reload() {
  const Stopwatch watch;
  model = source.load(options);
  load_milliseconds = watch.milliseconds();
}

void Job::make_up_missing_weights(std::uint64_t seed) {
  if (model.has_weights()) return;
  options.random_weights_seed = seed;
  reload();
}

Tensor tensor_of(const Given& given, const Model& model, const Request& request) {
  if (const auto* tensor = std::get_if<Tensor>(&given.content)) return *tensor;
  const TensorInfo* known = find_tensor(model, given.name);
  const TensorInfo wanted = known != nullptr ? *known : TensorInfo{given.name};
  if (const auto* picture = std::get_if<data::Picture>(&given.content)) {
    return picture_tensor(*picture, given.file, wanted, request.pictures);
  }
  return examples_of(given, {wanted}, model, request)->whole().inputs[0].tensor;
}

Job prepare(const Request& request) {
  Job job = prepare_to_stream(request);
  if (job.examples) job.inputs = std::exchange(job.examples, nullptr)->whole().inputs;
  return job;
}

Job prepare_to_stream(Request request) {
  const LoadOptions options = load_options_of(request);
  const Stopwatch watch;
  const ModelSource source(request.model, request);
  Job job{source, source.load(options), options, watch.milliseconds()};

  std::vector<Given> given = read_given(request.inputs, job.model, request);
  job.has_pictures = any_is<data::Picture, Given::Folder>(given);
  require(job.has_pictures || !request.pictures.changes_values(),
          "--preprocess, --mean, --scale and --bgr apply to pictures, and no input is one");
  if (job.has_pictures) request.pictures = with_remembered_steps(request.pictures, job.model);
  require(
      any_is<Given::Table>(given) || (request.table.columns.empty() && request.table.ids.empty()),
      "--columns and --id-column apply to tables, and no input is one");

  if (feeds_whole_model(given, job.model)) {
    job.examples = examples_of(given[0], job.model.inputs(), job.model, request);
  }
  if (!job.examples) {
    add_inputs(job, std::move(given), request);
  } else if (!job.model.unsupported().empty()) {
    job.inputs = std::exchange(job.examples, nullptr)->whole().inputs;
  }
  if (!job.model.unsupported().empty()) fix_given_shapes(job);
  print_notes(job.model);
  return job;
}

void print_notes(const Model& model) {
  for (const std::string& note : model.notes()) print_note(text(model.name(), ": note: ", note));
}

}  // namespace netlift::cli
