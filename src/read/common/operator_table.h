#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "compose/wire.h"
#include "read/common/names.h"

namespace netlift {

/// The function that adds the graph nodes for one of a format's operators. It reads the file's node
/// through a `Reader`, and returns either the only output or all the `Outputs`.
template <class Reader, class Outputs>
class OperatorBuilder {
 public:
  OperatorBuilder(Wire (*one_output)(Reader&)) : one_(one_output) {}
  OperatorBuilder(Outputs (*all_outputs)(Reader&)) : all_(all_outputs) {}

  Outputs operator()(Reader& node) const {
    return one_ != nullptr ? Outputs{one_(node)} : all_(node);
  }

 private:
  Wire (*one_)(Reader&) = nullptr;
  Outputs (*all_)(Reader&) = nullptr;
};

/// The usual entry of an OperatorTable. A reader that needs more columns declares its own struct.
template <class Builder>
struct OperatorEntry {
  /// Every name that the operator goes by, with spaces between them: "Add AddV2".
  std::string_view names;
  Builder build;
};

/// The operators of one format, by name. It is put together from families: each source file of a
/// reader returns the entries for the operators that it implements.
template <class Entry>
class OperatorTable {
 public:
  OperatorTable(std::initializer_list<std::vector<Entry>> families) {
    for (const std::vector<Entry>& family : families) {
      for (const Entry& entry : family) {
        for (const std::string_view name : split_names(entry.names)) {
          require(entries_.emplace(name, entry).second, ErrorKind::internal, "the operator ", name,
                  " is listed twice");
        }
      }
    }
  }

  /// Null if there is no such operator.
  const Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  /// All names in alphabetical order, as docs/supported.md lists them.
  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& [name, entry] : entries_) result.emplace_back(name);
    return result;
  }

 private:
  std::map<std::string_view, Entry> entries_;
};

}  // namespace netlift
