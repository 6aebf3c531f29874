#include "tools/store/scoring/cache.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace netlift::store {

void ScorerCache::limit_each_to(std::int64_t bytes) {
  if (std::exchange(limits_.memory, bytes) != bytes) kept_.clear();
}

std::shared_ptr<Scorer> ScorerCache::stored(Database& database, std::string_view reference) {
  Store store(database);
  const Entry entry = store.find(reference);
  const std::string parts = store.visible_parts(entry.reference());
  require(!parts.empty(), entry.reference(), ": its files are missing, or hidden from this user");
  const std::string key =
      text(entry.checksum, '\0', entry.model_path, '\0', entry.weights_path, '\0', entry.options);
  bool is_fetched = false;
  Kept& kept = find_or_make(key, entry.bytes, [&] {
    is_fetched = true;
    return store.fetch(entry).load({.limits = limits_});
  });
  // Anyone who may add a row can copy a checksum, and row security may hide only some of the files.
  if (!is_fetched && !kept.sources.contains(parts)) store.fetch(entry);
  kept.sources.insert(parts);
  return kept.scorer;
}

std::shared_ptr<Scorer> ScorerCache::of(const Package& package) {
  const auto load = [&] { return package.load({.limits = limits_}); };
  return find_or_make(package.checksum(), package.bytes(), load).scorer;
}

ScorerCache::Kept& ScorerCache::find_or_make(const std::string& key, std::int64_t bytes,
                                             const std::function<Model()>& load) {
  if (const auto found = std::ranges::find(kept_, key, &Kept::key); found != kept_.end()) {
    kept_.splice(kept_.begin(), kept_, found);
  } else {
    kept_.push_front({key, bytes, std::make_shared<Scorer>(load())});
  }
  std::int64_t total = 0;
  for (const Kept& each : kept_) total += each.bytes();
  while (kept_.size() > most_models || (kept_.size() > 1 && total > most_bytes_)) {
    total -= kept_.back().bytes();
    kept_.pop_back();
  }
  return kept_.front();
}

}  // namespace netlift::store
