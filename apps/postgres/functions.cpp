#include "postgres/arrays.h"
#include "postgres/call_site.h"
#include "postgres/policies.h"
#include "postgres/privileges.h"
#include "tools/store/catalog/madlib.h"

namespace netlift::postgres {
namespace {

std::string name_in(FunctionCallInfo call) {
  return std::string(as_utf8(bytes_in(call->args[0].value)));
}

void report(int level, const std::string& words) {
  const std::string utf8 = store::as_text(words);
  const char* message = in_database_encoding(utf8).data();
  in_server([&] { ereport(level, errmsg("%s", message)); });
}

Datum add_model(FunctionCallInfo call) {
  const std::string name = name_in(call);
  store::require_model_name(name);
  const std::string_view file = bytes_in(call->args[1].value);
  store::require_storable(file.size());
  const store::Package package{{{{"model", {std::as_bytes(std::span(file))}}}, "model"}};
  const Model model =
      with_context(name, [&] { return package.load({.limits = backend_cache().limits()}); });
  // The transaction's own snapshot may be older than a version that has come and gone.
  Spi database(Spi::Mode::write_latest);
  const store::Entry entry = store::Store(database).add(name, "", {package, model});
  for (const std::string& note : model.notes()) report(NOTICE, text(entry.reference(), ": ", note));
  if (!entry.obstacle.empty()) {
    report(WARNING, text(entry.reference(), " is stored, but it cannot run: ", entry.obstacle));
  }
  return Int32GetDatum(entry.version);
}

Datum remove_model(FunctionCallInfo call) {
  Spi database(Spi::Mode::write);
  return Int32GetDatum(store::Store(database).remove(name_in(call)).size());
}

struct StoredModel {
  static StoredModel look_up(std::string_view name) {
    Spi once(Spi::Mode::read);
    Spi often(Spi::Mode::read_often);
    return {std::string(name), backend_cache().stored(once, name),
            store::Store(often).visible_parts(name), PolicyInputs(often.last_plan())};
  }

  bool is_current() const {
    if (policies.are_unchanged()) return true;
    Spi often(Spi::Mode::read_often);
    return !parts.empty() && store::Store(often).visible_parts(name) == parts;
  }

  std::string name;
  std::weak_ptr<store::Scorer> scorer;
  std::string parts;
  PolicyInputs policies;
};

CallSite<StoredModel>::Result stored_model(FunctionCallInfo call) {
  return CallSite<StoredModel>::find(call, StoredModel::look_up);
}

Datum scores_for(store::Scorer& scorer, const store::Cell& cell) {
  const Results& results = scorer.score({&cell, 1});
  require(results.size() == 1, "the model has ", results.size(), " outputs; use the jsonb form");
  const Tensor& output = results.begin()->tensor;
  return real_array_of(output, scorer.shape_of(output));
}

Datum predict_array(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&] {
    return scores_for(*model.scorer, ArrayCell(call->args[1].value).cell());
  });
}

Datum predict_numeric(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&] {
    const Tensor input =
        tensor_of_numerics(call->args[1].value, store::dtype_of_input(model.scorer->model()));
    return scores_for(*model.scorer, store::Cell::of({}, input));
  });
}

Datum predict_json(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&]() -> Datum {
    const char* given = in_server(
        [&] { return DatumGetCString(DirectFunctionCall1(jsonb_out, call->args[1].value)); });
    store::JsonRow row;
    if (!row.add(model.scorer->model(), {}, as_utf8(given))) {
      call->isnull = true;
      return 0;
    }
    const std::string answer = row.answer(*model.scorer);
    const char* json = in_database_encoding(answer).data();
    return in_server([&] { return DirectFunctionCall1(jsonb_in, CStringGetDatum(json)); });
  });
}

struct MadlibModel {
  // As in MADlib, one prediction reads its model once. Each is a query, with a call site of its
  // own.
  static bool is_current() { return true; }

  store::MadlibPrediction prediction;
  std::weak_ptr<store::Scorer> scorer;
};

// None if one of them is NULL.
std::vector<ArrayCell> madlib_inputs(FunctionCallInfo call) {
  std::vector<ArrayCell> inputs;
  for (int index = 1; index < call->nargs; ++index) {
    require(get_fn_expr_argtype(call->flinfo, index) == FLOAT4ARRAYOID, "an input is not real[]");
    if (call->args[index].isnull) return {};
    inputs.emplace_back(call->args[index].value);
  }
  return inputs;
}

Datum madlib_classes(FunctionCallInfo call) {
  require(!call->args[0].isnull, "the job is NULL");
  const auto model = CallSite<MadlibModel>::find(call, [&](std::string_view job) {
    store::MadlibPrediction prediction = store::MadlibPrediction::parse(job);
    Spi database(Spi::Mode::read);
    const store::MadlibTable table(database, prediction.table, store::MadlibTable::Spelling::sql);
    require_trusted_table(table.name(), call->flinfo->fn_oid);
    const auto scorer = backend_cache().of(table.fetch(prediction.id));
    prediction.check(scorer->model(), call->nargs - 1);
    return MadlibModel{std::move(prediction), scorer};
  });
  const std::vector<ArrayCell> inputs = madlib_inputs(call);
  std::vector<store::Cell> cells;
  for (const ArrayCell& input : inputs) cells.push_back(input.cell());

  auto* output = reinterpret_cast<ReturnSetInfo*>(call->resultinfo);
  in_server([&] { InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC); });
  for (const auto& kept : model.found.prediction.classes(*model.scorer, cells)) {
    std::array values{text_of(kept.class_name), text_of(kept.class_value.value_or("")),
                      Float8GetDatum(kept.prob), Int32GetDatum(kept.rank.value_or(0))};
    std::array nulls{false, !kept.class_value, !kept.rank, !kept.rank};
    in_server([&] {
      tuplestore_putvalues(output->setResult, output->setDesc, values.data(), nulls.data());
    });
  }
  return 0;
}

}  // namespace
}  // namespace netlift::postgres

NETLIFT_SQL_FUNCTION(netlift_add_model, netlift::postgres::add_model)
NETLIFT_SQL_FUNCTION(netlift_remove_model, netlift::postgres::remove_model)
NETLIFT_SQL_FUNCTION(netlift_predict_array, netlift::postgres::predict_array)
NETLIFT_SQL_FUNCTION(netlift_predict_numeric, netlift::postgres::predict_numeric)
NETLIFT_SQL_FUNCTION(netlift_predict_json, netlift::postgres::predict_json)
NETLIFT_SQL_FUNCTION(netlift_madlib_classes, netlift::postgres::madlib_classes)
