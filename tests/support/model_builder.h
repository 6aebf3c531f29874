#pragma once

#include <string>

#include "compose/wire.h"
#include "model/loaded_model.h"

namespace netlift::test {

inline const Dim batch = Dim::symbol("batch");

/// Builds a Model without a file, as a reader would, so that a test can have any dtype, shape
/// and layer.
class ModelBuilder {
 public:
  explicit ModelBuilder(LoadOptions options = {}) : options_(std::move(options)) {}

  Graph& graph() { return builder_.graph(); }

  Wire input(const std::string& name, const Shape& shape, DType dtype = DType::float32) {
    return {graph(), builder_.add_input(name, dtype, shape)};
  }

  /// A layer whose output `make` computes.
  template <class Make>
  Wire layer(const std::string& name, std::vector<SourceWeight> weights, const Make& make) {
    const auto origin = std::make_shared<const Origin>(Origin{"layer", name, "Test"});
    graph().set_origin(origin);
    const Value value = builder_.name_tensor(name, make().value());
    builder_.network().layers.push_back({origin, "{}", {}, {{name, value}}, std::move(weights)});
    return {graph(), value};
  }

  Wire dense(const std::string& name, Wire x, const Constant& kernel) {
    return layer(name, {{"kernel", kernel}}, [&] { return matmul(x, x.constant(kernel)); });
  }

  Model finish(const std::vector<std::pair<std::string, Wire>>& outputs) {
    std::vector<Port> ports;
    for (const auto& [name, wire] : outputs) ports.push_back({name, wire.value()});
    return ModelAccess::model_of("test.model", std::move(builder_).finish(ports));
  }

 private:
  LoadOptions options_;
  NetworkBuilder builder_{options_};
};

}  // namespace netlift::test
