#include "pipeline/common/columns.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/common/words.h"
#include "pipeline/common/shapes.h"
#include "tensor/elements.h"

namespace netlift::pipeline {
namespace {

using Sizes = std::vector<std::int64_t>;

// How these columns can make up the input; nothing if their number does not fit its shape.
std::optional<ColumnFeed> feed_from(const TensorInfo& input, const ColumnIndices& columns) {
  using Form = ColumnFeed::Form;
  if (columns.empty()) return std::nullopt;
  const Sizes shape = input.shape.value_or(Sizes{free_size, free_size});
  const auto as = [&](Form form, std::size_t first_axis) -> std::optional<ColumnFeed> {
    if (first_axis > shape.size()) return std::nullopt;
    const std::optional<Sizes> row =
        sizes_holding(std::span(shape).subspan(first_axis), columns.size());
    return row ? std::optional(ColumnFeed{input, columns, form, *row}) : std::nullopt;
  };
  std::optional<ColumnFeed> example = as(Form::example, 1);
  std::optional<ColumnFeed> step = shape.size() > 2 ? as(Form::step, 2) : std::nullopt;
  // If the length of a sequence is free, the table is one long sequence, not a batch of sequences
  // of one step each.
  if (step && (!example || shape[1] == free_size)) return step;
  return example || shape.size() > 1 ? example : as(Form::input, 0);
}

std::string names_of(const io::TableReader& table, const ColumnIndices& columns) {
  return quoted_list(names_at(table, columns));
}

ColumnFeed required_feed(const io::TableReader& table, const TensorInfo& input,
                         const ColumnIndices& columns) {
  if (std::optional<ColumnFeed> feed = feed_from(input, columns)) return *std::move(feed);
  require(!columns.empty(), table.name(), ": no column holds numbers; see ", option("separator"));
  fail(table.name(), ": \"", input.name, "\" has the shape ", shape_text(input), ", which ",
       columns.size(), columns.size() == 1 ? " column does" : " columns do", " not fit (",
       names_of(table, columns), "); choose with ", option("columns"), ", or set one aside with ",
       option("id_columns"));
}

// The columns in a list such as "a,b,c..f". A name may itself hold commas or dots, so names are
// tried first.
ColumnIndices listed_columns(const io::TableReader& table, std::string_view list) {
  const auto is_name = [&](std::string_view word) {
    return std::ranges::count(table.names(), word) > 0;
  };
  if (is_name(list)) return {table.column(list)};
  ColumnIndices columns;
  for (const std::string_view item : io::split_at_commas(list)) {
    const std::size_t dots = is_name(item) ? item.npos : item.find("..");
    const std::size_t first = table.column(item.substr(0, dots));
    const std::size_t last = dots == item.npos ? first : table.column(item.substr(dots + 2));
    require(first <= last, table.name(), ": the columns \"", item, "\" run backwards");
    for (std::size_t column = first; column <= last; ++column) columns.push_back(column);
  }
  return columns;
}

// The columns that the user selected for an input, if any.
ColumnIndices selected_columns(const io::TableReader& table, const TensorInfo& input,
                               std::span<const ColumnSelection> selected) {
  ColumnIndices columns;
  for (const auto& [name, list] : selected) {
    if (!name.empty() && name != input.name) continue;
    std::ranges::copy(listed_columns(table, list), std::back_inserter(columns));
  }
  return columns;
}

// Of the columns that feed nothing, those that hold ids or text.
ColumnIndices unused_id_columns(const io::TableReader& table, const ColumnIndices& used) {
  ColumnIndices ids;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const bool is_id = is_id_name(table.names()[column]) || !table.is_numeric(column);
    if (is_id && std::ranges::count(used, column) == 0) ids.push_back(column);
  }
  return ids;
}

// An empty column counts as text. If it is really a feature, leaving it out would shift each later
// column into the wrong position of the input.
void refuse_blank_among(const io::TableReader& table, const ColumnIndices& used,
                        const ColumnIndices& texts) {
  for (const std::size_t column : texts) {
    require(!table.is_blank(column) || used.empty() || column > used.back(), table.name(),
            ": the column \"", table.names()[column],
            "\" has no values; if the model does not take it, choose with ", option("columns"));
  }
}

// For a model of one input when no columns were selected. Feeds all columns but the ids or, if
// those do not fit the input, only the numeric ones. The rest is carried through to the output,
// unless the user named the id columns.
void choose_by_default(ColumnChoice& choice, const io::TableReader& table, const TensorInfo& input,
                       const Warn& warn) {
  ColumnIndices used;
  ColumnIndices ids;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (std::ranges::count(choice.ids, column) > 0) continue;
    const std::string& name = table.names()[column];
    // An id is a feature after all if the input has the same name, as an embedding's may.
    (is_id_name(name) && lower_case(name) != lower_case(input.name) ? ids : used).push_back(column);
  }
  ColumnIndices left_out;
  const bool is_fixed = input.shape && std::ranges::count(*input.shape, free_size) <= 1;
  if (!is_fixed || !feed_from(input, used)) {
    std::erase_if(used, [&](std::size_t column) {
      if (!table.is_numeric(column)) left_out.push_back(column);
      return !table.is_numeric(column);
    });
    refuse_blank_among(table, used, left_out);
  }
  require(ids.empty() || feed_from(input, used), table.name(), ": \"", input.name,
          "\" has the shape ", shape_text(input), ", which ", counted(std::ssize(used), "column"),
          " cannot fill. What looks like an id is not fed unasked (", names_of(table, ids),
          "); choose with ", option("columns"));
  left_out.insert(left_out.end(), ids.begin(), ids.end());
  std::ranges::sort(left_out);
  if (!left_out.empty()) {
    warn(text(table.name(), ": ", names_of(table, left_out), " taken as text or ids, not fed",
              " to the model", used.empty() ? "" : ", which gets ", names_of(table, used), " (see ",
              option("columns"), ")"));
  }
  choice.feeds.push_back(required_feed(table, input, used));
  if (choice.ids.empty()) choice.ids = left_out;
}

