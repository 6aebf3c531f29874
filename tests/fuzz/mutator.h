#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "fuzz/parts.h"
#include "fuzz/target.h"

namespace netlift::fuzz {

/// A structure-aware mutator. It keeps a file's syntax valid, since a changed byte seldom gets past
/// a parser. One Part is removed, duplicated, set to an extreme value, or set to the value that a
/// part with the same role has in one of the seeds.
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

  // The values found in the seeds, by Part::role.
  std::map<std::size_t, std::vector<std::string>> values_;
  std::minstd_rand random_;
};

}  // namespace netlift::fuzz
