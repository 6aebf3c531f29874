#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "netlift/tensor.h"

// Reading a classifier's output: one row of class scores for each example.
namespace netlift {

/// The number of classes, usually the last size. 0 if the tensor cannot be class scores.
std::int64_t class_count(const Tensor& scores);

/// True if every row is a probability distribution over two or more classes.
bool are_probabilities(const Tensor& scores);

/// Expands a binary classifier's single probability p to [1 - p, p]. Returns no tensor if `scores`
/// is not one probability for each example.
Tensor as_two_classes(const Tensor& scores);

struct ScoredClass {
  std::int64_t index;
  double score;
};

/// The best `count` classes of one row, best first. NaN ranks highest, as in NumPy's argmax.
std::vector<ScoredClass> best_classes(const Tensor& scores, std::int64_t row, std::int64_t count);

}  // namespace netlift
