#pragma once

// CLI11 is slow to compile, so only common_flags.cpp and command_line.cpp include this header.
#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

#include "cli/commands.h"

// The kinds of flag, and the groups of flags, that several commands have.
namespace netlift::cli {

/// A flag that takes one word. `form` stands for that word in the help.
template <class Value>
CLI::Option* add_value(CLI::App& command, const std::string& name, Value& value,
                       const std::string& form, const std::string& help) {
  return command.add_option(name, value, help)->type_name(form);
}

/// A flag that may be given several times. `take` receives the word after each use.
CLI::Option* add_repeated(CLI::App& command, const std::string& name,
                          const std::function<void(const std::string&)>& take,
                          const std::string& form, const std::string& help);
CLI::Option* add_repeated(CLI::App& command, const std::string& name,
                          std::vector<std::string>& words, const std::string& form,
                          const std::string& help);
/// A repeated flag that takes `[NAME=]FILE`.
CLI::Option* add_sources(CLI::App& command, const std::string& name, std::vector<Source>& sources,
                         const std::string& help);

/// A flag that takes one of `choices`, in any letter case.
CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& value,
                        const std::vector<std::string>& choices, const std::string& help);

/// A flag that takes a whole number of at least `min`.
template <class Number>
CLI::Option* add_count(CLI::App& command, const std::string& name, Number& count, int min,
                       const std::string& help) {
  constexpr int max = 10'000'000;
  return add_value(command, name, count, "N", help)->check(CLI::Range(min, max).description(""));
}

void add_threads(CLI::App& command, auto& threads) {
  add_count(command, "--threads", threads, 0, "By default, the cores that the process may use");
}

/// The flag for the member of PredictOptions that has this name. The library parses its word.
CLI::Option* add_predict_option(CLI::App& command, PredictOptions& options, const char* name,
                                const std::string& form, const std::string& help);

void add_precision(CLI::App& command, LoadOptions& options, const std::string& help);
/// `database_help` describes --db.
void add_loading_options(CLI::App& command, Request& request,
                         const std::string& database_help =
                             "MODEL is NAME[@VERSION] in this SQLite file or PostgreSQL URL");
void add_picture_options(CLI::App& command, PredictOptions& options);
void add_table_options(CLI::App& command, PredictOptions& options);
/// --input, the options for pictures and tables, and those of a session.
void add_running_options(CLI::App& command, Request& request);

}  // namespace netlift::cli
