#include "pipeline/predict/runner.h"

#include <algorithm>
#include <iterator>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "base/option.h"
#include "io/arrays/stack.h"
#include "io/common/input_file.h"
#include "io/json/reader.h"
#include "io/save.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/picture_writer.h"

namespace netlift::pipeline {
namespace {

// Makes each output have a row for each of `rows` examples, which for a single example can always
// be done by adding a batch axis. Returns false if some output has other rows.
bool align_rows(std::vector<NamedTensor>& outputs, std::int64_t rows) {
  bool is_aligned = true;
  for (auto& [name, tensor] : outputs) {
    if (tensor.rank() > 0 && tensor.shape()[0] == rows) continue;
    if (rows == 1) tensor = tensor.reshaped(with_batch_axis(tensor.shape()));
    is_aligned &= rows == 1;
  }
  return is_aligned;
}

bool is_csv(const std::filesystem::path& path) { return io::extension_of(path) == ".csv"; }

}  // namespace

void require_utf8_ids(const TextColumns& ids, std::string_view advice) {
  const auto check = [&](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      require(io::is_utf8(word), "\"", word, "\" is not UTF-8, which JSON needs", advice);
    }
  };
  check(ids.names);
  std::ranges::for_each(ids.rows, check);
}

void Runner::run_batches(const std::function<void(BatchOutputs)>& take, Ids ids) {
  if (!inputs_.batches) {
    const Results results = session_.run(inputs_.tensors);
    return take({{results.begin(), results.end()}});
  }
  const std::int64_t size = inputs_.batches->batch_size(session_.model());
  while (std::optional<Batch> batch = inputs_.batches->next(size)) {
    const Results results = with_context(batch->place, [&] {
      if (ids == Ids::keep_for_json) {
        require_utf8_ids(batch->ids, inputs_.has_pictures ? "; rename the file, or write a .csv"
                                                          : io::encoding_advice());
      }
      return session_.run(batch->inputs);
    });
    BatchOutputs done{{results.begin(), results.end()}};
    if (align_rows(done.outputs, std::ssize(batch->ids.rows))) {
      if (ids != Ids::drop) done.ids = std::move(batch->ids);
    } else if (!batch->ids.names.empty()) {
      send_note(options_,
                "note: the outputs have no row for each of the table's, so no id is carried");
    }
    take(std::move(done));
    if (options_.on_progress) options_.on_progress(inputs_.batches->progress());
  }
}

Prediction Runner::prediction_of(BatchOutputs batch) const {
  const Results outputs(std::move(batch.outputs));
  return {outputs, std::move(batch.ids), labeler_.classes_in(outputs, inputs_.has_pictures)};
}

void Runner::for_each_batch(const Take& take) {
  run_batches([&](BatchOutputs batch) { take(prediction_of(std::move(batch))); });
}

Prediction Runner::gather(Ids ids) {
  BatchOutputs all;
  std::vector<io::Stack> stacks(inputs_.batches ? session_.model().outputs().size() : 0);
  const auto add = [&](BatchOutputs batch) {
    all.outputs = std::move(batch.outputs);
    for (std::size_t index = 0; index < stacks.size(); ++index) {
      const NamedTensor& output = all.outputs[index];
      with_context(text("output \"", output.name, "\""), [&] {
        stacks[index].add(output.tensor.rank() > 0 ? output.tensor : output.tensor.reshaped({1}));
      });
    }
    all.ids.names = std::move(batch.ids.names);
    std::ranges::move(batch.ids.rows, std::back_inserter(all.ids.rows));
  };
  run_batches(add, ids);
  for (std::size_t index = 0; index < stacks.size(); ++index) {
    all.outputs[index].tensor = stacks[index].take();
  }
  return prediction_of(std::move(all));
}

// `produce` passes each prediction to the function that it is given.
void Runner::write_csv_rows(std::ostream& out,
                            const std::function<void(const Take&)>& produce) const {
  io::CsvWriter writer(out, {options_.exact_text, labeler_.score_headings()});
  produce([&](const Prediction& prediction) {
    writer.write(prediction.outputs, labeler_.ids_and_labels(prediction));
  });
  if (writer.guarded_count() == 0) return;
  send_note(options_, text("note: a ' was put before \"", writer.first_guarded(),
                           "\" and any text like it (", counted(writer.guarded_count(), "cell"),
                           "), so that no spreadsheet takes it for a formula; ",
                           option("exact_text"), " leaves it out"));
}

void Runner::write_csv(std::ostream& out, const std::function<void()>& after_batch) {
  write_csv_rows(out, [&](const Take& write) {
    for_each_batch([&](Prediction prediction) {
      write(std::move(prediction));
      if (after_batch) after_batch();
    });
  });
}

void Runner::save(const std::filesystem::path& path, const PathsRead& paths_read) {
  paths_read.require_not_replaced_by(path);
  if (PictureWriter::writes_to(path)) {
    PictureWriter writer(path, session_.model(), inputs_, options_, paths_read);
    return run_batches([&](const BatchOutputs& batch) { writer.write(batch.outputs[0].tensor); });
  }
  io::check_can_save(path, session_.model().outputs().size());
  if (!is_csv(path)) return save(gather(Ids::drop), path);
  files::replace_file(path, [&](std::ostream& out) { write_csv(out); });
}

void Runner::save(const Prediction& prediction, const std::filesystem::path& path) const {
  if (!is_csv(path)) return io::save(path, prediction.outputs);
  files::replace_file(path, [&](std::ostream& out) {
    write_csv_rows(out, [&](const Take& write) { write(prediction); });
  });
}

}  // namespace netlift::pipeline
