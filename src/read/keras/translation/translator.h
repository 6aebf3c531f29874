#pragma once

#include <map>
#include <set>
#include <string>

#include "read/keras/translation/layer_call.h"
#include "read/keras/weights/source.h"

namespace netlift::keras {

/// Translates a model into a graph. `weights` is null if there is only an architecture.
Network translate(Layer& model, const Dialect& dialect, WeightSource* weights,
                  const LoadOptions& options);

/// One pass over a model's nodes. It names the tensors, and puts an Unsupported node in the place
/// of each layer that it cannot translate, so that the rest can still be inspected and run.
class Translator {
 public:
  Translator(const Dialect& dialect, WeightSource* weights, const LoadOptions& options)
      : dialect_(dialect), weights_(weights), options_(options), builder_(options) {}

  /// Translates the whole model, and returns its outputs.
  std::vector<Port> run(Layer& model);
  /// Sets the `raw_weights` of each layer that `run` could not translate.
  void take_untranslated_weights(Layer& layer);
  Network finish(const Layer& model, const std::vector<Port>& outputs) &&;

  // For LayerCall.
  const Dialect& dialect() const { return dialect_; }
  Graph& graph() { return builder_.graph(); }
  KerasTensors run_model(LayerCall& call);
  Constant missing_weight(DType dtype, const Sizes& shape, double low, double high);

 private:
  // What is known about a layer after all its calls so far.
  struct LayerRecord {
    SourceLayer listed;
    bool is_translated = false;
  };

  void note(const std::string& remark);
  LayerRecord& record_of(const Layer& layer);
  KerasTensor add_input(Layer& input);
  KerasTensors run_nodes(Layer& model, const KerasTensors& inputs, Json training);
  KerasTensors run_node(const LayerNode& node, const KerasTensors& operands, Json training);
  KerasTensors call_layer(const LayerNode& node, const KerasTensors& operands, Json training);
  KerasTensors add_unsupported(const LayerNode& node, const KerasTensors& operands,
                               const std::string& reason, ErrorKind kind = ErrorKind::unsupported);
  void name_outputs(const Layer& layer, KerasTensors& outputs);
  void take_raw_weights(Layer& layer);
  void list_layers(const Layer& layer, std::set<const Layer*>& listed);

  // In binding.cpp.
  static void check_model_settings(LayerCall& call);
  LayerCall bind(const LayerNode& node, const KerasTensors& operands);

  // In replacement.cpp.
  /// The tensors that a replacement expression knows as x0, x1, ...
  static KerasTensors without_masks(const LayerNode& node, const KerasTensors& operands);
  KerasTensors with_constants(const LayerNode& node, const KerasTensors& operands);
  std::vector<Wire> raw_weight_wires(Layer& layer, const KerasTensors& inputs);
  KerasTensors call_custom(const LayerNode& node, const KerasTensors& operands,
                           const CustomLayer& code);
  KerasTensors replace(const LayerNode& node, const KerasTensors& operands,
                       const std::string& expression);
  Wire unknown_mask(const Layer& layer, const KerasTensors& inputs, Wire output) const;
  void replace_mask(const LayerNode& node, const KerasTensors& operands,
                    KerasTensors& outputs) const;
  void check_replaced_names();

  const Dialect& dialect_;
  WeightSource* weights_;
  const LoadOptions& options_;
  NetworkBuilder builder_;
  std::map<const Layer*, LayerRecord> records_;
  std::set<std::string> notes_;
};

}  // namespace netlift::keras
