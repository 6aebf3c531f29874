#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>

#include "tools/store/catalog/store.h"
#include "tools/store/scoring/scorer.h"

namespace netlift::store {

/// The models that one connection has used last, ready to score.
///
/// A model is found by its content and never by its name, so no change to a table and no rollback
/// can make the cache stale. Every call asks the database anew, which checks the user's privileges.
class ScorerCache {
 public:
  static constexpr std::size_t most_models = 64;
  static constexpr std::int64_t default_bytes = 512 << 20;

  /// Bounds the models' files and working memory. The newest stays even if it alone is larger.
  void limit_to(std::int64_t bytes) { most_bytes_ = bytes; }
  /// Sets Limits::memory for every load and run, and drops what was loaded under another.
  void limit_each_to(std::int64_t bytes);
  const Limits& limits() const { return limits_; }

  std::shared_ptr<Scorer> stored(Database& database, std::string_view reference);
  std::shared_ptr<Scorer> of(const Package& package);

 private:
  struct Kept {
    std::string key;
    std::int64_t file_bytes;
    std::shared_ptr<Scorer> scorer;
    // The lists of Store::visible_parts that have been seen to hold this content.
    std::set<std::string> sources;

    std::int64_t bytes() const { return file_bytes + scorer->working_bytes(); }
  };

  Kept& find_or_make(const std::string& key, std::int64_t bytes,
                     const std::function<Model()>& load);

  std::int64_t most_bytes_ = default_bytes;
  Limits limits_;
  // The most recently used comes first.
  std::list<Kept> kept_;
};

}  // namespace netlift::store
