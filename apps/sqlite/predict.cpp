#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/error_context.h"
#include "base/host.h"
#include "base/text/strings.h"
#include "netlift/tensor.h"
#include "sqlite/extension.h"
#include "tools/store/clients/sqlite_database.h"
#include "tools/store/scoring/cache.h"
#include "tools/store/scoring/json_row.h"
#include "tools/store/scoring/sql_options.h"

namespace netlift::sqlite {
namespace {

// An element of JSONB starts with a byte whose low half is its type. The high half is its size, or
// from 12 on says that 1, 2, 4 or 8 bytes of size follow.
struct Element {
  enum Type : std::uint8_t { last_constant = 2, last_number = 6, array = 11, object = 12 };

  unsigned type;
  std::string_view payload;
};

std::optional<Element> element_at(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  const unsigned first = static_cast<unsigned char>(bytes[0]);
  std::uint64_t size = first >> 4U;
  const std::size_t header = size < 12 ? 1 : 1 + (1U << (size - 12));
  if (header > bytes.size()) return std::nullopt;
  if (header > 1) size = 0;
  for (const unsigned char byte : bytes.substr(1, header - 1)) size = size << 8U | byte;
  if (size > bytes.size() - header) return std::nullopt;
  return Element{first & 15U, bytes.substr(header, size)};
}

// The bytes of floats often start like JSONB, so a blob counts as JSONB only if every element in it
// is well formed.
bool is_jsonb(std::string_view blob) {
  const char* const end = blob.data() + blob.size();
  const std::optional<Element> whole = element_at(blob);
  if (!whole || whole->type < Element::array || std::to_address(whole->payload.end()) != end) {
    return false;
  }
  for (std::string_view rest = blob; !rest.empty();) {
    const std::optional<Element> element = element_at(rest);
    if (!element || element->type > Element::object) return false;
    const auto [type, payload] = *element;
    const bool is_well_formed =
        type <= Element::last_constant ? payload.empty()
        : type <= Element::last_number
            ? !payload.empty() && payload.find_first_not_of("0123456789+-.eE") == payload.npos
            : type >= Element::array || whole->type == Element::object;
    if (!is_well_formed) return false;
    rest = {payload.data() + (type >= Element::array ? 0 : payload.size()), end};
  }
  return true;
}

bool is_json_text(std::string_view blob) {
  const std::string_view core = trimmed(blob);
  const bool is_closed = (core.starts_with('[') && core.ends_with(']')) ||
                         (core.starts_with('{') && core.ends_with('}'));
  return is_closed &&
         std::ranges::all_of(core, [](unsigned char byte) { return byte >= '\t' && byte <= '~'; });
}

// A blob of little-endian float32 as a flat tensor. Fails if the blob is JSON, as text or as
// JSONB, whose bytes would otherwise be scored as if they were numbers.
Tensor parse_float_blob(std::string_view blob) {
  require(!is_jsonb(blob), "the blob is JSONB, not float32 values; wrap it in json()");
  require(!is_json_text(blob), "the blob is JSON, not float32 values; cast it to text");
  require(blob.size() % 4 == 0, "a blob holds float32 values, so it cannot have ", blob.size(),
          " bytes");
  Tensor tensor = Tensor::uninitialized(DType::float32, {std::ssize(blob) / 4});
  std::ranges::copy(std::as_bytes(std::span(blob)), tensor.bytes().begin());
  return tensor;
}

using Arguments = std::span<sqlite3_value*>;
using Answer = void (*)(sqlite3_context*, store::JsonRow&);

// SQLITE_RESULT_SUBTYPE, which SQLite needs since 3.45 and ignored before.
constexpr int result_subtype_flag = 0x001000000;

template <class Held>
void destroy(void* held) {
  delete static_cast<Held*>(held);
}

// The model that the first argument names. It is attached to that argument, and if the argument is
// a constant SQLite keeps it until the statement ends, so that later rows need no lookup.
std::shared_ptr<store::Scorer> scorer_for(sqlite3_context* context, std::string_view name) {
  using Attached = std::shared_ptr<store::Scorer>;
  if (const void* known = sqlite3_get_auxdata(context, 0))
    return *static_cast<const Attached*>(known);
  auto& cache = **static_cast<std::shared_ptr<store::ScorerCache>*>(sqlite3_user_data(context));
  store::SqliteDatabase database(sqlite3_context_db_handle(context));
  const Host host;
  Attached scorer = cache.stored(database, name);
  sqlite3_set_auxdata(context, 0, new Attached(scorer), destroy<Attached>);
  return scorer;
}

std::string_view bytes_in(sqlite3_value* blob) {
  const auto* start = static_cast<const char*>(sqlite3_value_blob(blob));
  return {start, static_cast<std::size_t>(sqlite3_value_bytes(blob))};
}

// Returns false if the value is JSON's null.
bool add_input(store::JsonRow& row, std::string_view name, sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_BLOB: row.add(name, parse_float_blob(bytes_in(value))); return true;
    // As text, a real number would keep only 15 digits.
    case SQLITE_FLOAT:
      row.add(name, Tensor::of<double>({}, {sqlite3_value_double(value)}));
      return true;
    default: return row.add(name, text_in(value));
  }
}

bool add_inputs(store::JsonRow& row, Arguments values) {
  if (values.size() == 1) return add_input(row, {}, values[0]);
  for (; !values.empty(); values = values.subspan(2)) {
    require(!text_in(values[0]).empty(), "an input's name is empty");
    if (!add_input(row, text_in(values[0]), values[1])) return false;
  }
  return true;
}

template <Answer answer>
void score(sqlite3_context* context, int count, sqlite3_value** values) noexcept try {
  const OptionSpelling spelling(store::spell_for_sql);
  const Arguments arguments(values, count);
  require(count == 2 || (count > 2 && count % 2 == 1),
          "after the model's name comes one input, or pairs of a name and an input");
  const auto is_null = [](sqlite3_value* value) {
    return sqlite3_value_type(value) == SQLITE_NULL;
  };
  if (std::ranges::any_of(arguments, is_null)) return;
  const std::string_view name = text_in(arguments[0]);
  const std::shared_ptr<store::Scorer> scorer = scorer_for(context, name);
  with_context(name, [&] {
    store::JsonRow row(*scorer);
    if (add_inputs(row, arguments.subspan(1))) answer(context, row);
  });
} catch (const std::exception& error) {
  sqlite3_result_error(context, error.what(), -1);
  sqlite3_result_error_code(context, result_code_of(error));
}

void return_outputs(sqlite3_context* context, store::JsonRow& row) {
  result_text(context, row.answer());
  // This subtype marks the text as JSON, so SQLite's JSON functions nest it and do not quote it.
  sqlite3_result_subtype(context, 'J');
}

void return_class(sqlite3_context* context, store::JsonRow& row) {
  sqlite3_result_int64(context, store::top_class(row.score()));
}

}  // namespace

// Neither function is deterministic, since a name can come to stand for another model. Both are
// innocuous, and so allowed in views under trusted_schema = OFF: they change nothing, and read only
// the database.
int add_predict_functions(sqlite3* connection) try {
  using Shared = std::shared_ptr<store::ScorerCache>;
  const Shared cache = std::make_shared<store::ScorerCache>();
  const auto add = [&](const char* name, int flags, auto function) {
    return sqlite3_create_function_v2(connection, name, -1, SQLITE_UTF8 | SQLITE_INNOCUOUS | flags,
                                      new Shared(cache), function, nullptr, nullptr,
                                      destroy<Shared>);
  };
  const int status = add("netlift_predict", result_subtype_flag, score<return_outputs>);
  return status == SQLITE_OK ? add("netlift_class", 0, score<return_class>) : status;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

}  // namespace netlift::sqlite
