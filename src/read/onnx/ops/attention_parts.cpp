#include "read/onnx/ops/attention_parts.h"

#include <cmath>

#include "compose/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {

Wire split_heads(Wire x, std::int64_t heads) {
  require(x.rank() == 3, "expected three axes but found ", x.shape());
  const std::int64_t width = known_size(x.shape()[2]);
  require(heads > 0 && width % heads == 0, "a width of ", width, " cannot form ", heads, " heads");
  return transpose(reshape(x, {sizes_of(x, 0, 2), heads, width / heads}), {0, 2, 1, 3});
}

Wire join_heads(Wire x) { return merge_axes(transpose(x, {0, 2, 1, 3}), 2, 4); }

Wire repeat_heads(Wire x, Wire query) {
  const std::int64_t given = known_size(x.shape()[1]);
  const std::int64_t wanted = known_size(query.shape()[1]);
  require(given > 0 && wanted % given == 0, wanted, " query heads cannot share ", given);
  if (given == wanted || given == 1) return x;
  return take(x, arange(x.integers({wanted})) / x.integers({wanted / given}), 1);
}

double default_scale(Wire query) {
  return 1 / std::sqrt(static_cast<double>(known_size(query.shape()[3])));
}

Wire attention_scores(Wire query, Wire key, double scale) {
  return matmul(query * scale, transpose(repeat_heads(key, query), {0, 1, 3, 2}));
}

Wire soft_capped(Wire scores, double cap) { return cap > 0 ? tanh(scores / cap) * cap : scores; }

Wire mask_to_bias(Wire is_visible, Wire like) {
  return select(is_visible, like.scalar(0), like.scalar(-HUGE_VAL));
}

Wire RotaryEmbedding::apply(Wire x, Wire positions) const {
  const std::int64_t size = known_size(x.shape()[3]);
  require(features > 0 && features <= size && features % 2 == 0, "cannot turn ", features, " of ",
          size, " features in pairs");
  const auto rows_of = [&](Wire table) {
    require(may_equal(table.shape()[-1], features / 2), "expected ", features / 2,
            " angles but the cache is ", table.shape());
    return unsqueeze(positions ? take_nonnegative(table, positions) : table, {1});
  };
  const Wire cosine = rows_of(cosines);
  const Wire sine = rows_of(sines);
  const Wire a = is_interleaved ? slice(x, 3, 0, features, 2) : slice(x, 3, 0, features / 2);
  const Wire b = is_interleaved ? slice(x, 3, 1, features, 2) : slice(x, 3, features / 2, features);
  const std::vector<Wire> pair{cosine * a - sine * b, sine * a + cosine * b};
  const Wire turned = is_interleaved ? merge_axes(stack(pair, 4), 3, 5) : concat(pair, 3);
  return features < size ? concat({turned, slice(x, 3, features)}, 3) : turned;
}

}  // namespace netlift::onnx
