#include "postgres/policies.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <nodes/nodeFuncs.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/plancache.h>
}

namespace netlift::postgres {
namespace {

// Before PostgreSQL 16 a walker's parameters are not declared, which C++ reads as none.
#if PG_VERSION_NUM >= 160000
using Walker = tree_walker_callback;
#else
using Walker = bool (*)();
#endif

// What a query's expressions read, as far as a walk over them can tell.
struct PolicyReads {
  // The names that are passed to current_setting.
  List* settings = NIL;
  bool has_unknown = false;
  // A user's function may read a setting though it is declared immutable. The planner calls it
  // once and puts the answer into the plan.
  bool may_be_folded = false;
};

// pg_has_role depends only on the role and the catalog, which Visibility already covers.
bool note_function(Oid function, void* found) {
  static constexpr std::array<Oid, 4> role_tests{F_PG_HAS_ROLE_NAME_TEXT, F_PG_HAS_ROLE_OID_TEXT,
                                                 F_PG_HAS_ROLE_NAME_NAME_TEXT,
                                                 F_PG_HAS_ROLE_NAME_OID_TEXT};
  if (std::ranges::count(role_tests, function) > 0) return false;
  PolicyReads& reads = *static_cast<PolicyReads*>(found);
  const bool is_user_defined = function >= FirstGenbkiObjectId;
  const bool is_immutable = func_volatile(function) == PROVOLATILE_IMMUTABLE;
  reads.has_unknown |= is_user_defined || !is_immutable;
  reads.may_be_folded |= is_user_defined && is_immutable;
  return false;
}

// The name in current_setting('name'), or null for any other node.
const char* setting_read_by(const Node* node) {
  if (!IsA(node, FuncExpr)) return nullptr;
  const auto* call = reinterpret_cast<const FuncExpr*>(node);
  if (call->funcid != F_CURRENT_SETTING_TEXT && call->funcid != F_CURRENT_SETTING_TEXT_BOOL) {
    return nullptr;
  }
  const auto* name = static_cast<const Const*>(linitial(call->args));
  if (!IsA(name, Const) || name->constisnull) return nullptr;
  return text_to_cstring(reinterpret_cast<const varlena*>(DatumGetPointer(name->constvalue)));
}

// Fills in the PolicyReads at `found`. Like note_function it returns false, which tells the
// server's tree walker to continue.
bool collect_reads(Node* node, void* found) {
  if (node == nullptr) return false;
  const auto walker = reinterpret_cast<Walker>(reinterpret_cast<void (*)()>(collect_reads));
  if (IsA(node, Query)) return query_tree_walker(reinterpret_cast<Query*>(node), walker, found, 0);
  PolicyReads& reads = *static_cast<PolicyReads*>(found);
  if (const char* name = setting_read_by(node)) {
    reads.settings = lappend(reads.settings, pstrdup(name));
  } else if (IsA(node, SQLValueFunction)) {
    const SQLValueFunctionOp word = reinterpret_cast<const SQLValueFunction*>(node)->op;
    reads.has_unknown |= word != SVFOP_CURRENT_ROLE && word != SVFOP_CURRENT_USER &&
                         word != SVFOP_USER && word != SVFOP_SESSION_USER;
  } else {
    check_functions_in_node(node, note_function, found);
  }
  return expression_tree_walker(node, walker, found);
}

// Null if there is no such setting. The text is valid until the next setting is read.
const char* value_of_setting(const std::string& name) {
  return in_server([&] { return GetConfigOption(name.c_str(), true, false); });
}

}  // namespace

PolicyDependencies::PolicyDependencies(SPIPlanPtr plan) {
  PolicyReads reads;
  are_known_ = in_server([&] {
    auto* source = static_cast<CachedPlanSource*>(linitial(SPI_plan_get_plan_sources(plan)));
    if (!source->is_valid) return false;
    // The rewriter has put the policies into the query, and those of the tables that they read.
    if (source->dependsOnRLS) collect_reads(reinterpret_cast<Node*>(source->query_list), &reads);
    if (reads.may_be_folded) source->cursor_options |= CURSOR_OPT_CUSTOM_PLAN;
    return !reads.has_unknown;
  });
  for (int index = 0; index < list_length(reads.settings); ++index) {
    Setting& setting =
        settings_.emplace_back(Setting{static_cast<char*>(list_nth(reads.settings, index))});
    if (const char* value = value_of_setting(setting.name)) setting.value = value;
  }
}

bool PolicyDependencies::are_unchanged() const {
  return are_known_ && std::ranges::all_of(settings_, [](const Setting& setting) {
           const char* value = value_of_setting(setting.name);
           return value == nullptr ? !setting.value : setting.value == value;
         });
}

}  // namespace netlift::postgres
