// The commands, their flags and their help.
#include <array>
#include <cstdio>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "netlift/version.h"

namespace netlift::cli {
namespace {

CLI::App& add_command(CLI::App& app, Request& request, const std::string& name,
                      const std::string& summary, const std::string& example) {
  CLI::App& command = *app.add_subcommand(name, summary);
  command.footer("Example:\n  netlift " + name + " " + example);
  add_value(command, "MODEL", request.model, "", "A file or a folder, as its framework saved it");
  add_loading_options(command, request);
  return command;
}

// A mistyped flag often shows up as a missing required one, so this runs after every parse error,
// to name the real cause.
void refuse_unknown_words(const CLI::App& command) {
  for (const std::string& word : command.remaining()) {
    std::vector<std::string> known;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : command.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
      const std::string name = word.substr(0, word.find('='));
      fail(command.get_name(), " has no option ", name, suggestion(name, known));
    }
    for (const CLI::App* inner : command.get_subcommands(nullptr))
      known.push_back(inner->get_name());
    require(known.empty(), "there is no command \"", word, "\"", suggestion(word, known));
    require(command.get_option_no_throw("--input") == nullptr, "\"", word,
            "\" follows no option; give each input with --input, or pictures as a folder");
  }
  for (const CLI::App* inner : command.get_subcommands()) refuse_unknown_words(*inner);
}

// The command that was chosen, with its parents: "netlift latency predict".
std::string words_of(const CLI::App& command) {
  const std::vector<CLI::App*> inner = command.get_subcommands();
  return command.get_name() + (inner.empty() ? "" : " " + words_of(*inner[0]));
}

// In many other programs --output names the file to write, so users mistake it for -o.
std::string_view advice_on(const Request& request) {
  const auto names_a_file = [](const std::string& name) {
    constexpr std::array kinds{".csv", ".html", ".json", ".npy", ".npz", ".onnx", ".png", ".svg"};
    return std::ranges::count(kinds, io::extension_of(name)) > 0;
  };
  return std::ranges::any_of(request.load.outputs, names_a_file)
             ? "\n--output names a tensor, and -o the file to write"
             : "";
}

class CommandLine {
 public:
  CommandLine() {
    request_.predict.on_note = print_data_note;
    app_.set_version_flag("--version", "netlift " + std::string(version()));
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(32);
    add_inspect();
    add_view();
    add_run();
    add_check();
    add_bench();
    add_convert();
    add_latency();
    add_store();
    add_fit();
    app_.footer(
        "Example:\n  netlift inspect model.h5\n"
        "  netlift run model.h5 --input cat.jpg --preprocess unit\n\n"
        "`netlift COMMAND --help` gives a command's options and an example.\n"
        "Exit status: 0 done, 1 check found a difference, 2 refused.");
  }

