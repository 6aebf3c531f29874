#include "read/keras/settings.h"

#include <algorithm>

namespace netlift::keras {
namespace {

constexpr std::pair<std::string_view, std::string_view> keras1_names[] = {
    {"units", "output_dim"},
    {"filters", "nb_filter"},
    {"use_bias", "bias"},
    {"padding", "border_mode"},
    {"data_format", "dim_ordering"},
    {"strides", "subsample"},
    {"strides", "subsample_length"},
    {"strides", "stride"},
    {"dilation_rate", "atrous_rate"},
    {"kernel_size", "filter_length"},
    {"pool_size", "pool_length"},
    {"size", "length"},
    {"rate", "p"},
    {"stddev", "sigma"},
    {"recurrent_activation", "inner_activation"},
};

// clang-format off
constexpr std::string_view hints[] = {
    "name", "trainable", "seed", "rng_type", "autocast", "dynamic",
    "init", "unit_forget_bias", "momentum", "noise_shape", "unroll", "implementation",
    "consume_less", "dropout", "recurrent_dropout", "dropout_W", "dropout_U",
    // What a first layer says about the model's input.
    "batch_input_shape", "input_shape", "input_dtype", "input_dim", "input_length",
};
// clang-format on
constexpr std::string_view hint_endings[] = {"_initializer", "_regularizer", "_constraint",
                                             "_init"};

bool is_hint(std::string_view key) {
  return std::ranges::count(hints, key) > 0 ||
         std::ranges::any_of(hint_endings, [&](auto ending) { return key.ends_with(ending); });
}

std::string key_of(int position) { return text("argument ", position + 1); }

template <class Result>
Result converted(std::string_view key, Json value, Result (Json::*convert)() const) {
  try {
    return (value.*convert)();
  } catch (const Error& error) {
    fail("the setting \"", key, "\": ", error);
  }
}

}  // namespace

void Settings::set(int position, Json value) { pass(key_of(position), value); }

Json Settings::take(std::string_view key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return {};
  found->second.is_read = true;
  return found->second.value;
}

Json Settings::operator[](std::string_view key) {
  Json value = take(key);
  for (const auto& [name, old_name] : keras1_names) {
    if (!value.exists() && name == key) value = take(old_name);
  }
  return value;
}

Json Settings::argument(int position, std::initializer_list<std::string_view> keys) {
  Json value = take(key_of(position));
  for (const std::string_view key : keys) {
    if (!value && entries_.contains(key)) value = take(key);
  }
  return value;
}

void Settings::ignore(std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) (*this)[key];
}

bool Settings::flag(std::string_view key, bool fallback) {
  const Json value = (*this)[key];
  return value ? converted(key, value, &Json::boolean) : fallback;
}

double Settings::number(std::string_view key, double fallback) {
  const Json value = (*this)[key];
  return value ? converted(key, value, &Json::number) : fallback;
}

std::int64_t Settings::integer(std::string_view key, std::int64_t fallback) {
  const Json value = (*this)[key];
  return value ? converted(key, value, &Json::integer) : fallback;
}

std::string Settings::string(std::string_view key, std::string_view fallback) {
  const Json value = (*this)[key];
  return value ? converted(key, value, &Json::string) : std::string(fallback);
}

std::int64_t Settings::count(std::string_view key, std::int64_t fallback) {
  return counts(key, 1, fallback)[0];
}

std::vector<std::int64_t> Settings::counts(std::string_view key, int rank, std::int64_t fallback) {
  const Json value = (*this)[key];
  require(value || fallback > 0, "the setting \"", key, "\" is missing");
  std::vector<std::int64_t> result{fallback};
  if (value) result = converted(key, value, &Json::integers);
  if (result.size() == 1) result.resize(rank, std::int64_t{result[0]});
  // The bound lets a layer multiply two counts without overflow.
  const auto is_count = [](std::int64_t number) { return number > 0 && number <= INT32_MAX; };
  require(std::ssize(result) == rank && std::ranges::all_of(result, is_count), "the setting \"",
          key, "\" is ", value, " but must be ",
          rank == 1 ? "a positive 32-bit integer" : text(rank, " positive 32-bit integers"));
  return result;
}

void Settings::require_all_read() const {
  for (const auto& [key, entry] : entries_) {
    if (entry.is_read || !entry.value || (entry.is_argument ? key == "name" : is_hint(key)))
      continue;
    not_supported(entry.is_argument ? "the call's \"" : "the setting \"", key, "\" = ", entry.value,
                  " is not supported");
  }
}

}  // namespace netlift::keras
