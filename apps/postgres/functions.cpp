#include "postgres/arrays.h"
#include "postgres/lookup_cache.h"
#include "postgres/policies.h"
#include "postgres/privileges.h"
#include "tools/store/catalog/madlib.h"

namespace netlift::postgres {
namespace {

std::string name_in(FunctionCallInfo call) {
  return std::string(as_utf8(bytes_in(call->args[0].value)));
}

void report(int level, const std::string& words) {
  const std::string utf8 = store::as_valid_text(words);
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
  // Another transaction may have added and removed a version since this one's snapshot was taken,
  // and that number must not be used again.
  SpiDatabase database(SpiDatabase::Mode::write_latest);
  const store::Entry entry = store::Store(database).add(name, "", {package, model});
  for (const std::string& note : model.notes()) report(NOTICE, text(entry.reference(), ": ", note));
  if (!entry.obstacle.empty()) {
    report(WARNING, text(entry.reference(), " is stored, but it cannot run: ", entry.obstacle));
  }
  return Int32GetDatum(entry.version);
}

Datum remove_model(FunctionCallInfo call) {
  SpiDatabase database(SpiDatabase::Mode::write);
  return Int32GetDatum(store::Store(database).remove(name_in(call)).size());
}

// A model of the store, as LookupCache keeps it.
struct StoredModel {
  static StoredModel look_up(std::string_view name) {
    SpiDatabase once(SpiDatabase::Mode::read);
    SpiDatabase prepared(SpiDatabase::Mode::read_prepared);
    return {std::string(name), backend_cache().stored(once, name),
            store::Store(prepared).visible_parts(name), PolicyDependencies(prepared.last_plan())};
  }

  bool is_current() const {
    if (policies.are_unchanged()) return true;
    SpiDatabase prepared(SpiDatabase::Mode::read_prepared);
    return !parts.empty() && store::Store(prepared).visible_parts(name) == parts;
  }

  std::string name;
  std::weak_ptr<store::Scorer> scorer;
  std::string parts;
  PolicyDependencies policies;
};

LookupCache<StoredModel>::Result stored_model(FunctionCallInfo call) {
  return LookupCache<StoredModel>::find(call, StoredModel::look_up);
}

Datum scores_for(store::Scorer& scorer, const store::InputView& array) {
  const Results& results = scorer.score({&array, 1});
  require(results.size() == 1, "the model has ", results.size(), " outputs; use the jsonb form");
  const Tensor& output = results.begin()->tensor;
  return real_array_of(output, scorer.answer_shape(output));
}

Datum predict_array(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&] {
    return scores_for(*model.scorer, SqlArray(call->args[1].value).view());
  });
}

Datum predict_numeric(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&] {
    const std::vector<TensorInfo>& inputs = model.scorer->model().inputs();
    const Tensor input =
        tensor_of_numerics(call->args[1].value, inputs.empty() ? DType::float64 : inputs[0].dtype);
    return scores_for(*model.scorer, store::InputView::of({}, input));
  });
}

Datum predict_json(FunctionCallInfo call) {
  const auto model = stored_model(call);
  return with_context(model.found.name, [&]() -> Datum {
    const char* given = in_server(
        [&] { return DatumGetCString(DirectFunctionCall1(jsonb_out, call->args[1].value)); });
    store::JsonRow row(*model.scorer);
    if (!row.add({}, as_utf8(given))) {
      call->isnull = true;
      return 0;
    }
    const std::string answer = row.answer();
    const char* json = in_database_encoding(answer).data();
    return in_server([&] { return DirectFunctionCall1(jsonb_in, CStringGetDatum(json)); });
  });
}

// A model from a table of MADlib's, as LookupCache keeps it.
struct MadlibModel {
  // As in MADlib, one call of a prediction function reads its model once. Each such call runs a
  // new query, which has a LookupCache of its own.
  static bool is_current() { return true; }

  store::MadlibPrediction prediction;
  std::weak_ptr<store::Scorer> scorer;
};

// The arguments after the first. Empty if one of them is NULL.
std::vector<SqlArray> madlib_inputs(FunctionCallInfo call) {
  std::vector<SqlArray> inputs;
  for (int index = 1; index < call->nargs; ++index) {
    require(get_fn_expr_argtype(call->flinfo, index) == FLOAT4ARRAYOID, "an input is not real[]");
    if (call->args[index].isnull) return {};
    inputs.emplace_back(call->args[index].value);
  }
  return inputs;
}

Datum madlib_classes(FunctionCallInfo call) {
  require(!call->args[0].isnull, "the job is NULL");
  const auto model = LookupCache<MadlibModel>::find(call, [&](std::string_view job) {
    store::MadlibPrediction prediction = store::MadlibPrediction::parse(job);
    SpiDatabase database(SpiDatabase::Mode::read);
    const store::MadlibTable table(database, prediction.table, store::MadlibTable::NameSyntax::sql);
    require_trusted_table(table.name(), call->flinfo->fn_oid);
    const auto scorer = backend_cache().of(table.fetch(prediction.id));
    prediction.check(scorer->model(), call->nargs - 1);
    return MadlibModel{std::move(prediction), scorer};
  });
  const std::vector<SqlArray> inputs = madlib_inputs(call);
  std::vector<store::InputView> row;
  for (const SqlArray& input : inputs) row.push_back(input.view());

  auto* output = reinterpret_cast<ReturnSetInfo*>(call->resultinfo);
  in_server([&] { InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC); });
  for (const auto& kept : model.found.prediction.classes(*model.scorer, row)) {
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
