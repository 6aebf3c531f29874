#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "read/common/op_attributes.h"

namespace netlift::oplist {

/// A reader's ops by name. An Entry lists its spellings in `names`.
template <class Entry>
class Table {
 public:
  Table(std::initializer_list<std::vector<Entry>> families) {
    for (const std::vector<Entry>& family : families) {
      for (const Entry& entry : family) {
        for (const std::string_view name : words_of(entry.names)) entries_.emplace(name, entry);
      }
    }
  }

  /// Null if there is no such op.
  const Entry* find(std::string_view name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  /// In alphabetical order.
  std::vector<std::string> names() const {
    std::vector<std::string> result;
    for (const auto& [name, entry] : entries_) result.emplace_back(name);
    return result;
  }

 private:
  std::map<std::string_view, Entry> entries_;
};

}  // namespace netlift::oplist
