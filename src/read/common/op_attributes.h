#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "netlift/tensor.h"
#include "read/common/settings.h"

// The attributes of an op in PaddlePaddle or Caffe2. Both changed the types of attributes between
// releases, so every numeric one is held as a tensor and converted to whatever the reader asks for.
namespace netlift {

/// Numbers, text, or a value of some other type. No op can read the last, so it blocks the op.
using OpAttribute = std::variant<std::monostate, Tensor, std::string>;
using OpAttributeMap = std::map<std::string, OpAttribute, std::less<>>;

/// The attributes as one JSON object, without those that are long enough to be data.
std::string attributes_json(const OpAttributeMap& attributes);

/// One attribute as Settings needs it. Any number serves as a flag, and a single number as a list.
struct OpAttributeView {
  const OpAttribute* attribute = nullptr;

  explicit operator bool() const { return attribute != nullptr; }
  const Tensor& tensor() const;
  const std::string& string() const;
  std::vector<double> numbers() const;
  std::vector<std::int64_t> integers() const;
  double number() const;
  std::int64_t integer() const;
  bool boolean() const { return number() != 0; }
};

/// Reads the attributes of one op, which must outlive this object.
class OpAttributes : public Settings<OpAttributeView> {
 public:
  explicit OpAttributes(const OpAttributeMap& attributes);

  bool is_text(std::string_view names);
  /// The numbers in the file's own dtype; no tensor if they are absent.
  Tensor tensor(std::string_view names) { return get(names, &OpAttributeView::tensor, Tensor()); }

  /// Ignores each of these switches if it is off: empty, or with every number equal to `off`.
  void ignore_if_off(std::string_view names, double off);

 private:
  const OpAttributeMap& attributes_;
};

}  // namespace netlift
