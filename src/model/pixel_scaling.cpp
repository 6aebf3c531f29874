#include "model/pixel_scaling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "model/loaded_model.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/crop_and_resize.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/require.h"
#include "ops/resize.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

// Each format spells rescaling in its own way, but all become arithmetic with constants. So the
// arithmetic is followed from the input, and judged by its numbers, never by a layer's type: a
// batch normalisation that was trained on 0..1 has the same form as one that was trained on 0..255.

namespace netlift {
namespace {

// Larger constants are not examined. This leaves room for a whole image of means, as Caffe uses.
constexpr std::int64_t max_pixel_constants = 1 << 20;

// The affine function gain * pixel + offset.
struct PixelMap {
  double gain = 1;
  double offset = 0;

  // The same function written as (pixel - mean) / deviation.
  double mean() const { return -offset / gain; }
  double deviation() const { return 1 / std::abs(gain); }

  // True if this is one of the usual ways to normalise pixels of 0 to 255.
  bool suits_raw_pixels() const {
    const bool divides_by_white = offset == 0 && std::abs(gain * 255.5 - 1) < 0.01;
    const bool centres = std::abs(gain - 1) < 0.01 && mean() > 64 && mean() < 192;
    // A mean near 0 suggests that the caller has centred the values already.
    const bool standardises = deviation() > 8 && deviation() < 300 &&
                              mean() > std::max(8.0, deviation() / 3) && mean() < 256;
    return divides_by_white || centres || standardises;
  }
};

// What is known about a tensor that derives from the pixels and has not been normalised yet.
struct UnscaledPixels {
  // The function of the pixels that the tensor holds: one for all channels, or one for each. Empty
  // after arithmetic that is not affine.
  std::vector<PixelMap> maps;
  // True after a gather or a slice, which may have swapped the channels.
  bool may_be_reordered = false;
  // True for a reduction of the picture, such as its mean, deviation or maximum.
  bool is_statistic = false;
};

template <class... Kinds>
bool is_op_among(const Op& op) {
  return ((op.as<Kinds>() != nullptr) || ...);
}

bool keeps_pixel_scale(const Op& op) {
  const auto* activate = op.as<ops::Activate>();
  const bool clips_to_pixels = activate != nullptr &&
                               activate->activation.kind == Activation::Kind::clip &&
                               activate->activation.beta >= 255;
  return op.traits().moved_inputs != 0 || op.traits().reshapes || clips_to_pixels ||
         is_op_among<ops::Cast, ops::CropAndResize, ops::Pad, ops::Pool, ops::Require, ops::Resize>(
             op);
}

// True for a conversion to grey: a product of the three colours with weights that add up to 1.
bool turns_grey(const Graph& graph, const Node& node) {
  if (!is_op_among<ops::MatMul>(node.op)) return false;
  const Constant& weights = graph.fact(node.inputs[1]).constant;
  if (!weights || !weights.has_values() || !is_float(weights.dtype()) ||
      weights.shape() != std::vector<std::int64_t>{3, 1}) {
    return false;
  }
  const Tensor tensor = weights.tensor();
  const ElementReader<double> shares(tensor);
  return std::abs(shares[0] + shares[1] + shares[2] - 1) < 0.01;
}

std::optional<PixelMap> map_after(PixelMap x, BinaryFunction function, double operand,
                                  bool is_pixel_first) {
  using enum BinaryFunction;
  if (function == add) return PixelMap{x.gain, x.offset + operand};
  if (function == multiply) return PixelMap{x.gain * operand, x.offset * operand};
  if (function == subtract) {
    return is_pixel_first ? PixelMap{x.gain, x.offset - operand}
                          : PixelMap{-x.gain, operand - x.offset};
  }
  if (function == divide && is_pixel_first) return PixelMap{x.gain / operand, x.offset / operand};
  const bool clips =
      (function == minimum && operand >= 255) || (function == maximum && operand <= 0);
  return clips ? std::optional(x) : std::nullopt;
}

std::vector<PixelMap> maps_after(const std::vector<PixelMap>& maps, BinaryFunction function,
                                 const Constant& operand, bool is_pixel_first) {
  if (maps.empty() || !operand || !operand.has_values() || operand.dtype() == DType::complex64) {
    return {};
  }
  const std::int64_t count = product(operand.shape());
  if (count == 0 || count > max_pixel_constants) return {};
  const Tensor tensor = operand.tensor();
  const ElementReader<double> numbers(tensor);
  std::vector<PixelMap> result;
  for (std::int64_t index = 0; index < std::max(count, std::ssize(maps)); ++index) {
    const std::optional<PixelMap> map =
        map_after(maps[index % maps.size()], function, numbers[index % count], is_pixel_first);
    if (!map) return {};
    result.push_back(*map);
  }
  return result;
}

// ImageNet's means rise from blue to red, and Caffe's models list them in that order.
bool has_means_of_bgr(const UnscaledPixels& pixels) {
  constexpr std::array<double, 3> means{104, 117, 123};
  return !pixels.may_be_reordered &&
         std::ranges::equal(pixels.maps, means, [](const PixelMap& map, double mean) {
           return std::abs(map.mean() - mean) < 6;
         });
}

class PixelTracer {
 public:
  // `gain` is what the caller has multiplied the pixels by.
  PixelTracer(const Graph& graph, Value start, double gain)
      : graph_(graph), unscaled_{{start, {{{gain, 0}}}}} {}

