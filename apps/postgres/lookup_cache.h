#pragma once

#include "postgres/server.h"

namespace netlift::postgres {

/// All that decides what a lookup in a table gives, but for what row security policies read. While
/// it is unchanged, one need not be repeated.
struct Moment {
  static Moment now() {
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
  bool operator==(const Moment&) const = default;

  TimestampTz statement;
  Oid user;
  Oid session_user;
  bool heeds_policies;
  // A rollback to a savepoint changes what is visible, and nothing in the snapshot.
  SubTransactionId subtransaction;
  CommandId command;
  // Another transaction's end either raises this or leaves fewer running below it.
  TransactionId first_unfinished;
  uint32 running;
  int32 running_within;
};

/// What one call in a query has looked up, by its first argument, so that a row costs no query.
/// In PL/pgSQL a call outlives its statement, so what it knows holds for one Moment only.
///
/// `Found` has a std::weak_ptr `scorer`: only the backend's cache keeps a model in memory. Its
/// `is_current()` says whether the lookup still stands within the Moment.
template <class Found>
class CallSite {
 public:
  struct Result {
    const Found& found;
    std::shared_ptr<store::Scorer> scorer;
  };

  /// `look_up` takes the argument in UTF-8, and gives a Found whose scorer is in the cache.
  template <class LookUp>
  static Result find(FunctionCallInfo call, const LookUp& look_up) {
    CallSite& site = of(*call->flinfo);
    if (const Moment now = Moment::now(); now != site.moment_ || site.known_.size() > most_known) {
      site.known_.clear();
      site.moment_ = now;
    }
    const std::string_view key = bytes_in(call->args[0].value);
    if (const auto known = site.known_.find(key);
        known != site.known_.end() && known->second.is_current()) {
      if (auto scorer = known->second.scorer.lock()) return {known->second, std::move(scorer)};
    }
    Found found = look_up(as_utf8(key));
    const Found& kept = site.known_[std::string(key)] = std::move(found);
    return {kept, kept.scorer.lock()};
  }

 private:
  static constexpr std::size_t most_known = 1024;

  static CallSite& of(FmgrInfo& function) {
    if (function.fn_extra == nullptr) {
      auto* cleanup = static_cast<MemoryContextCallback*>(in_server(
          [&] { return MemoryContextAlloc(function.fn_mcxt, sizeof(MemoryContextCallback)); }));
      cleanup->func = [](void* site) { delete static_cast<CallSite*>(site); };
      cleanup->arg = function.fn_extra = new CallSite();
      MemoryContextRegisterResetCallback(function.fn_mcxt, cleanup);
    }
    return *static_cast<CallSite*>(function.fn_extra);
  }

  Moment moment_{};
  std::map<std::string, Found, std::less<>> known_;
};

}  // namespace netlift::postgres
