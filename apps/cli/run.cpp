#include <algorithm>
#include <functional>
#include <sstream>
#include <utility>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "cli/job.h"
#include "cli/picture_writer.h"
#include "cli/presenter.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "io/arrays/stack.h"
#include "io/decoder.h"
#include "io/json/reader.h"
#include "io/save.h"
#include "netlift/session.h"

namespace netlift::cli {
namespace {

// The outputs for some examples. Where there are ids, every output has a row for each.
struct Answer {
  std::vector<NamedTensor> outputs;
  io::TextColumns ids;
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

void check_run_options(const Request& request, const RunOptions& options) {
  const bool writes_pictures = PictureWriter::is_asked_by(options.save);
  require(writes_pictures || options.pixel_range.empty(),
          "--range applies to pictures as the output; give -o FILE.png or -o FOLDER/");
  require(!writes_pictures || (!request.json && options.labels.empty() && !options.top),
          "--json, --labels and --top cannot go with pictures as the output");
}

// JSON would turn each such byte into U+FFFD, and different ids into one.
void require_utf8_ids(const io::TextColumns& ids, const std::string& place, bool are_file_names) {
  const auto check = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      require(io::is_utf8(word), place, ": \"", word, "\" is not UTF-8, which JSON needs",
              are_file_names ? "; rename the file, or write a .csv" : io::encoding_advice);
    }
  };
  check(ids.names);
  std::ranges::for_each(ids.rows, check);
}

void note_guarded_cells(const io::CsvWriter& writer) {
  if (writer.guarded_count() == 0) return;
  print_note(text("note: a ' was put before \"", writer.first_guarded(),
                  "\" and any text like it (", counted(writer.guarded_count(), "cell"),
                  "), so that no spreadsheet takes it for a formula; --exact-text leaves it out"));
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
      if (!target.empty()) io::check_can_save(target, job_.model.outputs().size());
      const bool streams = job_.examples && !request_.json;
      if (streams && target.empty()) return job_.has_pictures ? print_each() : print_csv();
      if (streams && writes_csv()) {
        write_csv([&](const Taker& take) { for_each_answer(take); });
      } else {
        report(gathered());
      }
    }
    if (!target.empty()) print_note(text("Wrote ", target));
  }

 private:
  using Taker = std::function<void(Answer)>;

  bool writes_csv() const { return io::extension_of(options_.save) == ".csv"; }

  void for_each_answer(const Taker& take) {
    if (!job_.examples) {
      const Results results = session_.run(job_.inputs);
      return take({{results.begin(), results.end()}});
    }
    // A bar would be mixed up with results that are printed as they come.
    std::optional<Progress> progress;
    if (!options_.save.empty() || request_.json) progress.emplace("Running");
    const std::int64_t size = job_.examples->batch_size(job_.model);
    while (std::optional<Batch> batch = job_.examples->next(size)) {
      if (request_.json) require_utf8_ids(batch->ids, batch->place, job_.has_pictures);
      const Results results =
          with_context(batch->place, [&] { return session_.run(batch->inputs); });
      const bool had_ids = !batch->ids.names.empty();
      Answer answer = answer_for(*std::move(batch), results);
      if (had_ids && answer.ids.names.empty()) {
        print_note("note: the outputs have no row for each of the table's, so no id is carried");
      }
      take(std::move(answer));
      if (progress) (*progress)(job_.examples->progress());
    }
  }

  Answer gathered() {
    Answer all;
    std::vector<io::Stack> stacks(job_.model.outputs().size());
    for_each_answer([&](Answer answer) {
      all.outputs = std::move(answer.outputs);
      if (!job_.examples) return;
      for (std::size_t index = 0; index < stacks.size(); ++index) {
        const NamedTensor& output = all.outputs[index];
        with_context(text("output \"", output.name, "\""), [&] {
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
    if (writes_csv()) {
      write_csv([&](const Taker& take) { take(answer); });
    } else if (!options_.save.empty()) {
      io::save(options_.save, answer.outputs);
    }
    if (request_.json) {
      presenter_.print_json(answer.outputs, answer.ids);
    } else if (options_.save.empty() || options_.top || !options_.labels.empty()) {
      presenter_.print(shown);
    }
  }

  void add_rows(io::CsvWriter& writer, Answer& answer) const {
    presenter_.add_labels(answer.outputs, answer.ids);
    writer.write(answer.outputs, answer.ids);
  }

  void write_csv(const std::function<void(const Taker&)>& give_answers) const {
    files::replace_file(options_.save, [&](std::ostream& out) {
      io::CsvWriter writer(out, presenter_.csv_options());
      give_answers([&](Answer answer) { add_rows(writer, answer); });
      note_guarded_cells(writer);
    });
  }

  void print_csv() {
    std::ostringstream lines;
    io::CsvWriter writer(lines, presenter_.csv_options());
    for_each_answer([&](Answer answer) {
      lines = {};
      add_rows(writer, answer);
      print_data(lines.view());
    });
    note_guarded_cells(writer);
  }

  void print_each() {
    for_each_answer([&](const Answer& answer) {
      const std::vector<Shown> shown = presenter_.shown(answer.outputs);
      print_line(answer.ids.rows[0][0]);
      presenter_.print(shown);
    });
  }

  void write_pictures() {
    PictureWriter writer(job_, request_, options_);
    const std::string only_source = job_.picture_names.size() == 1 ? job_.picture_names[0] : "";
    for_each_answer([&](const Answer& answer) {
      const bool is_named = job_.examples && job_.has_pictures;
      writer.write(answer.outputs[0].tensor, is_named ? answer.ids.rows[0][0] : only_source);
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
  check_run_options(request, options);
  Runner(request, options).run();
  return Status::done;
}

}  // namespace netlift::cli
