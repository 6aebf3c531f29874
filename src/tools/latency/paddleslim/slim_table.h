#pragma once

#include <map>
#include <optional>

#include "tools/latency/paddleslim/operation.h"

namespace netlift::latency::paddleslim {

/// A latency table in one of PaddleSlim's formats. The evaluator's format starts with a header,
/// whose fields may be separated by tabs or by commas.
class SlimTable {
 public:
  SlimTable(std::string header, Spelling spelling)
      : header_(std::move(header)), spelling_(spelling) {}
  static SlimTable parse(std::string_view content);
  std::string to_text() const;

  std::optional<double> find(const Operation& operation) const;
  void add(const Operation& operation, double milliseconds);

  /// The evaluator's header: the engine, the device and the time, separated by tabs.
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
  // Indexed by the key's fields in lower case, so that both formats find the same entries.
  std::map<std::string, Entry> entries_;
};

}  // namespace netlift::latency::paddleslim
