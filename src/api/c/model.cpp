#include "api/c/boundary.h"

struct netlift_options : netlift::LoadOptions {};

namespace netlift::c {
namespace {

// The results have no data, and point into `infos`.
std::vector<netlift_tensor> describe(const std::vector<TensorInfo>& infos) {
  std::vector<netlift_tensor> tensors;
  for (const auto& [name, dtype, shape] : infos) {
    const std::int32_t rank = shape ? static_cast<std::int32_t>(shape->size()) : -1;
    tensors.push_back(
        {name.c_str(), code_of(dtype), rank, shape ? shape->data() : nullptr, nullptr});
  }
  return tensors;
}

template <class Change>
netlift_error* edit_options(netlift_options* options, const Change& change) {
  return catch_errors([&] { change(*non_null(options, "the options")); });
}

}  // namespace
}  // namespace netlift::c

namespace c = netlift::c;

netlift_model::netlift_model(const netlift::Model& loaded)
    : model(loaded), inputs(c::describe(model.inputs())), outputs(c::describe(model.outputs())) {}

netlift_error* netlift_options_new(netlift_options** options) {
  return c::return_through(options, [] { return new netlift_options(); });
}

netlift_error* netlift_options_set_weights(netlift_options* options, const char* path) {
  return c::edit_options(options,
                         [&](auto& target) { target.weights = c::non_null(path, "the path"); });
}

netlift_error* netlift_options_set_keras_version(netlift_options* options, const char* version) {
  return c::edit_options(
      options, [&](auto& target) { target.keras_version = c::non_null(version, "the version"); });
}

netlift_error* netlift_options_set_keras_backend(netlift_options* options, const char* backend) {
  return c::edit_options(
      options, [&](auto& target) { target.keras_backend = c::non_null(backend, "the backend"); });
}

netlift_error* netlift_options_set_signature(netlift_options* options, const char* key) {
  return c::edit_options(options,
                         [&](auto& target) { target.signature = c::non_null(key, "the key"); });
}

netlift_error* netlift_options_set_precision(netlift_options* options, const char* precision) {
  return c::edit_options(options, [&](auto& target) {
    const std::string_view name = c::non_null(precision, "the precision");
    netlift::require(name == "fp32" || name == "fp16", "the precision is fp32 or fp16, not \"",
                     name, "\"");
    target.precision = name == "fp16" ? netlift::Precision::fp16 : netlift::Precision::fp32;
  });
}

netlift_error* netlift_options_set_limit(netlift_options* options, const char* name,
                                         int64_t value) {
  return c::edit_options(
      options, [&](auto& target) { target.limits.set(c::non_null(name, "the name"), value); });
}

netlift_error* netlift_options_set_shape(netlift_options* options, const char* name,
                                         const int64_t* shape, int32_t rank) {
  return c::edit_options(options, [&](auto& target) {
    const std::span<const std::int64_t> sizes = c::checked_shape(shape, rank);
    target.shapes[name == nullptr ? "" : name].assign(sizes.begin(), sizes.end());
  });
}

netlift_error* netlift_options_add_output(netlift_options* options, const char* name) {
  return c::edit_options(
      options, [&](auto& target) { target.outputs.push_back(c::non_null(name, "the name")); });
}

netlift_error* netlift_options_replace(netlift_options* options, const char* layer,
                                       const char* expression) {
  return c::edit_options(options, [&](auto& target) {
    target.replacements[c::non_null(layer, "the layer")] =
        c::non_null(expression, "the expression");
  });
}

void netlift_options_free(netlift_options* options) { delete options; }

netlift_error* netlift_model_load(const char* path, const netlift_options* options,
                                  netlift_model** model) {
  return c::return_through(model, [&] {
    return new netlift_model(netlift::Model::load(c::non_null(path, "the path"),
                                                  c::or_default<netlift::LoadOptions>(options)));
  });
}

netlift_error* netlift_model_from_files(const netlift_file* files, size_t count, const char* name,
                                        const netlift_options* options, netlift_model** model) {
  return c::return_through(model, [&] {
    netlift::ModelFiles in_memory{.model = name == nullptr ? "" : name};
    for (const netlift_file& file : c::non_null(files, count, "the files")) {
      const netlift::FileContent content{
          c::non_null(static_cast<const std::byte*>(file.data), file.size, "a file's data")};
      const bool is_new =
          in_memory.contents.emplace(c::non_null(file.name, "a file's name"), content).second;
      netlift::require(is_new, "two files are named ", file.name);
    }
    return new netlift_model(
        netlift::Model::from_files(in_memory, c::or_default<netlift::LoadOptions>(options)));
  });
}

netlift_error* netlift_model_with_feedback(const netlift_model* model, const char* const* inputs,
                                           const char* const* outputs, size_t count,
                                           netlift_model** stateful) {
  return c::return_through(stateful, [&] {
    std::map<std::string, std::string> feedback;
    auto output = c::non_null(outputs, count, "the outputs").begin();
    for (const char* input : c::non_null(inputs, count, "the inputs")) {
      const bool is_new = feedback
                              .emplace(c::non_null(input, "an input's name"),
                                       c::non_null(*output++, "an output's name"))
                              .second;
      netlift::require(is_new, "input \"", input, "\" is fed back twice");
    }
    return new netlift_model(c::non_null(model, "the model")->model.with_feedback(feedback));
  });
}

void netlift_model_free(netlift_model* model) { delete model; }

const netlift_tensor* netlift_model_inputs(const netlift_model* model, size_t* count) {
  return c::tensor_list(model, &netlift_model::inputs, count);
}

const netlift_tensor* netlift_model_outputs(const netlift_model* model, size_t* count) {
  return c::tensor_list(model, &netlift_model::outputs, count);
}

netlift_error* netlift_model_json(const netlift_model* model, const char** json) {
  return c::return_through(json, [&] {
    const std::scoped_lock lock(c::non_null(model, "the model")->json_mutex);
    if (model->json.empty()) model->json = model->model.json();
    return model->json.c_str();
  });
}
