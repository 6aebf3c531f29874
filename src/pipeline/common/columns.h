#pragma once

#include <cstdint>
#include <vector>

#include "cli/commands.h"
#include "cli/remembered.h"
#include "io/tables/table.h"
#include "netlift/model.h"

namespace netlift::cli {

using Columns = std::vector<std::size_t>;

/// How some of a table's columns make up one input.
struct ColumnFeed {
  enum class Form : std::uint8_t {
    example,  // A row is one place on the input's first axis.
    input,    // A row is the whole input, which has no batch axis.
    step,     // A row is one place on the second axis, and the table is one example.
  };

  TensorInfo input;
  Columns columns;
  Form form = Form::example;
  std::vector<std::int64_t> row_shape;
};

struct ColumnChoice {
  std::vector<ColumnFeed> feeds;
  /// Those that are carried through to the output.
  Columns ids;
};

/// The columns in lists such as "a,b,c..f".
Columns columns_in(const io::TableReader& table, const std::vector<std::string>& lists);

/// The columns that `fit` gave to a model: by their names, or else by their places in a table that
/// is as wide as its own was and has no id there. Nothing if neither applies.
Columns trained_columns(const io::TableReader& table, const TrainedColumns& trained,
                        const Columns& ids);

std::vector<std::string> names_at(const io::TableReader& table, const Columns& columns);

/// Fills `row` from the table's current row. Fails at a cell that its dtype cannot hold.
void read_cells(const io::TableReader& table, const Columns& columns, Tensor& row);

/// Which columns feed which of `inputs`: as asked, or else as the names and sizes leave no doubt.
ColumnChoice choose_columns(const io::TableReader& table, const std::vector<TensorInfo>& inputs,
                            const Model& model, const TableRequest& request);

}  // namespace netlift::cli