bool has_column_named(const io::TableReader& table, const std::string& name) {
  const auto matches = [&](const std::string& one) { return lower_case(one) == lower_case(name); };
  return table.has_header() && std::ranges::any_of(table.names(), matches);
}

}  // namespace

ColumnIndices columns_in(const io::TableReader& table, std::span<const std::string> lists) {
  ColumnIndices columns;
  for (const std::string& list : lists) {
    std::ranges::copy(listed_columns(table, list), std::back_inserter(columns));
  }
  return columns;
}

ColumnIndices trained_columns(const io::TableReader& table, const TrainedColumns& trained,
                              const ColumnIndices& ids) {
  ColumnIndices columns;
  if (table.has_header() && !trained.names.empty()) {
    with_context(text("the model was trained on columns by name (see ", option("columns"), ")"),
                 [&] {
                   for (const std::string& name : trained.names)
                     columns.push_back(table.column(name));
                 });
    return columns;
  }
  for (const std::string& number : trained.numbers) {
    columns.push_back(io::parse_number<std::size_t>(number).value_or(0) - 1);
  }
  const std::size_t width = table.names().size();
  const auto is_unfit = [&](std::size_t column) {
    return column >= width || is_id_name(table.names()[column]) ||
           std::ranges::count(ids, column) > 0;
  };
  if (text(width) == trained.width && std::ranges::none_of(columns, is_unfit)) return columns;
  require(std::ranges::is_sorted(columns), table.name(), ": the model was trained on the columns ",
          quoted_list(trained.numbers), " of ", trained.width, ", and this table has ", width,
          "; give their order with ", option("columns"));
  return {};
}

std::vector<std::string> names_at(const io::TableReader& table, const ColumnIndices& columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(table.names()[column]);
  return names;
}

void read_cells(const io::TableReader& table, const ColumnIndices& columns, Tensor& row) {
  const auto fill = [&]<class Wide>(Wide (io::TableReader::*read)(std::size_t) const) {
    const ElementWriter<Wide> target(row);
    const ElementReader<double> written(row);
    for (std::int64_t index = 0; index < row.size(); ++index) {
      const Wide value = (table.*read)(columns[index]);
      target.set(index, value);
      if (std::is_integral_v<Wide> ? written[index] == value : std::isfinite(written[index])) {
        continue;
      }
      table.refuse(columns[index], text(value, " does not fit the input's ", row.dtype()));
    }
  };
  if (is_float(row.dtype()) || row.dtype() == DType::complex64) {
    fill(&io::TableReader::number);
  } else {
    fill(&io::TableReader::integer);
  }
}

ColumnChoice choose_columns(const io::TableReader& table, const std::vector<TensorInfo>& inputs,
                            const Model& model, std::span<const ColumnSelection> selected,
                            std::span<const std::string> id_lists, const Warn& warn) {
  for (const ColumnSelection& selection : selected) {
    const std::string& name = selection.input;
    require(!name.empty() || inputs.size() == 1, "the table feeds several inputs, so say ",
            option("columns", "INPUT", "COLUMNS"));
    if (name.empty() || find_tensor(model, name) != nullptr) continue;
    std::vector<std::string> known;
    for (const TensorInfo& input : model.inputs()) known.push_back(input.name);
    fail(option("columns"), ": there is no input named \"", name, "\"", suggestion(name, known));
  }
  ColumnChoice choice{.ids = columns_in(table, id_lists)};
  for (const TensorInfo& input : inputs) {
    ColumnIndices columns = selected_columns(table, input, selected);
    if (columns.empty() && is_input(model, input.name)) {
      columns = trained_columns(table, stored_columns(model), choice.ids);
      if (!columns.empty() && choice.ids.empty()) choice.ids = unused_id_columns(table, columns);
    }
    if (columns.empty() && inputs.size() == 1) {
      choose_by_default(choice, table, input, warn);
      continue;
    }
    if (columns.empty()) {
      require(has_column_named(table, input.name), table.name(), ": no column is named as input \"",
              input.name, "\" is; say ", option("columns", input.name, "COLUMNS"));
      columns = {table.column(input.name)};
    }
    choice.feeds.push_back(required_feed(table, input, columns));
  }
  return choice;
}

}  // namespace netlift::pipeline
