#include "netlift/predict.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"

// netlift/_predicting.py has checked the arguments, and wraps the results in its own classes.

namespace netlift::python {
namespace {

using Texts = std::vector<std::string>;
using TextPairs = std::vector<std::pair<std::string, std::string>>;

// Text that was decoded with "surrogateescape", as file names are, gets its own bytes back.
std::string string_of(nb::handle value) {
  const auto bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

// Sources that view Python's memory, with the references that keep that memory alive.
class BorrowedSources {
 public:
  // Takes one `Data` of netlift/_sources.py, a list of them, or a dict of them by input name.
  BorrowedSources(const Model& model, nb::handle given) : model_(model) {
    if (nb::isinstance<nb::dict>(given)) {
      for (const auto [key, value] : nb::borrow<nb::dict>(given))
        add(input_name(model, key), value);
    } else if (is_list_of_files(given) || is_list_of_inputs(model, given)) {
      for (const nb::handle value : given) add("", value);
    } else {
      add("", given);
    }
  }

  const Sources& sources() const { return sources_; }

 private:
  bool is_file_or_table(nb::handle value) const {
    return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) ||
           nb::isinstance(value, table_class_);
  }

  bool is_list_of_files(nb::handle value) const {
    return nb::isinstance<nb::list>(value) && nb::len(value) > 0 &&
           is_file_or_table(nb::object(value[0]));
  }

  void add(const char* input, nb::handle value) {
    references_.push_back(nb::borrow(value));
    sources_.list.emplace_back(input, data_of(value));
  }

  Source::Data data_of(nb::handle value) {
    if (nb::isinstance<nb::str>(value)) return nb::cast<std::filesystem::path>(value);
    if (nb::bytes bytes; nb::try_cast(value, bytes)) return MemoryFile{bytes_of(bytes)};
    if (!nb::isinstance(value, table_class_)) return tensor_of(value, "the data");

    Table table{.name = "DataFrame"};
    for (const nb::handle column : value.attr("columns")) {
      const std::string name = string_of(column[0]);
      const nb::object cells = column[1];
      if (nb::isinstance<nb::list>(cells)) {
        Texts texts;
        for (const nb::handle cell : cells) texts.push_back(string_of(cell));
        table.columns.push_back({name, std::move(texts)});
      } else {
        table.columns.push_back({name, tensor_of(cells, text("the column \"", name, '"'))});
      }
    }
    return table;
  }

  Tensor tensor_of(nb::handle value, std::string_view subject) {
    auto [array, tensor] = borrow_array(value, model_.name(), ": ", subject);
    references_.push_back(std::move(array));
    return tensor;
  }

  const Model& model_;
  nb::object table_class_ = imported("netlift._sources", "Table");
  std::vector<nb::object> references_;
  Sources sources_ = std::vector<Source>();
};

// A progress callback that lets Ctrl-C stop the work. Getting the GIL can take milliseconds when
// other threads are busy, which is longer than a batch runs, so most calls do nothing.
auto occasional_interrupt_check() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()](double share_done) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return;
    allow_interrupt(share_done);
    last = Clock::now();
  };
}

// The arguments of a Prediction in netlift/_predicting.py.
nb::tuple prediction_fields(const Prediction& prediction) {
  nb::dict outputs;
  for (const auto& [name, tensor] : prediction.outputs) outputs[to_python(name)] = to_numpy(tensor);
  nb::dict ids;
  for (std::size_t column = 0; column < prediction.ids.names.size(); ++column) {
    nb::list cells;
    // As in os.listdir, a name that is not UTF-8 still identifies its file.
    for (const Texts& row : prediction.ids.rows) {
      cells.append(to_python(row[column], "surrogateescape"));
    }
    add_uniquely(ids, prediction.ids.names[column], cells);
  }
  nb::dict classes;
  for (const auto& [output, scores, labels] : prediction.classes) {
    classes[to_python(output)] =
        nb::make_tuple(to_numpy(scores), to_python(labels ? *labels : Texts()));
  }
  nb::list notes;
  for (const Note& note : prediction.notes) {
    notes.append(nb::make_tuple(to_python(note.text), note.kind == Note::Kind::warning));
  }
  return nb::make_tuple(outputs, ids, classes, notes);
}

// `settings` are names and values for PredictOptions::set. Column names and labels come apart from
// them, since they may hold the characters that such text gives a meaning to.
nb::tuple predict_fields(PythonModel& self, nb::handle data, const TextPairs& settings,
                         const TextPairs& columns, const std::optional<Texts>& labels) {
  return self.with_session([&](PythonSession& session) {
    return raising("InputError", [&] {
      PredictOptions options{.on_progress = occasional_interrupt_check()};
      for (const auto& [name, value] : settings) options.set(name, value);
      for (const auto& [input, list] : columns) options.columns.emplace_back(input, list);
      if (labels) options.labels = *labels;
      const BorrowedSources borrowed(self.model, data);
      return prediction_fields(session.call([&](Session& native) {
        return Predictor(native, std::move(options)).predict(borrowed.sources());
      }));
    });
  });
}

// For each row of `scores`, a list of its best classes.
nb::list top_classes(nb::handle scores, Texts labels, std::int64_t count) {
  const BorrowedArray borrowed = borrow_array(scores, "the output");
  Classes classes{.scores = borrowed.tensor};
  if (!labels.empty()) classes.labels = std::make_shared<const Texts>(std::move(labels));
  const nb::object class_score = imported("netlift", "ClassScore");
  nb::list rows;
  for (std::int64_t row = 0; row < classes.rows(); ++row) {
    nb::list best;
    for (const auto& [index, label, score] : classes.top(count, row)) {
      best.append(class_score(index, to_python(label), score));
    }
    rows.append(best);
  }
  return rows;
}

void bind_predict(nb::module_& module) {
  module.def("predict", predict_fields, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("top_classes", top_classes);
}

const Submodule predict_submodule("predict", bind_predict);

}  // namespace
}  // namespace netlift::python
