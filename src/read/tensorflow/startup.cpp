#include "read/tensorflow/startup.h"

#include "base/fail.h"
#include "read/tensorflow/flow/structure.h"

namespace netlift::tensorflow {
namespace {

Edge startup_op(const Body& body, const std::string& name) {
  const std::optional<Edge> edge = body.find(name);
  if (!edge) fail("the model's start-up op \"", name, "\" does not exist");
  return {edge->node, Edge::control};
}

std::vector<Edge> startup_ops(const ModelDef& definitions, Variables& variables) {
  const Body& body = definitions.body;
  if (!definitions.main_op.empty()) return {startup_op(body, definitions.main_op)};
  std::vector<Edge> initializers;
  for (const auto& [name, initializer] : definitions.local_variables) {
    // A pruned graph may still list variables that are no longer in it.
    const std::optional<Edge> variable = body.find(name);
    if (!variable || !body.find(initializer) || variables.is_saved(variable->node)) continue;
    initializers.push_back(startup_op(body, initializer));
  }
  return initializers;
}

Error why_unknown_after_startup(const EdgeValue& value) {
  if (!value.blocker) {
    return Error("the model's start-up op gives it a value that is not constant",
                 ErrorKind::unsupported);
  }
  const auto& [origin, reason, kind] = *value.blocker;
  return Error(text("the model's start-up op sets it through ", *origin, ": ", reason), kind);
}

}  // namespace

void run_startup(ModelDef& definitions, Variables& variables, const LoadOptions& options) {
  const Region region{.body = &definitions.body, .effects = startup_ops(definitions, variables)};
  if (region.effects.empty()) return;
  functionalize(region);
  // The user's shapes and outputs apply to inference, not to the start-up op.
  LoadOptions plain = options;
  plain.shapes.clear();
  plain.data_shapes.clear();
  plain.outputs.clear();
  translate_until_stable(definitions, plain, variables, [&](Translation& translation) {
    translation.is_startup = true;
    GraphScope scope{translation, translation.builder.graph()};
    for (Variable* variable : variables.states()) {
      scope.states[variable] =
          Wire(scope.graph, scope.graph.add_constant(variable->initial->values));
    }
    translate(scope, region, {}, {}, {});
    if (!translation.is_stable()) return;
    for (const auto& [variable, value] : scope.states) {
      const Constant& constant = value.wire.fact().constant;
      if (!constant || value.blocker) {
        variable->error = why_unknown_after_startup(value);
      } else if (constant != variable->initial->values) {
        variable->initial =
            std::make_shared<SourceWeight>(SourceWeight{variable->initial->name, constant});
        variable->error.reset();
      }
    }
  });
  variables.forget_writes();
}

}  // namespace netlift::tensorflow