  // Returns `inside` only if the pixels are normalised on every path before they are used.
  PixelScaling trace() {
    const std::vector<int> uses = count_uses(graph_);
    for (const Node& node : graph_.nodes()) {
      const auto source =
          std::ranges::find_if(node.inputs, [&](Value input) { return unscaled_.contains(input); });
      if (source == node.inputs.end() || !is_live(node, uses)) continue;
      if (!follow(node, *source)) return PixelScaling::not_shown;
    }
    const bool reaches_output = std::ranges::any_of(
        graph_.outputs(), [&](const Port& output) { return unscaled_.contains(output.value); });
    return reaches_output ? PixelScaling::not_shown : verdict_;
  }

 private:
  // Records what the node does to the pixels in `source`. Returns false if it uses them unscaled.
  bool follow(const Node& node, Value source) {
    if (is_op_among<ops::ShapeOf>(node.op)) return true;
    if (standardises_by_itself(node)) return end_path(PixelScaling::inside);
    UnscaledPixels pixels = unscaled_.at(source);
    if (const auto* binary = node.op.as<ops::Binary>()) {
      const bool is_first = source == node.inputs[0];
      const Value other = node.inputs[is_first ? 1 : 0];
      pixels.maps =
          maps_after(pixels.maps, binary->function, graph_.fact(other).constant, is_first);
      if (!pixels.maps.empty() && std::ranges::all_of(pixels.maps, &PixelMap::suits_raw_pixels)) {
        return end_path(has_means_of_bgr(pixels) ? PixelScaling::inside_for_bgr
                                                 : PixelScaling::inside);
      }
      if (unscaled_.contains(other)) pixels.is_statistic &= unscaled_.at(other).is_statistic;
    } else if (const auto* reduce = node.op.as<ops::Reduce>()) {
      pixels.is_statistic = true;
      // A mean, such as that of the colours, is a pixel value too.
      if (reduce->kind != ops::Reduce::Kind::mean) pixels.maps.clear();
    } else if (keeps_pixel_scale(node.op) || turns_grey(graph_, node)) {
      pixels.may_be_reordered |= is_op_among<ops::Gather, ops::Slice>(node.op);
    } else if (node.op.traits().elementwise) {
      pixels.maps.clear();
    } else {
      return false;
    }
    for (const Value output : node.outputs) unscaled_[output] = pixels;
    return true;
  }

  bool end_path(PixelScaling found) {
    if (verdict_ != PixelScaling::inside_for_bgr) verdict_ = found;
    return true;
  }

  // Dividing a picture by its own deviation or maximum gives the same result at any scale.
  bool standardises_by_itself(const Node& node) const {
    if (is_op_among<ops::Normalize>(node.op)) return true;
    const auto* binary = node.op.as<ops::Binary>();
    return binary != nullptr && binary->function == BinaryFunction::divide &&
           unscaled_.contains(node.inputs[0]) && unscaled_.contains(node.inputs[1]) &&
           unscaled_.at(node.inputs[1]).is_statistic;
  }

  const Graph& graph_;
  std::map<Value, UnscaledPixels> unscaled_;
  PixelScaling verdict_ = PixelScaling::not_shown;
};

Value value_named(const Network& network, const std::string& name) {
  std::vector<Port> ports = network.graph.inputs();
  for (const SourceLayer& layer : network.layers) {
    ports.insert(ports.end(), layer.outputs.begin(), layer.outputs.end());
  }
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found != ports.end() ? found->value : Value();
}

}  // namespace

PixelScaling pixel_scaling_of(const Model& model, const std::string& tensor) {
  const LoadedModel& loaded = ModelAccess::loaded(model);
  const Value start = value_named(loaded.network, tensor);
  if (!start) return PixelScaling::not_shown;
  return loaded.within_limits([&] {
    const PixelScaling found = PixelTracer(loaded.network.graph, start, 1).trace();
    if (found != PixelScaling::not_shown) return found;
    const PixelScaling from_unit = PixelTracer(loaded.network.graph, start, 1 / 255.0).trace();
    return from_unit == PixelScaling::inside ? PixelScaling::after_unit : PixelScaling::not_shown;
  });
}

}  // namespace netlift
