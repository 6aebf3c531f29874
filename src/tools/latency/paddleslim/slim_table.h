#pragma once

#include <map>
#include <optional>

#include "tools/latency/paddleslim/operation.h"

namespace netlift::latency::paddleslim {

/// Light-NAS's table, or the evaluator's with either header.
class SlimTable {
 public:
  SlimTable(std::string header, Spelling spelling)
      : header_(std::move(header)), spelling_(spelling) {}
  static SlimTable parse(std::string_view content);
  std::string spelled() const;

  std::optional<double> find(const Operation& operation) const;
  void add(const Operation& operation, double milliseconds);

  /// The evaluator's: engine, device and time, with tabs between.
  const std::string& header() const { return header_; }
  Spelling spelling() const { return spelling_; }
  std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    std::string key;
    double milliseconds;
  };

  std::string header_;
  Spelling spelling_;
  // By the key's fields in lower case, whatever its spelling.
  std::map<std::string, Entry> entries_;
};

}  // namespace netlift::latency::paddleslim
