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
  static constexpr std::size_t max_models = 64;
  static constexpr std::int64_t default_bytes = 512 << 20;

  /// Bounds the total of the models' files and working memory. The most recently used model stays
  /// even if it alone is larger.
  void set_capacity(std::int64_t bytes) { max_bytes_ = bytes; }
  /// Sets Limits::memory for every load and run, and drops the models that were loaded under
  /// another limit.
  void set_memory_limit(std::int64_t bytes);
  const Limits& limits() const { return limits_; }

  /// A model of the store, by NAME or NAME@VERSION.
  std::shared_ptr<Scorer> stored(Database& database, std::string_view reference);
  /// A model that the caller has read from elsewhere, such as a table of MADlib's.
  std::shared_ptr<Scorer> of(const Package& package);

 private:
  struct CachedModel {
    std::string key;
    std::int64_t file_bytes;
    std::shared_ptr<Scorer> scorer;
    // The results of Store::visible_parts whose files were read and matched this model's checksum.
    std::set<std::string> verified_parts;

    std::int64_t bytes() const { return file_bytes + scorer->working_bytes(); }
  };

  CachedModel& find_or_load(const std::string& key, std::int64_t bytes,
                            const std::function<Model()>& load);

  std::int64_t max_bytes_ = default_bytes;
  Limits limits_;
  // The most recently used comes first.
  std::list<CachedModel> models_;
};

}  // namespace netlift::store
