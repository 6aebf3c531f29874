#include <functional>
#include <optional>
#include <sstream>
#include <utility>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/loaded_request.h"
#include "cli/print_prediction.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/picture_writer.h"
#include "pipeline/predict/runner.h"

namespace netlift::cli {
namespace {

using pipeline::Runner;

constexpr int default_top = 5;

// With these flags, results are printed even if they are also written to a file.
bool asks_for_printing(const Request& request) {
  return request.json || request.predict.top || pipeline::gives_labels(request.predict);
}

void check_run_flags(const Request& request, const std::string& target) {
  const bool writes_pictures = pipeline::PictureWriter::writes_to(target);
  require(writes_pictures || !request.predict.range,
          "--range applies to pictures as the output; give -o FILE.png or -o FOLDER/");
  require(!writes_pictures || !asks_for_printing(request),
          "--json, --labels and --top cannot go with pictures as the output");
}

void print_each_picture(Runner& runner, int top) {
  runner.for_each_batch([&](const Prediction& prediction) {
    print_line(prediction.ids.rows[0][0]);
    print_prediction(prediction, top);
  });
}

void print_csv(Runner& runner) {
  std::ostringstream lines;
  runner.write_csv(lines, [&] {
    print_data(lines.view());
    lines.str("");
  });
}

}  // namespace

Status run(const Request& request, const std::string& target) {
  check_run_flags(request, target);
  LoadedRequest loaded = load_request_to_stream(request);
  const pipeline::Labeler labeler(loaded.model, request.predict);
  Session session(loaded.model, request.session);
  if (request.seed) session.reseed(*request.seed);
  const bool has_batches = loaded.inputs.batches != nullptr;
  const bool has_pictures = loaded.inputs.has_pictures;
  const int top = request.predict.top.value_or(default_top);
  PredictOptions options = request.predict;
  Runner runner(session, labeler, std::move(loaded.inputs), options);

  // JSON is a single value, so it cannot be printed batch by batch.
  const bool streams = has_batches && !request.json;
  if (streams && target.empty()) {
    has_pictures ? print_each_picture(runner, top) : print_csv(runner);
    return Status::done;
  }

  std::optional<Progress> progress;
  if (has_batches) options.on_progress = std::ref(progress.emplace("Running"));
  // A streamed CSV file has the labels in it, so they need not be printed too.
  const bool only_saves = !target.empty() && (!asks_for_printing(request) ||
                                              (streams && io::extension_of(target) == ".csv"));
  if (only_saves) {
    runner.save(target, paths_read_by(request));
    progress.reset();
  } else {
    if (!target.empty()) {
      require_not_read(target, request);
      io::check_can_save(target, loaded.model.outputs().size());
    }
    const Prediction all =
        runner.gather(request.json ? Runner::Ids::keep_for_json : Runner::Ids::drop);
    progress.reset();
    if (!target.empty()) runner.save(all, target);
    request.json ? print_report(Json::verbatim(all.json(top))) : print_prediction(all, top);
  }
  if (!target.empty()) print_note(text("Wrote ", target));
  return Status::done;
}

}  // namespace netlift::cli
