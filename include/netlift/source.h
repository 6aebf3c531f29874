#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "netlift/table.h"
#include "netlift/tensor.h"

namespace netlift {

/// The content of a file, such as an upload. The bytes must last until the call returns.
struct MemoryFile {
  std::span<const std::byte> bytes;
  /// What messages and ids call the file. Nothing is read from this path.
  std::string name = "data";
};

/// Data for a model: `"cat.jpg"`, or `{"left", "cat.jpg"}` to say which input it is for.
///
/// A file is a .npy, .npz, JSON, CSV, TSV, PNG or JPEG, told apart by content. A path may also name
/// a pipe, or a folder of pictures.
struct Source {
  using Data = std::variant<std::filesystem::path, MemoryFile, Tensor, Table>;

  template <std::convertible_to<Data> Content>
  Source(Content content) : data(std::move(content)) {}
  Source(std::string name, Data content) : input(std::move(name)), data(std::move(content)) {}

  /// Sources that name no input feed the remaining inputs, in the model's order.
  std::string input;
  Data data;
};

/// All the data for one prediction.
///
///     "iris.csv"                                  one table may feed every input
///     {"left.png", "right.png"}                   in the order of Model::inputs
///     {{"left", "a.png"}, {"right", "b.png"}}     by name
///
/// Several pictures for a model of one input are scored one after another, as a folder's are.
struct Sources {
  template <std::convertible_to<Source> Content>
  Sources(Content only) {
    list.emplace_back(std::move(only));
  }
  Sources(std::initializer_list<Source> all) : list(all) {}
  Sources(std::vector<Source> all) : list(std::move(all)) {}

  std::vector<Source> list;
};

}  // namespace netlift
