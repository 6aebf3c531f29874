#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/table_reader.h"
#include "netlift/model.h"
#include "netlift/table.h"
#include "pipeline/common/metadata.h"
#include "pipeline/common/wording.h"

// Which columns of a table feed which inputs of a model.
namespace netlift::pipeline {

using ColumnIndices = std::vector<std::size_t>;

/// How some of a table's columns make up one input.
struct ColumnFeed {
  /// What one row of the table stands for.
  enum class Form : std::uint8_t {
    example,  // One position on the input's first axis.
    input,    // The whole input, which has no batch axis.
    step,     // One position on the second axis: the table is a single sequence.
  };

  TensorInfo input;
  ColumnIndices columns;
  Form form = Form::example;
  /// The shape that the values of one row take.
  std::vector<std::int64_t> row_shape;
};

struct ColumnChoice {
  std::vector<ColumnFeed> feeds;
  /// The columns that are carried through to the output.
  ColumnIndices ids;
};

/// Decides which columns feed each of `inputs`. In order of preference they are those that were
/// `selected`, those that the model was trained on, and those that the names and sizes leave no
/// doubt about. `id_lists` are as for `columns_in`.
ColumnChoice choose_columns(const io::TableReader& table, const std::vector<TensorInfo>& inputs,
                            const Model& model, std::span<const ColumnSelection> selected,
                            std::span<const std::string> id_lists, const Warn& warn);

/// The columns in lists such as "a,b,c..f".
ColumnIndices columns_in(const io::TableReader& table, std::span<const std::string> lists);

/// Finds the columns that a model was trained on: by name, or else by position if the table is as
/// wide as the training table and has no id in those positions. Empty if neither applies.
ColumnIndices trained_columns(const io::TableReader& table, const TrainedColumns& trained,
                              const ColumnIndices& ids);

std::vector<std::string> names_at(const io::TableReader& table, const ColumnIndices& columns);

/// Fills `row` from the table's current row. Fails at a cell that the row's dtype cannot hold.
void read_cells(const io::TableReader& table, const ColumnIndices& columns, Tensor& row);

/// True if a column of this name tells rows apart, and is no measurement: "id", "CustomerID",
/// "order_no", "index", or what pandas and R call an index.
bool is_id_name(std::string_view name);

}  // namespace netlift::pipeline
