#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/catalog/database.h"
#include "store/catalog/package.h"

namespace netlift::store {

/// Reads a model from one of Apache MADlib's tables: of architectures, where `id` is a `model_id`;
/// of models that were fitted together, where it is an `mst_key`; or of one fitted model, where it
/// is not needed. `table` is a name as it stands, or else as SQL spells it.
Package fetch_madlib(Database& database, const std::string& table, std::optional<std::int64_t> id);

}  // namespace netlift::store
