#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// The classes in each row of a tensor of scores: its last size. 0 if it cannot be scores.
std::int64_t class_count(const Tensor& scores);

/// True if every row is a probability distribution over two or more classes.
bool are_probabilities(const Tensor& scores);

/// The one probability of a two-class model as those of both classes. No tensor if it is not one.
Tensor as_two_classes(const Tensor& scores);

struct Ranked {
  std::int64_t index;
  double score;
};

/// The best `count` classes of one row, best first. NaN ranks highest, as in NumPy's argmax.
std::vector<Ranked> best_classes(const Tensor& scores, std::int64_t row, std::int64_t count);

}  // namespace netlift
