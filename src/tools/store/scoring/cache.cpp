#include "tools/store/scoring/cache.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace netlift::store {

void ScorerCache::set_memory_limit(std::int64_t bytes) {
  if (std::exchange(limits_.memory, bytes) != bytes) models_.clear();
}

std::shared_ptr<Scorer> ScorerCache::stored(Database& database, std::string_view reference) {
  Store store(database);
  const Entry entry = store.find(reference);
  const std::string parts = store.visible_parts(entry.reference());
  require(!parts.empty(), ErrorKind::bad_model, entry.reference(),
          ": its files are missing, or hidden from this user");
  const std::string key =
      text(entry.checksum, '\0', entry.model_path, '\0', entry.weights_path, '\0', entry.options);
  bool is_fetched = false;
  CachedModel& cached = find_or_load(key, entry.bytes, [&] {
    is_fetched = true;
    return store.fetch(entry).load({.limits = limits_});
  });
  // A matching checksum does not prove that this user may read the cached model: anyone who may add
  // a row can copy a checksum, and row security may hide only some of the files. So each new set
  // of rows is fetched once, which checks that they really hold this content.
  if (!is_fetched && !cached.verified_parts.contains(parts)) store.fetch(entry);
  cached.verified_parts.insert(parts);
  return cached.scorer;
}

std::shared_ptr<Scorer> ScorerCache::of(const Package& package) {
  const auto load = [&] { return package.load({.limits = limits_}); };
  return find_or_load(package.checksum(), package.bytes(), load).scorer;
}

ScorerCache::CachedModel& ScorerCache::find_or_load(const std::string& key, std::int64_t bytes,
                                                    const std::function<Model()>& load) {
  if (const auto found = std::ranges::find(models_, key, &CachedModel::key);
      found != models_.end()) {
    models_.splice(models_.begin(), models_, found);
  } else {
    models_.push_front({key, bytes, std::make_shared<Scorer>(load())});
  }
  std::int64_t total = 0;
  for (const CachedModel& each : models_) total += each.bytes();
  while (models_.size() > max_models || (models_.size() > 1 && total > max_bytes_)) {
    total -= models_.back().bytes();
    models_.pop_back();
  }
  return models_.front();
}

}  // namespace netlift::store
