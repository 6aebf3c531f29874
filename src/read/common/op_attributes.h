#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "netlift/tensor.h"

namespace netlift::oplist {

using Integers = std::vector<std::int64_t>;

/// The parts of a list of names such as "keep_dim keepdim".
std::vector<std::string_view> words_of(std::string_view names);

/// An op's attributes, with a record of which were read.
///
/// `names` lists an attribute's spellings with spaces between them, and the first that is present
/// counts. Kinds drift between versions, so any number serves as a flag, and one as a list of one.
class Attributes {
 public:
  /// Numbers, text, or something else that no op reads.
  using Content = std::variant<std::monostate, Tensor, std::string>;

  void set(const std::string& name, Content content) { entries_[name] = {std::move(content)}; }
  bool has(std::string_view names) const;
  bool is_text(std::string_view names);

  bool flag(std::string_view names, bool fallback = false);
  std::int64_t integer(std::string_view names, std::int64_t fallback);
  /// Fails if it is absent.
  std::int64_t integer(std::string_view names);
  double number(std::string_view names, double fallback);
  std::string string(std::string_view names, std::string_view fallback);
  Integers integers(std::string_view names, Integers fallback = {});
  std::vector<double> numbers(std::string_view names);
  /// The numbers in the file's own dtype; no tensor if they are absent.
  Tensor tensor(std::string_view names);

  /// Says that these have no effect on the result.
  void ignore(std::string_view names);
  /// The same for switches, but only while they are empty or all `off`.
  void ignore_while(std::string_view names, double off);
  /// Fails if an attribute was neither read nor ignored.
  void require_all_read() const;

  /// Everything that is short, as one JSON object.
  std::string json() const;

 private:
  struct Entry {
    Content content;
    bool is_read = false;
  };

  const Content* take(std::string_view names);
  Tensor one_number(std::string_view names);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace netlift::oplist
