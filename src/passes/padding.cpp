#include <algorithm>

#include "ops/activate.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

struct ZeroPadding {
  Wire source;
  Axes before;
  Axes after;
};

// The amounts by which `x` is padded, if it comes from a Pad that adds only zeros and only along
// the spatial axes.
std::optional<ZeroPadding> zero_padding_of(Wire x) {
  const auto pad = match<ops::Pad>(x);
  if (!pad || pad->mode != ops::Pad::Mode::constant) return std::nullopt;
  if (pad.inputs.size() > 2 && pad.inputs[2] && pad.inputs[2].fact().scalar() != 0)
    return std::nullopt;
  const std::optional<Axes> amounts = pad.inputs[1].fact().integers();
  if (!amounts) return std::nullopt;
  ZeroPadding padding{pad.inputs[0]};
  for (std::size_t i = 0; i < amounts->size(); ++i) {
    const std::int64_t amount = (*amounts)[i];
    const bool is_spatial = i >= 2 && i + 2 < amounts->size();
    if (is_spatial ? amount < 0 : amount != 0) return std::nullopt;
    if (is_spatial) (i % 2 == 0 ? padding.before : padding.after).push_back(amount);
  }
  return padding;
}

ops::Window widened(ops::Window window, ZeroPadding padding) {
  for (int axis = 0; axis < std::ssize(padding.before); ++axis) {
    padding.before[axis] += window.pad_before(axis);
    padding.after[axis] += window.pad_after(axis);
  }
  window.before = std::move(padding.before);
  window.after = std::move(padding.after);
  return window;
}

bool is_never_negative(Wire x) {
  const auto node = match<ops::Activate>(x);
  return node && node->activation.kind == Activation::Kind::clip && node->activation.alpha >= 0 &&
         node->activation.beta >= 0;
}

// True if the pooling can do this padding itself. A max pooling ignores its own padding, which
// equals padding with zeros only if the input is never negative and each window holds at least one
// real element.
bool can_absorb(const ops::Pool& pool, const ZeroPadding& padding) {
  for (int axis = 0; axis < std::ssize(pool.size); ++axis) {
    if (pool.window.pad_before(axis) != 0 || pool.window.pad_after(axis) != 0) return false;
    if (pool.window.dilation(axis) != 1) return false;
    if (std::max(padding.before[axis], padding.after[axis]) >= pool.size[axis]) return false;
  }
  return pool.kind == ops::Pool::Kind::average || is_never_negative(padding.source);
}

bool has_given_padding(const ops::Window& window) {
  return window.padding == ops::Padding::given && !window.rounds_up;
}

}  // namespace

Wire fold_padding(const RewriteSite& site) {
  if (const auto conv = match<ops::Conv>(site); conv && has_given_padding(conv->window)) {
    const std::optional<ZeroPadding> padding = zero_padding_of(conv.inputs[0]);
    if (!padding) return {};
    return emit(ops::Conv{widened(conv->window, *padding), conv->groups},
                {padding->source, conv.inputs[1]});
  }
  if (const auto pool = match<ops::Pool>(site); pool && has_given_padding(pool->window)) {
    const std::optional<ZeroPadding> padding = zero_padding_of(pool.inputs[0]);
    if (!padding || padding->before.size() != pool->size.size() || !can_absorb(*pool.op, *padding))
      return {};
    return emit(
        ops::Pool{pool->kind, pool->size, widened(pool->window, *padding), true, pool->skips_nan},
        {padding->source});
  }
  return {};
}

}  // namespace netlift::passes
