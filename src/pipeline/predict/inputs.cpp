#include "pipeline/predict/inputs.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/option.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/notes.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/picture_feeder.h"

namespace netlift::pipeline {
namespace {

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
  name_by_position(sources, model.inputs(), "input");
  std::vector<NamedTensor> tensors;
  for (OpenSource& source : sources) {
    if (is_unneeded(model, source.input)) {
      send_note(options,
                text(source.name, ": not used, as the outputs do not need \"", source.input, "\""));
    } else if (std::ranges::count(sources, source.input, &OpenSource::input) > 1) {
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

}  // namespace

void ModelInputs::read_all() {
  if (batches) tensors = std::exchange(batches, nullptr)->read_all();
}

bool is_unneeded(const Model& model, const std::string& name) {
  return std::ranges::count(model.unneeded_inputs(), name) > 0;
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

}  // namespace netlift::pipeline
