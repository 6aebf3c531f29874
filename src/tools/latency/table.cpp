#include "tools/latency/table.h"

#include <array>
#include <charconv>

#include "backends/cpu/kernels/packing.h"
#include "backends/cpu/kernels/thread_pool.h"
#include "base/fail.h"
#include "tools/latency/words.h"

namespace netlift::latency {
namespace {

constexpr std::string_view title = "netlift latency table, format ";
constexpr std::int64_t format_version = 1;

std::string rounded(double number) {
  std::array<char, 32> digits{};
  const auto end =
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 4);
  return {digits.begin(), end.ptr};
}

// Takes the first word off the line.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t", word.size())));
  return word;
}

Precision precision_named(std::string_view name) {
  for (const Precision precision : {Precision::as_saved, Precision::fp32, Precision::fp16}) {
    if (name_of(precision) == name) return precision;
  }
  fail("there is no precision \"", name, "\"");
}

// The lines of a table that are neither costs nor times, by their first word.
struct TableHeader {
  std::map<std::string_view, std::string_view> values;

  std::string_view operator[](std::string_view name) const {
    require(values.contains(name), "the table does not give its ", name);
    return values.at(name);
  }

  std::int64_t count(std::string_view name, std::int64_t least, std::int64_t most) const {
    const std::int64_t number = whole_number((*this)[name]);
    require(number >= least && number <= most, "the table's ", name, " must be from ", least,
            " to ", most, ", not ", number);
    return number;
  }
};

}  // namespace

std::string_view name_of(Precision precision) {
  if (precision == Precision::as_saved) return "as-saved";
  return precision == Precision::fp16 ? "fp16" : "fp32";
}

bool Table::recognizes(std::string_view content) {
  return content.substr(0, 4096).find(title) != content.npos;
}

Table Table::parse(std::string_view content) {
  Table table;
  TableHeader settings;
  bool has_begun = false;
  bool has_ended = false;
  for_each_line(content, [&](std::string_view line) {
    if (line.starts_with(title)) {
      require(!has_begun, "a second table starts here");
      require(whole_number(line.substr(title.size())) == format_version, ErrorKind::unsupported,
              "this netlift reads format ", format_version, "; the table needs a later one");
      has_begun = true;
      return;
    }
    const std::string_view word = take_word(line);
    if (!has_begun || word.starts_with('#')) return;
    if (word == "end") {
      has_ended = true;
    } else if (word == "cost" || word == "time") {
      const double milliseconds = real_number(take_word(line));
      (word == "cost" ? table.costs : table.entries)[std::string(line)] = milliseconds;
    } else {
      settings.values[word] = line;
    }
  });
  require(has_ended, "the table is cut short");
  constexpr std::int64_t most_cache_bytes = std::int64_t{1} << 32;
  table.version = settings["netlift"];
  table.cpu = settings["cpu"];
  table.target = {
      .name = std::string(settings["simd"]),
      .lanes = static_cast<int>(settings.count("lanes", 1, kernels::panel_width)),
      .registers = static_cast<int>(settings.count("registers", 1, 256)),
      .l1_bytes = settings.count("l1_bytes", 1024, most_cache_bytes),
      .l2_bytes = settings.count("l2_bytes", 1024, most_cache_bytes),
      .threads = static_cast<int>(settings.count("threads", 1, kernels::ThreadPool::most_threads))};
  table.precision = precision_named(settings["precision"]);
  table.call_milliseconds = real_number(settings["call_ms"]);
  table.noise = real_number(settings["noise"]);
  table.spread = real_number(settings["spread"]);
  if (whole_number(settings["counting"]) != counting_version) table.fit();
  return table;
}

std::string Table::to_text() const {
  std::string content =
      text(title, format_version, "\nnetlift ", version, "\ncpu ", cpu, "\nsimd ", target.name,
           "\nlanes ", target.lanes, "\nregisters ", target.registers, "\nl1_bytes ",
           target.l1_bytes, "\nl2_bytes ", target.l2_bytes, "\nthreads ", target.threads,
           "\nprecision ", name_of(precision), "\ncall_ms ", rounded(call_milliseconds), "\nnoise ",
           rounded(noise), "\nspread ", rounded(spread), "\ncounting ", counting_version, "\n\n");
  for (const auto& [kind, cost] : costs) content += text("cost ", rounded(cost), " ", kind, "\n");
  content += "\n";
  for (const auto& [key, time] : entries) content += text("time ", rounded(time), " ", key, "\n");
  return content + "end\n";
}

void Table::fit() {
  std::vector<Sample> samples;
  for (const auto& [key, milliseconds] : entries) {
    samples.push_back({work_of(Key::parse(key), target), milliseconds});
  }
  costs = fit_costs(samples);
}

}  // namespace netlift::latency
