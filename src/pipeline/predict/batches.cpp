#include "pipeline/predict/batches.h"

#include <algorithm>
#include <utility>

#include "base/error_context.h"
#include "io/arrays/stack.h"
#include "model/rows.h"
#include "pipeline/common/columns.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/preprocessing.h"

namespace netlift::pipeline {
namespace {

constexpr std::int64_t max_batch_rows = 256;
constexpr std::int64_t max_batch_cells = 1 << 16;

// Gives stacked rows the shape that the feed's input takes.
Tensor shaped_for(const ColumnFeed& feed, const Tensor& rows) {
  std::vector<std::int64_t> shape = rows.shape();
  if (feed.form == ColumnFeed::Form::step) shape.insert(shape.begin(), 1);
  if (feed.form == ColumnFeed::Form::input && shape[0] == 1) shape.erase(shape.begin());
  return rows.reshaped(shape);
}

class TableBatches : public BatchReader {
 public:
  TableBatches(std::shared_ptr<io::TableReader> table, ColumnChoice choice, Warn warn)
      : table_(std::move(table)), choice_(std::move(choice)), warn_(std::move(warn)) {
    for (const ColumnFeed& feed : choice_.feeds) {
      rows_.emplace_back(feed.input.dtype, with_batch_axis(feed.row_shape));
    }
  }

  std::optional<Batch> next(std::int64_t count) override {
    Batch batch;
    std::vector<io::Stack> stacks(rows_.size());
    std::int64_t first_row = 0;
    while (std::ssize(batch.ids.rows) < count && next_row()) {
      if (first_row == 0) first_row = table_->row();
      for (std::size_t index = 0; index < rows_.size(); ++index) {
        read_cells(*table_, choice_.feeds[index].columns, rows_[index]);
        stacks[index].add(rows_[index]);
      }
      std::vector<std::string>& ids = batch.ids.rows.emplace_back();
      for (const std::size_t column : choice_.ids) ids.push_back(table_->cell(column));
    }
    if (first_row == 0) return std::nullopt;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const ColumnFeed& feed = choice_.feeds[index];
      batch.inputs.push_back({feed.input.name, shaped_for(feed, stacks[index].take())});
    }
    batch.ids.names = names_at(*table_, choice_.ids);
    batch.place = batch.ids.rows.size() == 1
                      ? text(table_->name(), ": row ", first_row)
                      : text(table_->name(), ": rows ", first_row, " to ", table_->row());
    return batch;
  }

  std::int64_t batch_size(const Model& model) const override {
    std::vector<std::vector<std::int64_t>> row_shapes;
    std::int64_t cells = 0;
    for (const ColumnFeed& feed : choice_.feeds) {
      if (feed.form != ColumnFeed::Form::example) {
        return feed.form == ColumnFeed::Form::step ? all : 1;
      }
      if (feed.input.shape && feed.input.shape->front() != free_size) {
        return feed.input.shape->front() == 1 ? 1 : all;
      }
      row_shapes.push_back(feed.row_shape);
      cells += std::ssize(feed.columns);
    }
    if (rows_are_steps(model)) return 1;
    if (!rows_are_independent(model, row_shapes)) return all;
    return std::clamp<std::int64_t>(max_batch_cells / cells, 1, max_batch_rows);
  }

  double progress() const override { return table_->progress(); }

 private:
  bool next_row() {
    if (is_at_end_ || table_->next()) return !is_at_end_;
    is_at_end_ = true;
    // Results are often pasted back beside the table, where skipped rows would misalign them.
    if (const std::int64_t empty = table_->empty_rows(); empty > 0) {
      warn_(text(table_->name(), ": passed over ", counted(empty, "empty row"),
                 " between the others"));
    }
    return false;
  }

  std::shared_ptr<io::TableReader> table_;
  ColumnChoice choice_;
  Warn warn_;
  // The current row, as each input takes it.
  std::vector<Tensor> rows_;
  bool is_at_end_ = false;
};

class PictureBatches : public BatchReader {
 public:
  PictureBatches(std::vector<PictureFile> files, PictureFeeder feeder)
      : files_(std::move(files)), feeder_(std::move(feeder)) {}

  std::optional<Batch> next(std::int64_t count) override {
    if (done_ == files_.size()) return std::nullopt;
    Batch batch{.ids = {{"file"}}};
    io::Stack stack;
    for (; count > 0 && done_ < files_.size(); --count, ++done_) {
      const auto& [id, file] = files_[done_];
      batch.place = source_name(file);
      const Tensor tensor = feeder_.tensor_of(load_picture(file), batch.place);
      with_context(batch.place, [&] { stack.add(tensor); });
      batch.ids.rows.push_back({id});
    }
    batch.inputs.push_back({feeder_.input().name, stack.take()});
    return batch;
  }

  // Pictures may differ in size, and a single one already keeps the kernels busy.
  std::int64_t batch_size(const Model& /*model*/) const override { return 1; }
  double progress() const override { return static_cast<double>(done_) / files_.size(); }

 private:
  std::vector<PictureFile> files_;
  PictureFeeder feeder_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> read_batches(std::shared_ptr<io::TableReader> table,
                                          const std::vector<TensorInfo>& inputs, const Model& model,
                                          const PredictOptions& options) {
  const Warn warn = warnings_to(options);
  ColumnChoice choice =
      choose_columns(*table, inputs, model, options.columns, options.id_columns, warn);
  return std::make_unique<TableBatches>(std::move(table), std::move(choice), warn);
}

std::unique_ptr<BatchReader> read_batches(const PictureSet& pictures, const TensorInfo& input,
                                          const Model& model, const PredictOptions& options) {
  return std::make_unique<PictureBatches>(pictures.files, PictureFeeder(model, input, options));
}

}  // namespace netlift::pipeline
