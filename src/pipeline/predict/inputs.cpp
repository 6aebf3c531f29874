#include "pipeline/predict/inputs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error_context.h"
#include "base/option.h"
#include "io/pictures/input.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/preprocessing.h"

namespace netlift::pipeline {
namespace {

// True for an input of the file that the chosen outputs do not depend on.
bool is_unneeded(const Model& model, const std::string& name) {
  return std::ranges::count(model.unneeded_inputs(), name) > 0;
}

bool is_table(const OpenSource& source) { return source.holds<OpenSource::Table>(); }

// Null unless the source is a table, or a set of pictures for a single input.
std::unique_ptr<BatchReader> batches_of(const OpenSource& source,
                                        const std::vector<TensorInfo>& inputs, const Model& model,
                                        const PredictOptions& options) {
  if (const auto* table = std::get_if<OpenSource::Table>(&source.content)) {
    return read_batches(*table, inputs, model, options);
  }
  const auto* pictures = std::get_if<PictureSet>(&source.content);
  if (pictures == nullptr || inputs.size() != 1) return nullptr;
  return read_batches(*pictures, inputs[0], model, options);
}

// True if there is one source, still unread, for all of the model's inputs.
bool feeds_whole_model(const std::vector<OpenSource>& sources, const Model& model) {
  if (sources.size() != 1 || sources[0].tensor || model.inputs().empty()) return false;
  const std::string& input = sources[0].input;
  return input.empty() || (model.inputs().size() == 1 && is_input(model, input));
}

std::vector<NamedTensor> tensors_of(std::vector<OpenSource>& sources, const Model& model,
                                    const PredictOptions& options) {
  name_by_position(sources, model.inputs(), "input", option("source", "NAME", "FILE"));
  const std::set<std::string> unneeded(model.unneeded_inputs().begin(),
                                       model.unneeded_inputs().end());
  std::set<std::string> seen;
  std::vector<NamedTensor> tensors;
  for (OpenSource& source : sources) {
    if (unneeded.contains(source.input)) {
      send_note(options,
                text(source.name, ": not used, as the outputs do not need \"", source.input, "\""));
    } else if (!seen.insert(source.input).second) {
      fail("data for \"", source.input, "\" was given twice");
    } else {
      tensors.push_back({source.input, tensor_of(source, model, options)});
    }
  }
  return tensors;
}

std::vector<std::string> picture_names_in(const std::vector<OpenSource>& sources, bool is_batched) {
  const auto file_name = [](const std::filesystem::path& path) { return path.filename().string(); };
  std::vector<std::string> names;
  for (const OpenSource& source : sources) {
    if (source.holds<io::Picture>()) names.push_back(file_name(source.name));
    const auto* pictures = std::get_if<PictureSet>(&source.content);
    if (pictures == nullptr || !is_batched) continue;
    for (const PictureFile& picture : pictures->files) {
      names.push_back(pictures->is_folder ? picture.id : file_name(picture.id));
    }
  }
  return names;
}

void require_columns_used(const std::vector<OpenSource>& sources, const Model& model,
                          const PredictOptions& options) {
  for (const ColumnSelection& selection : options.columns) {
    const std::string& name = selection.input;
    const auto feeds_it = [&](const OpenSource& source) {
      return is_table(source) &&
             (source.input.empty() ? is_input(model, name) : source.input == name);
    };
    if (name.empty() || std::ranges::any_of(sources, feeds_it)) continue;
    fail(option("columns"), " names \"", name, "\", which no table feeds");
  }
}

// Arrays and tables are fed as they are. That is easy to forget with a model whose pictures are
// normalised automatically.
void note_stored_normalization(const Model& model, const PredictOptions& options) {
  const io::Normalization stored = stored_normalization(model).value_or(io::Normalization());
  if (stored == io::Normalization()) return;
  send_note(options,
            text(model.name(), ": note: it expects pixels to be scaled (", description_of(stored),
                 "), which is done for pictures but not for arrays or tables"));
}

using LoadModel = std::function<Model(const LoadOptions&)>;
using ShapesByName = decltype(LoadOptions::data_shapes);

// The shapes of the data, as far as they are known without the model.
ShapesByName known_shapes(const std::vector<OpenSource>& sources) {
  ShapesByName shapes;
  for (const OpenSource& source : sources) {
    if (const auto* tensor = std::get_if<Tensor>(&source.content)) {
      shapes[source.input] = tensor->shape();
    } else if (const auto* arrays = std::get_if<OpenSource::Archive>(&source.content)) {
      for (const auto& [name, array] : *arrays) shapes[name] = array.shape();
      if (arrays->size() == 1) shapes[""] = arrays->front().tensor.shape();
    } else if (!source.input.empty()) {
      // Pictures and tables take the shape of the tensor that they feed, which may be an inner one.
      shapes[source.input] = {free_size};
    } else if (source.holds<io::Picture>()) {
      // An input of unknown rank takes a picture at its own size.
      shapes[""] = io::picture_layout(std::get<io::Picture>(source.content), {}).shape;
    }
  }
  // With several sources, only the model can tell which input one with no name is for.
  if (sources.size() > 1) shapes.erase("");
  return shapes;
}

Model load_with_data_shapes(const LoadModel& load, LoadOptions& options) {
  try {
    return load(options);
  } catch (const Error& error) {
    const bool may_be_the_data = error.kind() != ErrorKind::io && error.kind() != ErrorKind::limit;
    if (options.data_shapes.empty() || !may_be_the_data) throw;
  }
  // Data of the wrong shape would be reported as a bad model. Without the shapes, either the load
  // fails again and the model is at fault, or the run refuses the data.
  options.data_shapes.clear();
  return load(options);
}

// The shape to declare for a tensor that is fed `data`, which may lack the batch axis.
std::vector<std::int64_t> shape_to_declare(const Tensor& data, const TensorInfo* fed) {
  const bool lacks_batch =
      fed != nullptr && fed->shape && std::ssize(*fed->shape) == data.rank() + 1;
  return lacks_batch ? with_batch_axis(data.shape()) : data.shape();
}

// Makes an input of each tensor that a source names and that is not one yet.
void add_named_inputs(ModelWithInputs& loaded, const LoadModel& load,
                      std::vector<OpenSource>& sources, const PredictOptions& options) {
  const Model& model = loaded.model;
  bool has_new_input = false;
  // An unknown name may have come from inside an archive, so the error names that file.
  std::string file_of_unknown_name;
  for (OpenSource& source : sources) {
    const std::string& name = source.input;
    if (name.empty() || is_input(model, name) || is_unneeded(model, name)) continue;
    const TensorInfo* inner = find_tensor(model, name);
    if (inner == nullptr) file_of_unknown_name = source.name;
    loaded.load_options.shapes.emplace(name,
                                       shape_to_declare(tensor_of(source, model, options), inner));
    has_new_input = true;
  }
  if (!has_new_input) return;
  const auto reload = [&] { loaded.model = load(loaded.load_options); };
  file_of_unknown_name.empty() ? reload() : with_context(file_of_unknown_name, reload);
}

// A file can leave a size free that one of its layers must know. The data then settles it.
void fix_free_sizes(ModelWithInputs& loaded, const LoadModel& load) {
  loaded.inputs.read_all();
  ShapesByName& shapes = loaded.load_options.shapes;
  const std::size_t shapes_before = shapes.size();
  for (const auto& [name, tensor] : loaded.inputs.tensors) {
    const TensorInfo* input = find_tensor(loaded.model, name);
    if (input == nullptr || shapes.contains("")) continue;
    if (input->shape && std::ranges::count(*input->shape, free_size) == 0) continue;
    shapes.emplace(name, shape_to_declare(tensor, input));
  }
  if (shapes.size() != shapes_before) loaded.model = load(loaded.load_options);
}

// While a model cannot run, its graph may not show how it scales pictures, so `preprocessing_for`
// lets them through. Once the model can run, that check has to be made after all.
void require_known_preprocessing(const Model& model, const std::vector<OpenSource>& sources,
                                 const PredictOptions& options) {
  for (const TensorInfo& input : model.inputs()) {
    const auto feeds_it = [&](const OpenSource& source) {
      return source.has_pictures() && (source.input.empty() || source.input == input.name);
    };
    if (std::ranges::any_of(sources, feeds_it)) preprocessing_for(model, input, options);
  }
}

}  // namespace

void ModelInputs::read_all() {
  if (batches) tensors = std::exchange(batches, nullptr)->read_all();
}

const Tensor& tensor_of(OpenSource& source, const Model& model, const PredictOptions& options) {
  if (const auto* tensor = std::get_if<Tensor>(&source.content)) return *tensor;
  if (source.tensor) return source.tensor;
  const TensorInfo* known = find_tensor(model, source.input);
  const TensorInfo wanted = known != nullptr ? *known : TensorInfo{source.input};
  const auto* picture = std::get_if<io::Picture>(&source.content);
  source.tensor = picture != nullptr
                      ? PictureFeeder(model, wanted, options).tensor_of(*picture, source.name)
                      : batches_of(source, {wanted}, model, options)->read_all()[0].tensor;
  return source.tensor;
}

ModelInputs match_inputs(std::vector<OpenSource>& sources, const Model& model,
                         const PredictOptions& options) {
  ModelInputs inputs{.has_pictures = std::ranges::any_of(sources, &OpenSource::has_pictures)};
  require_options_apply(options, inputs.has_pictures, std::ranges::any_of(sources, is_table));
  if (!inputs.has_pictures && !sources.empty()) note_stored_normalization(model, options);

  if (feeds_whole_model(sources, model)) {
    inputs.batches = batches_of(sources[0], model.inputs(), model, options);
  }
  if (!inputs.batches) inputs.tensors = tensors_of(sources, model, options);
  inputs.picture_names = picture_names_in(sources, inputs.batches != nullptr);
  require_columns_used(sources, model, options);
  return inputs;
}

ModelWithInputs load_for_data(const LoadModel& load, LoadOptions load_options,
                              std::span<const Source> sources, const PredictOptions& options) {
  std::vector<OpenSource> open = open_sources(sources, options, load_options.limits);
  load_options.data_shapes = known_shapes(open);
  const Model model = load_with_data_shapes(load, load_options);
  ModelWithInputs loaded{model, std::move(load_options)};
  split_sources(open, loaded.model);
  add_named_inputs(loaded, load, open, options);
  loaded.inputs = match_inputs(open, loaded.model, options);
  if (!loaded.model.unsupported().empty()) {
    fix_free_sizes(loaded, load);
    require_known_preprocessing(loaded.model, open, options);
  }
  return loaded;
}

}  // namespace netlift::pipeline
