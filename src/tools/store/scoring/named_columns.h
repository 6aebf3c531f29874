#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/model.h"
#include "netlift/results.h"

namespace netlift::store {

/// The columns that `netlift fit` stored with a model, if any. A row may give their values by name
/// and in any order, as a table does in `netlift run`.
class NamedColumns {
 public:
  /// Throws if the model's metadata is damaged, or was written by a newer netlift.
  explicit NamedColumns(const Model& model);

  /// True if the model has columns, and this name is neither one of them nor its input. Such a
  /// member of a JSON object is skipped, so that a whole row of a table can be passed.
  bool ignores(std::string_view name) const;

  /// If a row's values are named for columns, joins them into the model's one input, in the order
  /// of training. Any other row is left as it is.
  void join(std::vector<NamedTensor>& row) const;

 private:
  /// Letter case matters only between columns that differ in nothing else. -1 if there is none.
  std::int64_t position_of(std::string_view name) const;

  std::vector<std::string> names_;
  std::string input_;
  std::map<std::string, std::int64_t, std::less<>> positions_;
};

}  // namespace netlift::store
