#include "cli/job.h"

#include <algorithm>
#include <utility>

#include "base/error_context.h"
#include "base/fail.h"
#include "cli/picture_feeder.h"
#include "cli/remembered.h"
#include "cli/terminal.h"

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
  return examples_in(given.file, inputs[0], model, request.pictures);
}

bool gives_pictures(const Given& given) {
  return std::holds_alternative<io::Picture>(given.content) ||
         std::holds_alternative<Given::Folder>(given.content);
}

bool gives_table(const Given& given) { return std::holds_alternative<Given::Table>(given.content); }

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
  stranger.empty() ? job.reload() : with_context(stranger, [&] { job.reload(); });
}

void add_inputs(Job& job, std::vector<Given>& given, const Request& request) {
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

void require_columns_used(const Job& job, const std::vector<Given>& given,
                          const TableRequest& request) {
  for (const std::string& word : request.columns) {
    const std::string name = split_name(word).name;
    const auto is_fed = [&](const Given& one) {
      return gives_table(one) && (one.name.empty() ? is_input(job.model, name) : one.name == name);
    };
    require(name.empty() || std::ranges::any_of(given, is_fed), "--columns names \"", name,
            "\", which no table feeds");
  }
}

// A graph that could not run without its shapes could not show how it scales pictures either.
void require_known_preparations(const Job& job, const std::vector<Given>& given,
                                const PictureRequest& typed) {
  for (const TensorInfo& input : job.model.inputs()) {
    const auto feeds_it = [&](const Given& one) {
      return gives_pictures(one) && (one.name.empty() || one.name == input.name);
    };
    if (std::ranges::any_of(given, feeds_it)) preparation_for(job.model, input, typed);
  }
}

// Arrays are always fed as they are, which is easily forgotten beside a model that has its own way
// with pictures.
void note_stored_scaling(const Model& model) {
  const io::Preprocessing stored = preprocessing_of(with_remembered_steps({}, model));
  if (stored == io::Preprocessing()) return;
  print_note(text(model.name(), ": note: it expects pixels to be scaled (", description_of(stored),
                  "), which is done for pictures but not for arrays or tables"));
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
  if (const auto* picture = std::get_if<io::Picture>(&given.content)) {
    return PictureFeeder(model, wanted, request.pictures).tensor_of(*picture, given.file);
  }
  return examples_of(given, {wanted}, model, request)->whole().inputs[0].tensor;
}

Job prepare(const Request& request) {
  Job job = prepare_to_stream(request);
  if (job.examples) job.inputs = std::exchange(job.examples, nullptr)->whole().inputs;
  return job;
}

Job prepare_to_stream(const Request& request) {
  const LoadOptions options = load_options_of(request);
  const Stopwatch watch;
  const ModelSource source(request.model, request);
  Job job{source, source.load(options), options, watch.milliseconds()};

  std::vector<Given> given = read_given(request.inputs, job.model, request);
  job.has_pictures = std::ranges::any_of(given, gives_pictures);
  require_options_apply(request, job.has_pictures, std::ranges::any_of(given, gives_table));
  if (!job.has_pictures && !given.empty()) note_stored_scaling(job.model);

  if (feeds_whole_model(given, job.model)) {
    job.examples = examples_of(given[0], job.model.inputs(), job.model, request);
  }
  if (job.examples) {
    job.picture_names = job.examples->picture_names();
  } else {
    add_inputs(job, given, request);
    for (const Given& one : given) {
      if (!std::holds_alternative<io::Picture>(one.content)) continue;
      job.picture_names.push_back(std::filesystem::path(one.file).filename());
    }
  }
  require_columns_used(job, given, request.table);
  if (!job.model.unsupported().empty()) {
    if (job.examples) job.inputs = std::exchange(job.examples, nullptr)->whole().inputs;
    fix_given_shapes(job);
    require_known_preparations(job, given, request.pictures);
  }
  print_notes(job.model);
  return job;
}

void print_notes(const Model& model) {
  for (const std::string& note : model.notes()) print_note(text(model.name(), ": note: ", note));
}

}  // namespace netlift::cli
