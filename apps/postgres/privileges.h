#pragma once

#include "postgres/server.h"

namespace netlift::postgres {

/// Fails unless the caller, or the owner of this table of MADlib's, may load models. The right to
/// read the table is not enough: any role can make a temporary table and put any model into it.
void require_trusted_table(const std::string& table, Oid calling_function);

}  // namespace netlift::postgres
