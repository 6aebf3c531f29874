#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "fuzz/parts.h"
#include "fuzz/target.h"

namespace netlift::fuzz {

/// Changes what a file says and keeps its syntax whole, since a changed byte seldom gets past a
/// parser. A part is dropped, doubled, or given an extreme value or that of its like in a seed.
class Mutator {
 public:
  explicit Mutator(const std::vector<Input>& seeds);

  std::string mutated(std::string content, unsigned seed);

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  template <class Range>
  auto one_of(const Range& range) {
    return range[below(std::size(range))];
  }

  std::string with_changed_part(std::string_view content, const std::vector<Part>& parts);
  std::string extreme_value(Part::Kind kind, std::string value);
  std::string with_changed_bytes(std::string content);

  // By role.
  std::map<std::size_t, std::vector<std::string>> values_;
  std::minstd_rand random_;
};

}  // namespace netlift::fuzz
