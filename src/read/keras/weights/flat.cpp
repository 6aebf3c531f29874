#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "read/keras/weights.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

static_assert(std::endian::native == std::endian::little);

// Its tf.keras orders weights as standalone Keras does, and has the version number of 1.14's.
bool is_from_tensorflow_1_13(const Slot& slot) {
  return slot.layer->type == "BatchNormalizationV1";
}

// The bytes say nothing about themselves, so every doubt about their order is a refusal.
class JoinedWeights : public WeightSource {
 public:
  JoinedWeights(files::Path path, int generation, bool is_order_settled)
      : path_(std::move(path)), generation_(generation), is_order_settled_(is_order_settled) {}

  // If such a layer does have weights, the total shows it.
  std::vector<SourceWeight> take_stored(const Layer& layer) override {
    if (layer.type != "Lambda" && layer.kind != Layer::Kind::function) unknown_ = &layer;
    return {};
  }

  void fill(Layer& model) override {
    const std::vector<Slot> slots = in_layer_order(model, generation_);
    require_size_of(slots);
    require(generation_ > 1, "weights with no header are not read for Keras 1, whose releases ",
            "lay kernels out in different ways; use the file from save_weights()");
    if (!is_order_settled_ || std::ranges::any_of(slots, is_from_tensorflow_1_13)) {
      require_one_order(model);
    }
    const std::unique_ptr<std::istream> file = path_.open();
    for (const auto& [layer, weight] : slots) {
      Tensor values = Tensor::uninitialized(DType::float32, weight->shape);
      require(bool(file->read(reinterpret_cast<char*>(values.bytes().data()),
                              std::ssize(values.bytes()))),
              "cannot read ", path_.string());
      weight->source = {.values =
                            weight->dtype == DType::float32 ? values : values.cast(weight->dtype)};
    }
  }

 private:
  void require_size_of(const std::vector<Slot>& slots) const {
    std::int64_t count = 0;
    for (const Slot& slot : slots) count = checked_add(count, product(slot.weight->shape));
    const auto size = static_cast<std::int64_t>(path_.size());
    if (size % 4 == 0 && size / 4 == count) return;
    fail("the weights ", path_.string(), ": this is not an HDF5 file or a .keras archive, and its ",
         size, " bytes are not the ", count, " float32 values that the architecture needs",
         unknown_ == nullptr
             ? ""
             : text("; the architecture does not say which weights ", unknown_->origin(), " has"));
  }

  void require_one_order(Layer& model) const {
    for (const auto& [key, layer] : model.children) {
      require(std::ranges::equal(in_layer_order(*layer, generation_),
                                 trainable_first(*layer, generation_), {}, &Slot::weight,
                                 &Slot::weight),
              layer->origin(),
              " holds frozen weights or batch statistics, which releases of Keras and "
              "tf.keras list in different orders, and weights with no header do not say which "
              "wrote them; load them in that Keras, and use the file from save_weights()");
    }
  }

  files::Path path_;
  int generation_;
  bool is_order_settled_;
  const Layer* unknown_ = nullptr;
};

}  // namespace

std::unique_ptr<WeightSource> joined_weights(const files::Path& path, const Dialect& dialect) {
  // Keras on its own lists a nested model's trainable weights first, and tf.keras does not. MADlib
  // has trained with both, and keeps the architecture as it was given.
  return std::make_unique<JoinedWeights>(path, dialect.generation, dialect.is_surely_tf_keras());
}

}  // namespace netlift::keras
