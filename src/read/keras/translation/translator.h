#pragma once

#include <map>
#include <set>
#include <string>

#include "read/keras/call.h"
#include "read/keras/weights.h"

namespace netlift::keras {

/// Turns a model into a graph. `weights` is null for an architecture alone.
Network translate(Layer& model, const Dialect& dialect, WeightSource* weights,
                  const LoadOptions& options);

/// One pass over a model's steps. It names tensors, and stands in for what cannot be translated.
class Translator {
 public:
  Translator(const Dialect& dialect, WeightSource* weights, const LoadOptions& options)
      : dialect_(dialect), weights_(weights), options_(options), builder_(options) {}

  /// Translates the whole model, and returns its outputs.
  std::vector<Port> run(Layer& model);
  /// Gives each layer that `run` could not translate whatever the file has for it.
  void store_untranslated(Layer& layer);
  Network finish(const Layer& model, const std::vector<Port>& outputs) &&;

  // For Call.
  const Dialect& dialect() const { return dialect_; }
  Graph& graph() { return builder_.graph(); }
  Flows run_model(Call& call);
  Constant missing_weight(DType dtype, const Sizes& shape, double low, double high);

 private:
  // What a layer's calls add up to.
  struct Record {
    SourceLayer listed;
    bool is_translated = false;
  };

  void note(const std::string& remark);
  Record& record_of(const Layer& layer);
  Flow add_input(Layer& input);
  Flows run_steps(Layer& model, const Flows& inputs, Json training);
  Flows run_step(const Step& step, const Flows& operands, Json training);
  Flows call_layer(const Step& step, const Flows& operands, Json training);
  Flows placeholder(const Step& step, const Flows& operands, const std::string& cause);
  void name_outputs(const Layer& layer, Flows& outputs);
  void store(Layer& layer);
  void list(const Layer& layer, std::set<const Layer*>& listed);

  // In binding.cpp.
  static void check_model_settings(Call& call);
  Call bind(const Step& step, const Flows& operands);

  // In replacement.cpp.
  /// What an expression calls x0, x1, ...
  static Flows without_masks(const Step& step, const Flows& operands);
  Flows with_constants(const Step& step, const Flows& operands);
  std::vector<Wire> stored_weights(Layer& layer, const Flows& inputs);
  Flows call_custom(const Step& step, const Flows& operands, const CustomLayer& code);
  Flows replace(const Step& step, const Flows& operands, const std::string& expression);
  Wire doubtful_mask(const Layer& layer, const Flows& inputs, Wire output) const;
  void replace_mask(const Step& step, const Flows& operands, Flows& outputs) const;
  void check_replaced_names();

  const Dialect& dialect_;
  WeightSource* weights_;
  const LoadOptions& options_;
  NetworkBuilder builder_;
  std::map<const Layer*, Record> records_;
  std::set<std::string> notes_;
};

}  // namespace netlift::keras
