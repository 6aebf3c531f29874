#include "cli/common_flags.h"

#include <algorithm>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "io/pictures/normalization.h"

namespace netlift::cli {
namespace {

void add_database_options(CLI::App& command, DatabaseRequest& database, const std::string& help) {
  CLI::Option* place = add_value(command, "--db", database.place, "FILE|URL", help);
  CLI::Option* table = add_value(command, "--madlib-table", database.madlib_table, "TABLE",
                                 "Read this table of MADlib's, in place of MODEL")
                           ->needs(place)
                           ->excludes("MODEL");
  add_value(command, "--id", database.id, "N", "The model_id or mst_key in that table")
      ->needs(table);
}

std::string preset_help() {
  std::string help = "How the model's pictures were scaled in training. One of:";
  std::size_t count = 0;
  for (const std::string& name : io::preset_names()) {
    help += (count++ % 5 == 0 ? "\n  " : " ") + name;
  }
  return help;
}

CLI::Option* with_choices(CLI::Option* flag, const std::vector<std::string>& choices) {
  const auto chosen = [name = flag->get_name(), choices](const std::string& word) {
    std::string choice = lower_case(word);
    require(std::ranges::count(choices, choice) > 0, name, " cannot be \"", word, "\"",
            suggestion(choice, choices));
    return choice;
  };
  return flag->transform(chosen)->type_name(CLI::detail::join(choices, "|"));
}

}  // namespace

CLI::Option* add_repeated(CLI::App& command, const std::string& name,
                          const std::function<void(const std::string&)>& take,
                          const std::string& form, const std::string& help) {
  const auto take_all = [take](const std::vector<std::string>& words) {
    std::ranges::for_each(words, take);
  };
  // Each use takes one word, so that MODEL may come after it.
  return command.add_option_function<std::vector<std::string>>(name, take_all, help + " (repeats)")
      ->allow_extra_args(false)
      ->type_name(form);
}

CLI::Option* add_repeated(CLI::App& command, const std::string& name,
                          std::vector<std::string>& words, const std::string& form,
                          const std::string& help) {
  const auto add = [&words](const std::string& word) { words.push_back(word); };
  return add_repeated(command, name, add, form, help);
}

CLI::Option* add_sources(CLI::App& command, const std::string& name, std::vector<Source>& sources,
                         const std::string& help) {
  const auto add = [&sources](const std::string& word) { sources.push_back(parse_source(word)); };
  return add_repeated(command, name, add, "[NAME=]FILE", help);
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& value,
                        const std::vector<std::string>& choices, const std::string& help) {
  return with_choices(command.add_option(name, value, help), choices);
}

CLI::Option* add_predict_option(CLI::App& command, PredictOptions& options, const char* name,
                                const std::string& form, const std::string& help) {
  const auto set = [&options, name](const std::string& word) { options.set(name, word); };
  return command.add_option_function<std::string>(option(name), set, help)->type_name(form);
}

void add_precision(CLI::App& command, LoadOptions& options, const std::string& help) {
  const auto set = [&options](const std::string& word) {
    options.precision = word == "fp16" ? Precision::fp16 : Precision::fp32;
  };
  with_choices(command.add_option_function<std::string>("--precision", set, help),
               {"fp32", "fp16"});
}

void add_loading_options(CLI::App& command, Request& request, const std::string& database_help) {
  LoadOptions& load = request.load;
  const auto set_weights = [&load](const std::string& word) { load.weights = word; };
  const auto take_limit = [&request](const std::string& word) {
    set_limit(request.load, word);
    request.has_limits = true;
  };
  add_database_options(command, request.database, database_help);
  command
      .add_option_function<std::string>("--weights", set_weights,
                                        "Weights kept apart from the architecture")
      ->type_name("FILE");
  add_value(command, "--signature", load.signature, "KEY",
            "Which of a SavedModel's signatures to use");
  add_value(command, "--keras-version", load.keras_version, "3.15",
            "The Keras that saved a file which does not say");
  add_value(command, "--keras-backend", load.keras_backend, "NAME",
            "Its backend: tensorflow, theano, cntk, jax or torch");
  add_repeated(command, "--output", load.outputs, "NAME", "Stop at this tensor");
  add_repeated(command, "--shape", std::bind_front(add_shape, std::ref(load)), "[NAME=]1,224,224,3",
               "Fix an input's shape; an inner tensor becomes an input");
  add_repeated(command, "--replace", std::bind_front(add_replacement, std::ref(load)),
               "LAYER=EXPRESSION", "Stand in for a Lambda or custom layer: 'lambda_1=x/127.5-1'");
  add_repeated(command, "--limit", take_limit, "NAME=VALUE",
               "Raise the limit that a refusal names: memory=16G");
  command.add_flag("--json", request.json, "Print one JSON object");
}

void add_picture_options(CLI::App& command, PredictOptions& options) {
  const auto add = [&](const char* name, const char* form, const std::string& help) {
    return add_predict_option(command, options, name, form, help)->group("Pictures");
  };
  CLI::Option* preset = add("preprocess", "PRESET", preset_help());
  add("mean", "M[,M,M]", "Subtract this from pixels that run from 0 to 255")->excludes(preset);
  add("scale", "S[,S,S]", "Then multiply by this, such as 0.5 or 1/255")->excludes(preset);
  command.add_flag("--bgr", options.bgr, "Put blue first, before the mean and the scale")
      ->group("Pictures")
      ->excludes(preset);
  add("resize", "FILTER", "nearest, bilinear (the default), bicubic or lanczos");
  add("background", "white|black|none", "What lies behind transparent parts; none drops alpha");
}

void add_table_options(CLI::App& command, PredictOptions& options) {
  const auto add = [&](const char* name, const char* form, const char* help) {
    add_predict_option(command, options, name, form, help)->group("Tables");
  };
  const auto add_list = [&](const char* name, const char* form, const char* help) {
    const auto set = [&options, name](const std::string& word) { options.set(name, word); };
    add_repeated(command, option(name), set, form, help)->group("Tables");
  };
  add_list("columns", "[INPUT=]A,B,C..F", "Feed these, by name or by number from 1");
  add_list("id_columns", "COLUMN", "Carry this through to the output");
  add("header", "yes|no", "Whether the columns have names");
  add("separator", "C", "One character, or tab or space");
  add("decimal", "point|comma", "The decimal mark");
  add("encoding", "NAME", "Of tables and JSON, such as utf-16");
}

void add_running_options(CLI::App& command, Request& request) {
  add_sources(command, "-i,--input", request.inputs,
              "A .npy, .npz, JSON, CSV, PNG, JPEG or folder of pictures");
  add_threads(command, request.session.threads);
  add_precision(command, request.load, "How weights are stored; by default, as the file has them");
  command.add_flag("--reference", request.session.reference,
                   "Run the plain code of each operator, with no rewrites");
  add_picture_options(command, request.predict);
  add_table_options(command, request.predict);
}

}  // namespace netlift::cli
