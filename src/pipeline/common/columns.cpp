#include "cli/columns.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "cli/id_names.h"
#include "cli/terminal.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::cli {
namespace {

using Sizes = std::vector<std::int64_t>;

// `sizes` with the one that may be free chosen so that they hold `count` values.
std::optional<Sizes> holding(std::span<const std::int64_t> given, std::int64_t count) {
  Sizes sizes(given.begin(), given.end());
  const auto free = std::ranges::find(sizes, free_size);
  if (std::ranges::count(sizes, free_size) > 1) return std::nullopt;
  if (free != sizes.end()) *free = count / std::max<std::int64_t>(-product(sizes), 1);
  return product(sizes) == count ? std::optional(sizes) : std::nullopt;
}

std::optional<ColumnFeed> feed_from(const TensorInfo& input, const Columns& columns) {
  using Form = ColumnFeed::Form;
  if (columns.empty()) return std::nullopt;
  const Sizes shape = input.shape.value_or(Sizes{free_size, free_size});
  const auto as = [&](Form form, std::size_t first_axis) -> std::optional<ColumnFeed> {
    if (first_axis > shape.size()) return std::nullopt;
    const std::optional<Sizes> row = holding(std::span(shape).subspan(first_axis), columns.size());
    return row ? std::optional(ColumnFeed{input, columns, form, *row}) : std::nullopt;
  };
  std::optional<ColumnFeed> example = as(Form::example, 1);
  std::optional<ColumnFeed> step = shape.size() > 2 ? as(Form::step, 2) : std::nullopt;
  // A sequence of free length is one long one, not many of a single step.
  if (step && (!example || shape[1] == free_size)) return step;
  return example || shape.size() > 1 ? example : as(Form::input, 0);
}

std::string names_of(const io::TableReader& table, const Columns& columns) {
  return quoted_list(names_at(table, columns));
}

ColumnFeed required_feed(const io::TableReader& table, const TensorInfo& input,
                         const Columns& columns) {
  if (std::optional<ColumnFeed> feed = feed_from(input, columns)) return *std::move(feed);
  require(!columns.empty(), table.name(), ": no column holds numbers; see --separator");
  fail(table.name(), ": \"", input.name, "\" has the shape ", shape_text(input), ", which ",
       columns.size(), columns.size() == 1 ? " column does" : " columns do", " not fit (",
       names_of(table, columns), "); choose with --columns, or set one aside with --id-column");
}

// From "a,b,c..f".
Columns listed_columns(const io::TableReader& table, std::string_view list) {
  const auto is_name = [&](std::string_view word) {
    return std::ranges::count(table.names(), word) > 0;
  };
  if (is_name(list)) return {table.column(list)};
  Columns columns;
  for (const std::string_view item : split_at_commas(list)) {
    const std::size_t dots = is_name(item) ? item.npos : item.find("..");
    const std::size_t first = table.column(item.substr(0, dots));
    const std::size_t last = dots == item.npos ? first : table.column(item.substr(dots + 2));
    require(first <= last, table.name(), ": the columns \"", item, "\" run backwards");
    for (std::size_t column = first; column <= last; ++column) columns.push_back(column);
  }
  return columns;
}

// What --columns gives for an input; nothing if it does not name it.
Columns asked_columns(const io::TableReader& table, const TensorInfo& input,
                      const std::vector<std::string>& words) {
  Columns columns;
  for (const std::string& word : words) {
    const auto [name, list] = split_name(word);
    if (!name.empty() && name != input.name) continue;
    std::ranges::copy(listed_columns(table, list), std::back_inserter(columns));
  }
  return columns;
}

// The ids and the text among the columns that feed nothing.
Columns spare_ids(const io::TableReader& table, const Columns& used) {
  Columns ids;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const bool is_id = is_id_name(table.names()[column]) || !table.is_numeric(column);
    if (is_id && std::ranges::count(used, column) == 0) ids.push_back(column);
  }
  return ids;
}

// Without it, each later column would take the place of the one before.
void refuse_blank_among(const io::TableReader& table, const Columns& used, const Columns& texts) {
  for (const std::size_t column : texts) {
    require(!table.is_blank(column) || used.empty() || column > used.back(), table.name(),
            ": the column \"", table.names()[column],
            "\" has no values; if the model does not take it, choose with --columns");
  }
}

