#include <algorithm>

#include "base/fail.h"
#include "read/keras/weights/source.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// TensorFlow 1.13 orders weights as standalone Keras does, but writes the same version number as
// 1.14. Only this class name gives it away.
bool is_from_tensorflow_1_13(const WeightSlot& slot) {
  return slot.layer->type == "BatchNormalizationV1";
}

// The file has no names or shapes, so weights in the wrong order would load without error and give
// wrong answers. Any model whose order is in doubt is therefore refused.
class FlatSource : public WeightSource {
 public:
  FlatSource(files::Path path, int major_version, bool is_order_known)
      : path_(std::move(path)), major_version_(major_version), is_order_known_(is_order_known) {}

  // Assumes that the layer has no weights. If it does have some, the file's size will not match.
  std::vector<SourceWeight> take_raw_weights(const Layer& layer) override {
    if (layer.type != "Lambda" && layer.kind != Layer::Kind::function) unknown_ = &layer;
    return {};
  }

  void fill(Layer& model) override {
    const std::vector<WeightSlot> slots = in_layer_order(model, major_version_);
    require_size_of(slots);
    require(major_version_ > 1, ErrorKind::unsupported,
            "weights with no header are not read for Keras 1, whose releases ",
            "lay kernels out in different ways; use the file from save_weights()");
    if (!is_order_known_ || std::ranges::any_of(slots, is_from_tensorflow_1_13)) {
      require_one_order(model);
    }
    const files::FileRange file = path_.content();
    std::uint64_t offset = 0;
    for (const auto& [layer, weight] : slots) {
      const std::uint64_t size = product(weight->shape) * sizeof(float);
      const Constant values =
          Constant::from_file(DType::float32, weight->shape, file.subrange(offset, size));
      offset += size;
      weight->source = {
          .values = weight->dtype == DType::float32 ? values : values.tensor().cast(weight->dtype)};
    }
  }

 private:
  void require_size_of(const std::vector<WeightSlot>& slots) const {
    std::int64_t count = 0;
    for (const WeightSlot& slot : slots) count = checked_add(count, product(slot.weight->shape));
    const auto size = static_cast<std::int64_t>(path_.size());
    if (size % 4 == 0 && size / 4 == count) return;
    fail("the weights ", path_.string(), ": this is not an HDF5 file or a .keras archive, and its ",
         size, " bytes are not the ", count, " float32 values that the architecture needs",
         unknown_ == nullptr
             ? ""
             : text("; the architecture does not say which weights ", unknown_->origin(), " has"));
  }

  // Fails unless standalone Keras and tf.keras would list the model's weights in the same order.
  void require_one_order(Layer& model) const {
    for (const auto& [key, layer] : model.children) {
      require(std::ranges::equal(in_layer_order(*layer, major_version_),
                                 trainable_first(*layer, major_version_), {}, &WeightSlot::weight,
                                 &WeightSlot::weight),
              ErrorKind::unsupported, layer->origin(),
              " holds frozen weights or batch statistics, which releases of Keras and "
              "tf.keras list in different orders, and weights with no header do not say which "
              "wrote them; load them in that Keras, and use the file from save_weights()");
    }
  }

  files::Path path_;
  int major_version_;
  bool is_order_known_;
  const Layer* unknown_ = nullptr;
};

}  // namespace

std::unique_ptr<WeightSource> flat_source(const files::Path& path, const Dialect& dialect) {
  // Standalone Keras lists a nested model's trainable weights first, and tf.keras does not. MADlib
  // has trained with both, and stores the architecture as the user gave it.
  return std::make_unique<FlatSource>(path, dialect.major_version, dialect.is_surely_tf_keras());
}

}  // namespace netlift::keras
