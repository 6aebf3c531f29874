#include "cli/job.h"

#include <algorithm>

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "tensor/blame.h"

namespace netlift::cli {
namespace {

bool is_input(const Model& model, const std::string& name) {
  return std::ranges::count(model.inputs(), name, &TensorInfo::name) > 0;
}

bool is_unneeded(const Model& model, const std::string& name) {
  return std::ranges::count(model.unneeded_inputs(), name) > 0;
}

Tensor tensor_of(const Given& given, const Model& model, const PictureRequest& request) {
  if (const auto* tensor = std::get_if<Tensor>(&given.content)) return *tensor;
  const TensorInfo* known = find_tensor(model, given.name);
  const data::Preprocessing preprocessing = preprocessing_of(request);
  const data::Resampling resampling = resampling_of(request);
  const data::PictureInput input = blaming(given.file, [&] {
    return data::fit_picture(std::get<data::Picture>(given.content),
                             known != nullptr ? *known : TensorInfo{given.name}, preprocessing,
                             resampling);
  });
  std::string steps;
  for (const std::string& step : input.steps) steps += text(steps.empty() ? "" : ", ", step);
  const bool was_asked = !request.preset.empty() || !request.mean.empty() || !request.scale.empty();
  print_note(text(given.file, ": ", steps, was_asked ? "" : " (see --preprocess and --scale)"));
  return input.tensor;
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
  for (const Given& one : given) {
    if (one.name.empty() || is_unneeded(job.model, one.name)) continue;
    const Tensor tensor = tensor_of(one, job.model, request.pictures);
    job.inputs.push_back({one.name, tensor});
    if (is_input(job.model, one.name)) continue;
    job.options.shapes.emplace(one.name, shape_at_cut(tensor, find_tensor(job.model, one.name)));
  }
  if (job.options.shapes.size() != shapes_before) job.reload();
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

Job prepare(const Request& request) {
  const LoadOptions options = load_options_of(request);
  const Stopwatch watch;
  const ModelSource source(request.model, request);
  Job job{source, source.load(options), options, watch.milliseconds()};

  std::vector<Given> given = read_given(request.inputs, job.model);
  job.has_pictures = std::ranges::any_of(
      given, [](const Given& one) { return std::holds_alternative<data::Picture>(one.content); });
  const PictureRequest& pictures = request.pictures;
  require(job.has_pictures || (pictures.preset.empty() && pictures.mean.empty() &&
                               pictures.scale.empty() && !pictures.is_bgr),
          "--preprocess, --mean, --scale and --bgr apply to pictures, and no input is one");

  add_named_inputs(job, given, request);
  // Only now is it known which of the file's own inputs are still needed.
  name_the_rest(given, job.model.inputs(), "input", "--input");
  for (const Given& one : given) {
    if (is_unneeded(job.model, one.name)) {
      print_note(text(one.file, ": not used, as the outputs do not need \"", one.name, "\""));
    } else if (std::ranges::count(given, one.name, &Given::name) > 1) {
      fail("--input gives \"", one.name, "\" twice");
    } else if (std::ranges::count(job.inputs, one.name, &NamedTensor::name) == 0) {
      job.inputs.push_back({one.name, tensor_of(one, job.model, pictures)});
    }
  }
  if (!job.model.unsupported().empty()) fix_given_shapes(job);
  print_notes(job.model);
  return job;
}

void print_notes(const Model& model) {
  for (const std::string& note : model.notes()) print_note(text(model.name(), ": note: ", note));
}

}  // namespace netlift::cli