// Every column but the ids or, if those are too many, every column of numbers. What is left out
// is carried through, unless ids were asked for.
void choose_the_rest(ColumnChoice& choice, const io::TableReader& table, const TensorInfo& input) {
  Columns used;
  Columns ids;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (std::ranges::count(choice.ids, column) > 0) continue;
    const std::string& name = table.names()[column];
    // A model may ask for an id by its input's name.
    (is_id_name(name) && lower_case(name) != lower_case(input.name) ? ids : used).push_back(column);
  }
  Columns left_out;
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
          "); choose with --columns");
  left_out.insert(left_out.end(), ids.begin(), ids.end());
  std::ranges::sort(left_out);
  if (!left_out.empty()) {
    print_note(text(table.name(), ": ", names_of(table, left_out), " taken as text or ids, not fed",
                    " to the model", used.empty() ? "" : ", which gets ", names_of(table, used),
                    " (see --columns)"));
  }
  choice.feeds.push_back(required_feed(table, input, used));
  if (choice.ids.empty()) choice.ids = left_out;
}

bool has_column_named(const io::TableReader& table, const std::string& name) {
  const auto matches = [&](const std::string& one) { return lower_case(one) == lower_case(name); };
  return table.has_header() && std::ranges::any_of(table.names(), matches);
}

}  // namespace

Columns columns_in(const io::TableReader& table, const std::vector<std::string>& lists) {
  Columns columns;
  for (const std::string& list : lists) {
    std::ranges::copy(listed_columns(table, list), std::back_inserter(columns));
  }
  return columns;
}

Columns trained_columns(const io::TableReader& table, const TrainedColumns& trained,
                        const Columns& ids) {
  Columns columns;
  if (table.has_header() && !trained.names.empty()) {
    with_context("the model was trained on columns by name (see --columns)", [&] {
      for (const std::string& name : trained.names) columns.push_back(table.column(name));
    });
    return columns;
  }
  for (const std::string& number : trained.numbers) {
    std::from_chars(number.data(), number.data() + number.size(), columns.emplace_back());
    --columns.back();
  }
  const std::size_t width = table.names().size();
  const auto is_unfit = [&](std::size_t column) {
    return column >= width || is_id_name(table.names()[column]) ||
           std::ranges::count(ids, column) > 0;
  };
  if (text(width) == trained.width && std::ranges::none_of(columns, is_unfit)) return columns;
  require(std::ranges::is_sorted(columns), table.name(), ": the model was trained on the columns ",
          quoted_list(trained.numbers), " of ", trained.width, ", and this table has ", width,
          "; give their order with --columns");
  return {};
}

std::vector<std::string> names_at(const io::TableReader& table, const Columns& columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(table.names()[column]);
  return names;
}

void read_cells(const io::TableReader& table, const Columns& columns, Tensor& row) {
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
                            const Model& model, const TableRequest& request) {
  for (const std::string& word : request.columns) {
    const std::string name = split_name(word).name;
    require(!name.empty() || inputs.size() == 1,
            "the table feeds several inputs, so say --columns INPUT=COLUMNS");
    if (name.empty() || find_tensor(model, name) != nullptr) continue;
    std::vector<std::string> known;
    for (const TensorInfo& input : model.inputs()) known.push_back(input.name);
    fail("--columns: there is no input named \"", name, "\"", suggestion(name, known));
  }
  ColumnChoice choice{.ids = columns_in(table, request.ids)};
  for (const TensorInfo& input : inputs) {
    Columns columns = asked_columns(table, input, request.columns);
    if (columns.empty() && std::ranges::count(model.inputs(), input.name, &TensorInfo::name) > 0) {
      columns = trained_columns(table, remembered_columns(model), choice.ids);
      if (!columns.empty() && choice.ids.empty()) choice.ids = spare_ids(table, columns);
    }
    if (columns.empty() && inputs.size() == 1) {
      choose_the_rest(choice, table, input);
      continue;
    }
    if (columns.empty()) {
      require(has_column_named(table, input.name), table.name(), ": no column is named as input \"",
              input.name, "\" is; say --columns ", input.name, "=COLUMNS");
      columns = {table.column(input.name)};
    }
    choice.feeds.push_back(required_feed(table, input, columns));
  }
  return choice;
}

}  // namespace netlift::cli
