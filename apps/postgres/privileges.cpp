#include "postgres/privileges.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_class.h>
#include <utils/acl.h>
#include <utils/syscache.h>
}

// These checks call the server directly. In a query, the caller's search_path could replace the
// functions and operators with the caller's own.
namespace netlift::postgres {
namespace {

constexpr const char* loader =
    "netlift.load_keras_model(pg_catalog.varchar, pg_catalog.json, pg_catalog.bytea, "
    "pg_catalog.text, pg_catalog.text)";

Oid oid_named(PGFunction parse, const char* name) {
  return DatumGetObjectId(DirectFunctionCall1(parse, CStringGetDatum(name)));
}

Oid owner_of(Oid table) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
  if (row == nullptr) elog(ERROR, "cache lookup failed for relation %u", table);
  const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relowner;
  ReleaseSysCache(row);
  return owner;
}

bool may_execute(Oid role, Oid function) {
  return DatumGetBool(DirectFunctionCall3(has_function_privilege_id_id, ObjectIdGetDatum(role),
                                          ObjectIdGetDatum(function),
                                          CStringGetTextDatum("EXECUTE")));
}

}  // namespace

void require_trusted_table(const std::string& table, Oid calling_function) {
  const char* name = in_database_encoding(table).data();
  in_server([&] {
    const Oid loading = oid_named(regprocedurein, loader);
    const Oid owner = owner_of(oid_named(regclassin, name));
    // If the calling function was revoked from PUBLIC, the caller has an explicit grant on it,
    // which counts as trust too.
    if (may_execute(owner, loading) || may_execute(GetUserId(), loading) ||
        !may_execute(ACL_ID_PUBLIC, calling_function)) {
      return;
    }
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied to run the models in %s, whose owner %s may not load models",
                   name, GetUserNameFromId(owner, false)),
            errhint("Grant that role EXECUTE on the function "
                    "netlift.load_keras_model(varchar, json, bytea, text, text)."));
  });
}

}  // namespace netlift::postgres
