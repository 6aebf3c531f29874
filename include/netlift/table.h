#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

/// One column of a Table: a tensor of one axis and any real dtype, or text. NaN and empty text are
/// missing values. Text that spells numbers is read as it would be in a CSV file.
struct Column {
  std::string name;
  std::variant<Tensor, std::vector<std::string>> cells;
};

/// A table in memory, such as a data frame or the rows of a query. Its columns are matched to a
/// model's inputs exactly as those of a CSV file are. If none has a name, it has no header.
struct Table {
  std::vector<Column> columns;
  /// What messages call the table. They count its rows from 1.
  std::string name = "table";
};

/// Columns of a table that feed an input: `"age"`, `"age,height"`, `"3..7"` or `{"left", "a..c"}`.
struct ColumnSelection {
  ColumnSelection(const char* list) : columns(list) {}
  ColumnSelection(std::string list) : columns(std::move(list)) {}
  ColumnSelection(std::string name, std::string list)
      : input(std::move(name)), columns(std::move(list)) {}

  /// May be empty if the table feeds only one input.
  std::string input;
  /// A column's name or its number from 1, a range "FIRST..LAST", or several of these with commas.
  /// A name is looked up first, so it may itself hold commas or dots.
  std::string columns;
};

/// Text that goes beside the rows of tensors, such as each row's id.
struct TextColumns {
  std::vector<std::string> names;
  /// Each has a cell for each name.
  std::vector<std::vector<std::string>> rows;
};

}  // namespace netlift
