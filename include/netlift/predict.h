/// Runs a model on pictures, tables and arrays, as `netlift run` does.
///
///     auto model = netlift::Model::load("digits.keras");
///     auto best = netlift::predict(model, "seven.png").top(1)[0];
///     std::printf("%s: %.4f\n", best.label.c_str(), best.score);
///
/// This header belongs to the library netlift::io, which adds the picture codecs to
/// netlift::netlift.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "netlift/error.h"
#include "netlift/predict_options.h"
#include "netlift/session.h"
#include "netlift/source.h"

namespace netlift {

/// One class's score for one example.
struct ClassScore {
  std::int64_t index;
  /// The index in digits if the classes have no names.
  std::string label;
  double score;
};

/// An output that holds a score for each class.
struct NETLIFT_API Classes {
  /// The output's name.
  std::string output;
  /// The classes lie along the last axis. The single probability of a model with two labels is
  /// given as the probabilities of both.
  Tensor scores;
  /// The classes' names; null if they have none.
  std::shared_ptr<const std::vector<std::string>> labels;

  /// How many sets of scores there are: usually one for each example.
  std::int64_t rows() const;
  /// The best `count` classes of one row, best first. Throws if there is no such row.
  std::vector<ClassScore> top(std::int64_t count = 5, std::int64_t row = 0) const;
};

/// A model's answer for some data. It is the caller's: no later call changes it.
struct NETLIFT_API Prediction {
  /// A table's rows or a folder's pictures lie along the first axis of each output.
  Results outputs;
  /// What tells those rows apart: the table's id columns, or the column "file" for pictures.
  /// It has no names if there is no such column, or if the outputs have no row for each example.
  TextColumns ids;
  /// The outputs that hold classes: those that have as many values as there are labels, those that
  /// are probabilities, and with PredictOptions::top all that could be scores.
  std::vector<Classes> classes;
  /// Notes about the data. Model::notes has those about the model.
  std::vector<Note> notes;

  /// The best classes of one row of the first of `classes`, or else of the first output.
  std::vector<ClassScore> top(std::int64_t count = 5, std::int64_t row = 0) const;

  /// The object that `netlift run --json` prints, with the best `count` classes of each row.
  std::string json(std::int64_t count = 5) const;
};

/// Runs one model on one set of data after another, with the same session, options and labels.
/// Like a Session, it belongs to one thread at a time.
///
///     netlift::Predictor predictor(model, {.preprocess = "resnet50", .labels = "classes.txt"});
///     for (const auto& file : files) show(predictor.predict(file).top(3));
///
/// A table or a folder is read and run a batch at a time, unless the model could give another
/// answer for a part of the rows than for all of them. Data is read within the model's Limits.
class NETLIFT_API Predictor {
 public:
  explicit Predictor(const Model& model, PredictOptions options = {},
                     const SessionOptions& session_options = {});
  /// Runs on the caller's session, which must outlive the predictor.
  explicit Predictor(Session& session, PredictOptions options = {});

  /// A predictor that was moved from can only be assigned to or destroyed.
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  /// The answer for all of the data.
  Prediction predict(const Sources& sources);

  /// Hands over the answer for each batch in turn, so that data of any length needs little memory.
  void for_each_batch(const Sources& sources, const std::function<void(Prediction)>& take);

  /// Writes the answer as `netlift run -o` does: to a .npy, .npz, .json, .csv or .png file, or as
  /// pictures into a folder whose name ends in a slash. A file is replaced only once it is
  /// complete, and never if it is one of those being read. Returns the notes.
  std::vector<Note> save(const Sources& sources, const std::filesystem::path& path);

  /// The session that it runs on, such as to reset a stateful model.
  Session& session();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Runs a model once: `predict(model, "iris.csv", {.id_columns = {"sample"}})`.
NETLIFT_API Prediction predict(const Model& model, const Sources& sources,
                               const PredictOptions& options = {});

}  // namespace netlift
