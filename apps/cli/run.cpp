#include <functional>
#include <sstream>
#include <utility>

#include "cli/job.h"
#include "cli/picture_writer.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "data/save.h"
#include "data/stack.h"
#include "formats/files/whole_file.h"
#include "netlift/session.h"
#include "tensor/blame.h"

namespace netlift::cli {
namespace {

// The outputs for some examples. Where there are ids, every output has a row for each.
struct Answer {
  std::vector<NamedTensor> outputs;
  data::TextColumns ids;
};

Answer answer_for(Batch batch, const Results& results) {
  Answer answer{{results.begin(), results.end()}, std::move(batch.ids)};
  const std::int64_t rows = std::ssize(answer.ids.rows);
  for (auto& [name, tensor] : answer.outputs) {
    if (tensor.rank() > 0 && tensor.shape()[0] == rows) continue;
    if (rows > 1) {
      answer.ids = {};
      continue;
    }
    std::vector<std::int64_t> shape = tensor.shape();
    shape.insert(shape.begin(), 1);
    tensor = tensor.reshaped(shape);
  }
  return answer;
}

class Runner {
 public:
  Runner(const Request& request, const RunOptions& options)
      : request_(request),
        options_(options),
        job_(prepare_to_stream(request)),
        presenter_(job_, options),
        session_(job_.model, request.session) {}

  void run() {
    const std::string& target = options_.save;
    if (!target.empty()) require_not_read(target, request_, options_.labels);
    if (PictureWriter::is_asked_by(target)) {
      write_pictures();
    } else {
      if (!target.empty()) data::check_can_save(target, job_.model.outputs().size());
      const bool streams = job_.examples && !request_.json;
      if (streams && target.empty()) return job_.has_pictures ? print_each() : print_csv();
      streams&& data::extension_of(target) == ".csv" ? write_csv() : report(gathered());
    }
    if (!target.empty()) print_note(text("Wrote ", target));
  }

 private:
  void for_each_answer(const std::function<void(Answer)>& take) {
    if (!job_.examples) {
      const Results results = session_.run(job_.inputs);
      return take({{results.begin(), results.end()}});
    }
    // A bar would be mixed up with results that are printed as they come.
    std::optional<Progress> progress;
    if (!options_.save.empty() || request_.json) progress.emplace("Running");
    const std::int64_t size = job_.examples->batch_size(job_.model);
    while (std::optional<Batch> batch = job_.examples->next(size)) {
      const Results results = blaming(batch->place, [&] { return session_.run(batch->inputs); });
      take(answer_for(*std::move(batch), results));
      if (progress) (*progress)(job_.examples->progress());
    }
  }

  Answer gathered() {
    Answer all;
    std::vector<data::Stack> stacks(job_.model.outputs().size());
    for_each_answer([&](Answer answer) {
      all.outputs = std::move(answer.outputs);
      if (!job_.examples) return;
      for (std::size_t index = 0; index < stacks.size(); ++index) {
        const NamedTensor& output = all.outputs[index];
        blaming(text("output \"", output.name, "\""), [&] {
          stacks[index].add(output.tensor.rank() > 0 ? output.tensor : output.tensor.reshaped({1}));
        });
      }
      if (!request_.json) return;
      all.ids.names = answer.ids.names;
      std::ranges::move(answer.ids.rows, std::back_inserter(all.ids.rows));
    });
    for (std::size_t index = 0; job_.examples && index < stacks.size(); ++index) {
      all.outputs[index].tensor = stacks[index].take();
    }
    return all;
  }

  void report(const Answer& answer) const {
    const std::vector<Shown> shown = presenter_.shown(answer.outputs);
    if (!options_.save.empty()) data::save(options_.save, answer.outputs);
    if (request_.json) {
      presenter_.print_json(answer.outputs, answer.ids);
    } else if (options_.save.empty() || options_.top || !options_.labels.empty()) {
      presenter_.print(shown);
    }
  }

  void add_rows(data::CsvWriter& writer, Answer& answer) const {
    presenter_.add_labels(answer.outputs, answer.ids);
    writer.write(answer.outputs, answer.ids);
  }

  void write_csv() {
    files::replace_file(options_.save, [&](std::ostream& out) {
      data::CsvWriter writer(out);
      for_each_answer([&](Answer answer) { add_rows(writer, answer); });
    });
  }

  void print_csv() {
    std::stringstream lines;
    data::CsvWriter writer(lines);
    for_each_answer([&](Answer answer) {
      lines = {};
      add_rows(writer, answer);
      for (std::string line; std::getline(lines, line);) print_line(line);
    });
  }

  void print_each() {
    for_each_answer([&](const Answer& answer) {
      const std::vector<Shown> shown = presenter_.shown(answer.outputs);
      print_line(answer.ids.rows[0][0]);
      presenter_.print(shown);
    });
  }

  void write_pictures() {
    require(!request_.json, "--json cannot go with pictures as the output");
    PictureWriter writer(job_.model, request_, options_);
    for_each_answer([&](const Answer& answer) {
      const bool is_named = job_.examples && job_.has_pictures;
      writer.write(answer.outputs[0].tensor, is_named ? answer.ids.rows[0][0] : "");
    });
  }

  const Request& request_;
  const RunOptions& options_;
  Job job_;
  Presenter presenter_;
  Session session_;
};

}  // namespace

Status run(const Request& request, const RunOptions& options) {
  Runner(request, options).run();
  return Status::done;
}

}  // namespace netlift::cli
