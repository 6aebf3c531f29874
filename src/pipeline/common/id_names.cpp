#include "pipeline/common/columns.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text/strings.h"

namespace netlift::pipeline {
namespace {

constexpr auto id_words = std::to_array<std::string_view>({"id", "uuid", "guid", "identifier"});

// These mark an id only as the whole name, since a "heat index" is a measurement.
constexpr auto row_counters = std::to_array<std::string_view>(
    {"", "index", "idx", "level0", "row", "rownames", "rowname", "nr", "sno", "slno", "srno",
     "serial", "pk", "uid", "oid", "fid"});

// A "customer number" is an id, where a "room number" or a "visit number" may be a count.
constexpr auto numbered_things = std::to_array<std::string_view>(
    {"account",  "case",        "claim",  "client",  "contract",    "cust",       "customer",
     "employee", "emp",         "id",     "image",   "invoice",     "item",       "loan",
     "member",   "movie",       "object", "order",   "participant", "passenger",  "patient",
     "person",   "phone",       "policy", "product", "record",      "respondent", "roll",
     "row",      "sample",      "serial", "session", "store",       "student",    "subject",
     "ticket",   "transaction", "user"});
constexpr auto number_endings = std::to_array<std::string_view>(
    {"id", "no", "nr", "nbr", "num", "number", "codenumber", "key", "index", "idx"});

// No rule tells "houseid" from "humid" or "paid", so an "id" that is joined to the word before it
// counts only after these words.
constexpr auto other_things_with_ids = std::to_array<std::string_view>(
    {"application", "author", "book",   "booking", "car",    "company",   "device", "doc",
     "entry",       "event",  "file",   "game",    "house",  "household", "job",    "listing",
     "player",      "post",   "review", "school",  "sensor", "site",      "song",   "station",
     "team",        "trip",   "tweet",  "txn",     "unique", "vehicle",   "video",  "visit"});

// Splits a name into lower-case words. "PassengerId", "passenger_id" and "PASSENGER ID" all give
// "passenger" and "id".
std::vector<std::string> words_in(std::string_view name) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  std::string spaced;
  for (const char letter : name) {
    if (is_capital(letter) && !spaced.empty() && is_small(spaced.back())) spaced += ' ';
    spaced += std::string_view("_-.:/#").find(letter) == name.npos ? letter : ' ';
  }
  std::vector<std::string> words;
  for (std::string_view rest = trimmed(spaced); !rest.empty();) {
    const std::string& word = words.emplace_back(lower_case(rest.substr(0, rest.find(' '))));
    rest = trimmed(rest.substr(word.size()));
  }
  return words;
}

}  // namespace

bool is_id_name(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  std::string joined;
  for (const std::string& word : words) joined += word;
  const auto is_among = [](std::string_view word, const auto& list) {
    return std::ranges::count(list, word) > 0;
  };
  // "No" is matched in this letter case only, because "NO" is nitric oxide.
  if (is_among(joined, row_counters) || name == "No" || name == "No." ||
      name.starts_with("Unnamed: 0") || name.starts_with("__index_level_")) {
    return true;
  }
  // "has_id" is a flag.
  if (words.front() == "has" || words.front() == "is") return false;
  const auto is_id_word = [&](const std::string& word) { return is_among(word, id_words); };
  const auto is_numbered = [&](std::string_view thing) {
    return joined.starts_with(thing) && is_among(joined.substr(thing.size()), number_endings);
  };
  return std::ranges::any_of(words, is_id_word) ||
         std::ranges::any_of(numbered_things, is_numbered) ||
         (joined.ends_with("id") &&
          is_among(joined.substr(0, joined.size() - 2), other_things_with_ids));
}

}  // namespace netlift::pipeline
