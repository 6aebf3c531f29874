#pragma once

#include "postgres/server.h"

namespace netlift::postgres {

/// Everything that decides which rows a query can see: the statement, the role and the snapshot.
/// While it is unchanged, a lookup would give the same result again, unless a row security policy
/// reads something else (see PolicyDependencies).
struct Visibility {
  static Visibility now() {
    const SnapshotData* snapshot = GetActiveSnapshot();
    return {GetCurrentStatementStartTimestamp(),
            GetUserId(),
            GetSessionUserId(),
            row_security,
            GetCurrentSubTransactionId(),
            snapshot->curcid,
            snapshot->xmax,
            snapshot->xcnt,
            snapshot->subxcnt};
  }
  bool operator==(const Visibility&) const = default;

  TimestampTz statement;
  Oid user;
  Oid session_user;
  bool has_row_security;
  // A rollback to a savepoint changes what is visible, and nothing in the snapshot.
  SubTransactionId subtransaction;
  CommandId command;
  // When another transaction ends, either xmax rises or one of the two counts falls.
  TransactionId xmax;
  uint32 running_transactions;
  int32 running_subtransactions;
};

/// Remembers the models that one function call in a query has looked up, by the call's first
/// argument, so that scoring a row needs no query. It lives in the call's `fn_extra`. PL/pgSQL
/// keeps that beyond the statement, so the entries are dropped whenever the Visibility changes.
///
/// `Found` needs two members. `scorer` is a std::weak_ptr, so that only the backend's cache keeps a
/// model in memory. `is_current()` says whether the lookup still holds under the same Visibility.
template <class Found>
class LookupCache {
 public:
  struct Result {
    const Found& found;
    std::shared_ptr<store::Scorer> scorer;
  };

  /// `look_up` takes the argument in UTF-8, and gives a Found whose scorer is in the cache.
  template <class LookUp>
  static Result find(FunctionCallInfo call, const LookUp& look_up) {
    LookupCache& cache = of(*call->flinfo);
    if (const Visibility now = Visibility::now();
        now != cache.visibility_ || cache.entries_.size() > max_entries) {
      cache.entries_.clear();
      cache.visibility_ = now;
    }
    const std::string_view key = bytes_in(call->args[0].value);
    if (const auto known = cache.entries_.find(key);
        known != cache.entries_.end() && known->second.is_current()) {
      if (auto scorer = known->second.scorer.lock()) return {known->second, std::move(scorer)};
    }
    Found found = look_up(as_utf8(key));
    const Found& kept = cache.entries_[std::string(key)] = std::move(found);
    return {kept, kept.scorer.lock()};
  }

 private:
  static constexpr std::size_t max_entries = 1024;

  static LookupCache& of(FmgrInfo& function) {
    if (function.fn_extra == nullptr) {
      auto* cleanup = static_cast<MemoryContextCallback*>(in_server(
          [&] { return MemoryContextAlloc(function.fn_mcxt, sizeof(MemoryContextCallback)); }));
      cleanup->func = [](void* cache) { delete static_cast<LookupCache*>(cache); };
      cleanup->arg = function.fn_extra = new LookupCache();
      MemoryContextRegisterResetCallback(function.fn_mcxt, cleanup);
    }
    return *static_cast<LookupCache*>(function.fn_extra);
  }

  Visibility visibility_{};
  std::map<std::string, Found, std::less<>> entries_;
};

}  // namespace netlift::postgres