  Status execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) {
        app_.exit(error);
        return Status::done;
      }
      refuse_unknown_words(app_);
      fail(error.what(), "; see `", words_of(app_), " --help`", advice_on(request_));
    } catch (const Error& error) {
      fail(error, advice_on(request_));
    }
    if (!app_.get_subcommands().empty()) return status_;
    std::fputs(app_.help().c_str(), stderr);
    return Status::refused;
  }

 private:
  void add_inspect() {
    CLI::App& command =
        add_command(app_, request_, "inspect",
                    "Show a model's layers, its cost, and what would stop it running",
                    "model.h5 --save-weights weights.npz");
    add_value(command, "--save-weights", inspect_.save_weights, "FILE.npz",
              "Write every weight as LAYER/NAME");
    command.add_flag("--simplified", inspect_.simplified,
                     "Show the graph after netlift's rewrites");
    command.callback([this] { inspect(request_, inspect_); });
  }

  void add_view() {
    CLI::App& command = add_command(app_, request_, "view", "Draw a model as a web page or an SVG",
                                    "model.keras --measure -o model.html");
    add_value(command, "-o,--save", view_.save, "FILE",
              "A .html or .svg file; by default MODEL.html, here");
    command.add_flag("--simplified", view_.simplified, "Show the graph after netlift's rewrites");
    add_choice(command, "--color", view_.color, {"type", "macs", "measured", "predicted"},
               "What a layer's colour stands for");
    command.add_flag("--measure", view_.measure, "Time the layers, as `bench --layers` does");
    add_value(command, "--table", view_.table, "FILE",
              "Predict the layers' times from this latency table");
    add_running_options(command, request_);
    command.remove_option(command.get_option("--reference"));
    command.callback([this] { view(request_, view_); });
  }

  void add_run() {
    CLI::App& command =
        add_command(app_, request_, "run", "Run a model on arrays, tables or pictures",
                    "resnet50.keras --input cat.jpg --preprocess resnet50 --labels classes.txt");
    add_running_options(command, request_);
    add_repeated(
        command, "--feedback", [this](const std::string& word) { add_feedback(request_, word); },
        "INPUT=OUTPUT", "Give this input what that output was for the previous row");
    add_value(command, "-o,--save", run_target_, "PATH",
              "Write the outputs as .npz, .npy, .csv, .json, .png or FOLDER/");
    CLI::Option* labels = add_predict_option(command, request_.predict, "labels", "FILE",
                                             "Class names: one to a line, or JSON");
    add_predict_option(command, request_.predict, "labels_encoding", "NAME",
                       "Of that file, if it is not UTF-8")
        ->needs(labels);
    add_count(command, "--top", request_.predict.top, 1, "Show this many classes; 5 by default");
    add_predict_option(command, request_.predict, "range", "BLACK,WHITE",
                       "Of an output that is written as PNG, such as 0,1")
        ->group("Pictures");
    command
        .add_flag("--exact-text", request_.predict.exact_text,
                  "In a CSV, put no ' before text that looks like a formula")
        ->group("Tables");
    add_seed(command);
    command.callback([this] { run(request_, run_target_); });
  }

  void add_seed(CLI::App& command) {
    add_value(command, "--seed", request_.seed, "N", "Makes a model's random operators repeatable");
  }

  void add_check() {
    CLI::App& command = add_command(app_, request_, "check", "Compare a run with known outputs",
                                    "model.h5 --input x.npy --expect y.npy --expect conv1=c1.npy");
    add_running_options(command, request_);
    add_sources(command, "--expect", check_.expectations,
                "A .npy or .npz of known values, of any tensor")
        ->required();
    add_value(command, "--tolerance", check_.tolerance, "SHARE",
              "Largest error, as a share of the largest expected value; 1e-4, or 1e-2 with "
              "16-bit weights");
    add_seed(command);
    command.callback([this] { status_ = check(request_, check_); });
  }

  void add_bench() {
    CLI::App& command = add_command(app_, request_, "bench",
                                    "Time a model, on random inputs and weights unless given some",
                                    "model.keras --threads 1 --layers");
    add_running_options(command, request_);
    command.add_flag("--layers", bench_.layers, "Split the time by layer")->excludes("--reference");
    add_count(command, "--runs", bench_.runs, 1, "Timed runs; by default, a second's worth");
    add_count(command, "--warmup", bench_.warmup, 0, "Untimed runs after the first; 3 by default");
    add_count(command, "--batch,--batch-size", bench_.batch, 1,
              "The size of a free batch; 1 by default");
    add_value(command, "--seed", bench_.seed, "N", "Of the random inputs and weights");
    command.callback([this] { bench(request_, bench_); });
  }

  void add_convert() {
    CLI::App& command = add_command(app_, request_, "convert",
                                    "Write a model as ONNX or for PaddlePaddle, and check it",
                                    "model.h5 --to onnx -o model.onnx");
    add_running_options(command, request_);
    command.remove_option(command.get_option("--reference"));
    ConvertOptions& options = convert_.options;
    add_choice(command, "--to", convert_.to, {"onnx", "paddle"},
               "May be left out if PATH ends in .onnx");
    add_value(command, "-o,--save", convert_.save, "PATH",
              "An ONNX file, or a folder for PaddlePaddle")
        ->required();
    command.add_flag("--channels-first", options.channels_first, "Take and give images as NCHW");
    add_value(command, "--tolerance", options.tolerance, "SHARE",
              "Of the check; 1e-4 of the largest value by default, or 1e-2 with fp16");
    add_value(command, "--opset", options.opset, "N",
              "11 to 23; by default 17, or 18 if the model needs it")
        ->group("ONNX");
    command
        .add_flag("--external-data", options.external_data,
                  "Put the weights in a file beside PATH, as is done above 2 GB")
        ->group("ONNX");
    add_repeated(command, "--metadata", std::bind_front(add_metadata, std::ref(options)),
                 "KEY=TEXT", "Store this with the model")
        ->group("ONNX");
    command.callback([this] { convert(request_, convert_); });
  }

  CLI::App& add_latency_command(
      CLI::App& latency, const std::string& name,
      const std::function<void(const Request&, const LatencyRequest&)>& action,
      const std::string& summary, const std::string& example) {
    CLI::App& command = *latency.add_subcommand(name, summary);
    command.footer("Example:\n  netlift latency " + name + " " + example);
    CLI::Option* models = add_value(command, "MODEL", latency_.models, "", "It needs no weights");
    if (name == "keys") {
      models->expected(1)->allow_extra_args(false);
    } else {
      add_value(command, "--table", latency_.table, "FILE", "The latency table")->required();
    }
    add_loading_options(command, request_);
    if (name == "keys" || name == "calibrate") {
      add_threads(command, latency_.threads);
      add_precision(command, request_.load,
                    "How weights are stored; by default, as each file has them");
      add_choice(command, "--style", latency_.style, {"netlift", "paddleslim"},
                 "Whose keys to use");
      add_choice(command, "--spelling", latency_.spelling, {"evaluator", "light-nas"},
                 "Which of PaddleSlim's formats; by default the evaluator's");
    }
    command.callback([this, action, name] {
      const std::string& table = request_.database.madlib_table;
      if (!table.empty()) latency_.models = {table};
      if (latency_.models.empty() && name != "calibrate") throw CLI::RequiredError("MODEL");
      action(request_, latency_);
    });
    return command;
  }

  void add_latency() {
    CLI::App& latency =
        *app_.add_subcommand("latency", "Predict a model's time without running it");
    latency.require_subcommand(1)->footer(
        "Example:\n  netlift latency calibrate --table here.txt\n"
        "  netlift latency predict model.json --table here.txt");
    const auto add_seconds = [&](CLI::App& command, const std::string& help) {
      add_value(command, "--seconds", latency_.seconds, "S", help)
          ->check(CLI::Range(1e-3, 280.0).description(""));
    };
    add_latency_command(latency, "keys", latency_keys, "List the keys of a model's kernels",
                        "model.json --style paddleslim");
    add_seconds(add_latency_command(latency, "calibrate", latency_calibrate,
                                    "Measure this machine, or add the kernels of models",
                                    "--table here.txt --threads 1"),
                "For how long to measure; 120 by default");
    const auto rank = [this](const auto&... asked) { status_ = latency_predict(asked...); };
    CLI::App& predict =
        add_latency_command(latency, "predict", rank, "Predict one model's time, or rank several",
                            "candidates/*.json --table phone.txt --budget 8");
    add_value(predict, "--budget", latency_.budget, "MS",
              "List only the models that take at most this")
        ->check(CLI::PositiveNumber.description(""));
    predict.add_flag("--csv", latency_.csv, "Print the ranking as CSV")->excludes("--json");
    CLI::App& validate = add_latency_command(latency, "validate", latency_validate,
                                             "Set predicted times beside measured ones",
                                             "candidates/*.json --table here.txt -o scatter.svg");
    add_seconds(validate, "For how long to measure each model; 1 by default");
    add_value(validate, "-o,--save", latency_.plot, "FILE.svg", "Draw a scatter plot");
  }

  CLI::App& add_store_command(CLI::App& store, const std::string& name,
                              void (*action)(const Request&, const StoreRequest&),
                              const std::string& summary, const std::string& example) {
    CLI::App& command = *store.add_subcommand(name, summary);
    command.footer("Example:\n  netlift store " + name + " " + example);
    const std::string where = "An SQLite file or a PostgreSQL URL; netlift.db by default";
    if (name == "add") {
      add_value(command, "MODEL", request_.model, "",
                "A file or a folder, as its framework saved it");
      add_loading_options(command, request_, where);
    } else {
      add_value(command, "NAME", store_.name, "", "A model's name, or NAME@VERSION")
          ->required(name != "list");
      add_value(command, "--db", request_.database.place, "FILE|URL", where);
      command.add_flag("--json", request_.json, "Print one JSON object");
    }
    command.callback([this, action, &command] {
      if (command.count("--db") == 0) request_.database.place = "netlift.db";
      action(request_, store_);
    });
    return command;
  }

  void add_store() {
    CLI::App& store = *app_.add_subcommand("store", "Keep models in SQLite or PostgreSQL");
    store.require_subcommand(1)->footer(
        "Example:\n  netlift store add model.h5 --name churn --db models.db\n"
        "  netlift run churn --db models.db --input x.npy");
    CLI::App& add = add_store_command(store, "add", store_add, "Add a model, or its next version",
                                      "model.h5 --name churn --db postgresql:///shop");
    add_value(add, "--name", store_.name, "NAME",
              "By default, the file's name without its extension");
    add_value(add, "--description", store_.description, "TEXT", "Keep this text with it");
    add_store_command(store, "list", store_list, "List the models, or the versions of one",
                      "--db models.db");
    CLI::App& get =
        add_store_command(store, "get", store_get, "Write a model's files, as they were added",
                          "churn@2 --db models.db -o churn.h5");
    add_value(get, "-o,--save", store_.save, "PATH", "A file, or a folder if the model has several")
        ->required();
    add_store_command(store, "remove", store_remove, "Remove one version of a model, or all",
                      "churn@1 --db models.db");
  }

  void add_fit() {
    CLI::App& command = add_command(
        app_, request_, "fit", "Train dense layers on a table, or a new head for a model",
        "--data iris.csv --target species --hidden 64,32 --epochs 20 -o iris.onnx\n"
        "  netlift fit mobilenet.keras --data pets/ --preprocess mobilenet_v2 -o pets.onnx");
    command.get_option("MODEL")->description("A model that stays frozen under the new layers");
    command.get_option("--output")->description("Put the new layers on this tensor");
    add_value(command, "--data", fit_.dataset.data, "PATH",
              "A CSV, .npy or .npz, or a folder of class folders")
        ->required();
    add_repeated(command, "--target", fit_.dataset.targets, "COLUMN|FILE",
                 "What to predict; by default, the last column");
    add_value(command, "-o,--save", fit_.save, "FILE.onnx", "The whole model")->required();
    add_precision(command, request_.load, "How the file stores weights");
    add_threads(command, request_.session.threads);
    for (CLI::Option* option :
         {add_count(command, "--hidden", fit_.hidden, 1,
                    "The hidden layers' sizes; none by default")
              ->delimiter(',')
              ->allow_extra_args(false)
              ->type_name("64,32"),
          add_value(command, "--activation", fit_.activation, "NAME",
                    "Of the hidden layers; relu by default"),
          add_choice(command, "--loss", loss_name_, {"cross-entropy", "squared-error"},
                     "By default, cross-entropy for text and for a few whole numbers"),
          add_count(command, "--epochs", fit_.epochs, 1, "20 by default, or more for little data"),
          add_count(command, "--batch,--batch-size", fit_.batch, 1, "32 by default"),
          add_value(command, "--validation", fit_.validation, "SHARE",
                    "Examples to hold out; 0.2 by default"),
          add_choice(command, "--optimizer", fit_.optimizer, {"adam", "sgd", "adagrad"},
                     "adam by default"),
          add_value(command, "--learning-rate,--lr", fit_.learning_rate, "R",
                    "adam 0.003, or 0.001 on a MODEL; sgd 0.01; adagrad 0.05"),
          add_value(command, "--momentum", fit_.momentum, "M", "Of sgd; 0.9 by default"),
          add_value(command, "--l1", fit_.regularizer.l1, "S",
                    "A penalty on the weights' magnitudes"),
          add_value(command, "--l2", fit_.regularizer.l2, "S", "A penalty on the weights' squares"),
          add_count(command, "--samples", fit_.samples, 1, "Train on so many sampled classes"),
          command.add_flag("--no-standardize", fit_.keeps_scale, "Leave the data's scale as it is"),
          add_value(command, "--seed", fit_.seed, "N", "The same seed gives the same model")}) {
      option->group("Training");
    }
    add_picture_options(command, request_.predict);
    add_table_options(command, request_.predict);
    command.get_option("--id-column")->description("Do not learn from this (repeats)");
    command.callback([this] {
      if (loss_name_ == "cross-entropy") fit_.dataset.loss = Loss::cross_entropy;
      if (loss_name_ == "squared-error") fit_.dataset.loss = Loss::squared_error;
      fit(request_, fit_);
    });
  }

  CLI::App app_{"Inspects, runs and converts a trained network from its own file.", "netlift"};
  Request request_;
  InspectOptions inspect_;
  ViewRequest view_;
  std::string run_target_;
  CheckOptions check_;
  BenchOptions bench_;
  ConvertRequest convert_;
  LatencyRequest latency_;
  StoreRequest store_;
  FitRequest fit_;
  std::string loss_name_;
  Status status_ = Status::done;
};

}  // namespace

Status execute(int argc, char** argv) { return CommandLine().execute(argc, argv); }

}  // namespace netlift::cli
