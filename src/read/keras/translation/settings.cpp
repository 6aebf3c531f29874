#include "read/keras/translation/settings.h"

#include <algorithm>

namespace netlift::keras {
namespace {

constexpr RenamedSetting keras1_names[] = {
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

// Settings that cannot change a result at inference. The last five describe the model's input, and
// are read from the first layer's config directly.
constexpr std::string_view harmless_names =
    "name trainable seed rng_type autocast dynamic init unit_forget_bias momentum noise_shape "
    "unroll implementation consume_less dropout recurrent_dropout dropout_W dropout_U "
    "batch_input_shape input_shape input_dtype input_dim input_length";
constexpr std::string_view harmless_endings[] = {"_initializer", "_regularizer", "_constraint",
                                                 "_init"};

bool is_harmless(std::string_view name) {
  return std::ranges::count(split_names(harmless_names), name) > 0 ||
         std::ranges::any_of(harmless_endings, [&](auto ending) { return name.ends_with(ending); });
}

std::string name_for(int position) { return text("argument ", position + 1); }

}  // namespace

LayerSettings::LayerSettings() : Settings("setting", keras1_names) {}

void LayerSettings::add_argument(const std::string& name, Json value) {
  set(name, value);
  argument_names_.insert(name);
}

void LayerSettings::add_argument(int position, Json value) {
  add_argument(name_for(position), value);
}

Json LayerSettings::argument(int position, std::string_view names) {
  Json value = take(name_for(position));
  while (!value && !names.empty()) value = take(pop_name(names));
  return value;
}

std::int64_t LayerSettings::count(std::string_view name, std::int64_t fallback) {
  return counts(name, 1, fallback)[0];
}

std::vector<std::int64_t> LayerSettings::counts(std::string_view name, int rank,
                                                std::int64_t fallback) {
  const Json value = (*this)[name];
  require(value || fallback > 0, subject(name), " is missing");
  Integers result = integers(name, {fallback});
  if (result.size() == 1) result.resize(rank, std::int64_t{result[0]});
  // The bound lets a layer multiply two counts without overflow.
  const auto is_count = [](std::int64_t number) { return number > 0 && number <= INT32_MAX; };
  require(std::ssize(result) == rank && std::ranges::all_of(result, is_count), subject(name),
          " is ", value, " but must be ",
          rank == 1 ? "a positive 32-bit integer" : text(rank, " positive 32-bit integers"));
  return result;
}

void LayerSettings::require_false(std::string_view names) {
  for (const std::string_view name : split_names(names)) {
    if (flag(name)) not_supported(subject(name), " = true is not supported");
  }
}

// An argument is never harmless just because a setting of its name would be.
void LayerSettings::require_all_read() const {
  Settings::require_all_read([&](std::string_view name, const Json&) {
    return argument_names_.contains(name) ? name == "name" : is_harmless(name);
  });
}

}  // namespace netlift::keras
