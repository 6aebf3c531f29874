#include "pipeline/predict/loading.h"

#include <algorithm>
#include <utility>

#include "base/error_context.h"
#include "io/pictures/input.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/preprocessing.h"

namespace netlift::pipeline {
namespace {

using LoadModel = std::function<Model(const LoadOptions&)>;
using ShapesByName = decltype(LoadOptions::data_shapes);

// The shapes that the data has whatever the model is.
ShapesByName known_shapes(const std::vector<OpenSource>& sources) {
  ShapesByName shapes;
  for (const OpenSource& source : sources) {
    if (const auto* tensor = std::get_if<Tensor>(&source.content)) {
      shapes[source.input] = tensor->shape();
    } else if (const auto* arrays = std::get_if<OpenSource::Archive>(&source.content)) {
      for (const auto& [name, array] : *arrays) shapes[name] = array.shape();
      if (arrays->size() == 1) shapes[""] = arrays->front().tensor.shape();
    } else if (source.holds<io::Picture>() && source.input.empty()) {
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
