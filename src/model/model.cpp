#include "netlift/model.h"

#include "model/feedback.h"
#include "model/loaded_model.h"
#include "model/random_input.h"
#include "model/simplified.h"
#include "read/detect/formats.h"

namespace netlift {
namespace {

// What errors call a model from memory that has no name.
constexpr const char* unnamed = "model";

// The name of a file or a folder. A folder's path may end in a slash.
std::string last_name(const std::filesystem::path& path) {
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

}  // namespace

const std::string& Weight::name() const { return source_->name; }
DType Weight::dtype() const { return source_->values.dtype(); }
const std::vector<std::int64_t>& Weight::shape() const { return source_->values.shape(); }
bool Weight::has_values() const { return source_->values.has_values(); }
Tensor Weight::values() const { return source_->values.tensor().clone(); }

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  require(!path.empty(), "the model's path is empty");
  const std::string name = last_name(path);
  return with_context(ErrorKind::bad_model, name, [&] {
    DiskSource source;
    const files::Path model = completed({path, source.files});
    LoadOptions exact = options;
    exact.weights = completed(model.at(options.weights)).name();
    auto loaded =
        std::make_shared<LoadedModel>(name, read_network(model, exact), options.precision);
    source.model = std::filesystem::absolute(model.name());
    if (!exact.weights.empty()) source.weights = std::filesystem::absolute(exact.weights);
    loaded->source = std::move(source);
    return Model(std::move(loaded));
  });
}

Model Model::from_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  return from_files({.contents = {{unnamed, {bytes}}}}, options);
}

Model Model::from_files(const ModelFiles& files, const LoadOptions& options) {
  const files::MemoryFiles memory = memory_of(files);
  const files::Path top(".", memory);
  const files::Path weights =
      completed(top.at(options.weights.empty() ? files.weights : options.weights.string()));
  const ErrorScope scope(ErrorKind::bad_model);
  const ModelPaths paths = files.model.empty()
                               ? only_model_in(top, weights)
                               : ModelPaths{completed(top.at(files.model)), weights};
  const files::Path& model = paths.model;
  LoadOptions exact = options;
  exact.weights = paths.weights.name();
  const std::string name = model.name() == top.name() ? unnamed : last_name(model.name());
  return with_context(name, [&] {
    return ModelAccess::model_of(name, read_network(model, exact), options.precision);
  });
}

std::vector<std::filesystem::path> Model::paths() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& [path, content] : loaded_->source.files.contents()) paths.push_back(path);
  return paths;
}

ModelFiles Model::read_files() const {
  return with_context(loaded_->name, [&] {
    require(!loaded_->source.files.contents().empty(), "the model was not read from files on disk");
    return read_contents(loaded_->source);
  });
}

const std::string& Model::name() const { return loaded_->name; }
const std::string& Model::format() const { return loaded_->network.format; }
const std::string& Model::saved_with() const { return loaded_->network.saved_with; }
const std::vector<TensorInfo>& Model::inputs() const { return loaded_->inputs; }
const std::vector<TensorInfo>& Model::outputs() const { return loaded_->outputs; }
const std::vector<std::string>& Model::unneeded_inputs() const {
  return loaded_->network.unneeded_inputs;
}
const std::vector<Layer>& Model::layers() const { return loaded_->layers; }
const std::vector<TensorInfo>& Model::tensors() const { return loaded_->tensors; }
std::int64_t Model::parameters() const { return loaded_->parameters; }
std::optional<std::int64_t> Model::macs() const { return loaded_->macs; }
const std::vector<std::string>& Model::unsupported() const { return loaded_->unsupported; }
bool Model::has_weights() const { return loaded_->has_weights; }
bool Model::is_stateful() const { return loaded_->is_stateful; }
const std::vector<std::string>& Model::notes() const { return loaded_->network.notes; }

const std::map<std::string, std::string>& Model::metadata() const {
  return loaded_->network.metadata;
}

Model Model::simplified() const {
  return loaded_->within_limits([&] {
    auto result = std::make_shared<LoadedModel>(
        loaded_->name, netlift::simplified(loaded_->network), loaded_->precision());
    result->layers_in_file = loaded_->layers_in_file;
    return Model(std::move(result));
  });
}

Model Model::with_feedback(const std::map<std::string, std::string>& outputs_by_input) const {
  if (outputs_by_input.empty()) return *this;
  return loaded_->within_limits([&] {
    return ModelAccess::model_of(loaded_->name,
                                 netlift::with_feedback(loaded_->network, outputs_by_input),
                                 loaded_->precision());
  });
}

Tensor Model::random_input(std::string_view name, std::uint64_t seed, std::int64_t batch) const {
  return loaded_->within_limits([&] {
    return RandomInputs(loaded_->network.graph).make(loaded_->input_index[name], seed, batch);
  });
}

}  // namespace netlift
