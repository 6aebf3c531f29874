#include "io/save.h"

#include <algorithm>
#include <ostream>

#include "base/error_context.h"
#include "base/fail.h"
#include "base/files/whole_file.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "io/arrays/numpy.h"
#include "io/json/writer.h"
#include "tensor/element_text.h"
#include "tensor/extents.h"

namespace netlift::io {
namespace {

namespace fs = std::filesystem;

void write_npy(std::ostream& out, const Tensor& tensor) {
  const auto [header, elements] = npy_parts(tensor);
  out << header;
  out.write(reinterpret_cast<const char*>(elements.bytes().data()), std::ssize(elements.bytes()));
}

std::int64_t rows_of(const Tensor& tensor) { return tensor.rank() == 0 ? 1 : tensor.shape()[0]; }

bool looks_like_formula(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of(" \t\r\n");
  const bool is_negative_number =
      cell.size() > 1 && cell[0] == '-' && cell.find_first_not_of("0123456789.", 1) == cell.npos;
  return first != cell.npos && std::string_view("=+-@").find(cell[first]) != cell.npos &&
         !is_negative_number;
}

std::string quoted_if_needed(const std::string& cell) {
  // Some spreadsheets split at semicolons or tabs.
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

void check_can_save(const fs::path& path, std::size_t array_count) {
  with_context(path.string(), [&] {
    const std::string kind = extension_of(path);
    require(kind == ".npz" || kind == ".npy" || kind == ".csv" || kind == ".json",
            "the name must end in .npz, .npy, .csv, .json or .png, which says how to write it");
    require(kind != ".npy" || array_count == 1, "a .npy file holds one array but there are ",
            array_count, "; write a .npz file, or choose one with ", option("outputs"));
    const fs::path folder = path.parent_path();
    require(folder.empty() || fs::is_directory(folder), ErrorKind::io, "there is no folder ",
            folder.string());
    files::require_replaceable(path);
  });
}

void save_bytes(const fs::path& path, std::string_view content) {
  with_context(path.string(),
               [&] { files::replace_file(path, [&](std::ostream& out) { out << content; }); });
}

void save(const fs::path& path, std::span<const NamedTensor> arrays) {
  check_can_save(path, arrays.size());
  with_context(path.string(), [&] {
    const std::string kind = extension_of(path);
    if (kind == ".npz") return write_npz(path, arrays);
    files::replace_file(path, [&](std::ostream& out) {
      if (kind == ".npy") write_npy(out, arrays[0].tensor);
      if (kind == ".csv") CsvWriter(out).write(arrays);
      if (kind == ".json") out << Json::tensors(arrays, JsonStyle::multiline).str() << '\n';
    });
  });
}

std::string csv_cell(const std::string& cell) {
  return quoted_if_needed(looks_like_formula(cell) ? "'" + cell : cell);
}

std::string CsvWriter::cell_of(const std::string& content) {
  if (options_.exact_text) return quoted_if_needed(content);
  if (looks_like_formula(content) && guarded_count_++ == 0) first_guarded_ = content;
  return csv_cell(content);
}

std::vector<std::string> CsvWriter::value_names(std::span<const NamedTensor> arrays,
                                                const TextColumns& texts) const {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const std::string& name = arrays[index].name;
    for (std::int64_t column = 0; column < widths_[index]; ++column) {
      names.push_back(widths_[index] == 1 ? name : text(name, "_", column));
    }
  }
  if (options_.value_names.size() != names.size()) return names;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& own = options_.value_names[index];
    names[index] = std::ranges::count(texts.names, own) == 0 ? own : text(own, "_score");
  }
  return names;
}

void CsvWriter::write(std::span<const NamedTensor> arrays, const TextColumns& texts) {
  require(!arrays.empty(), "there are no arrays to write");
  const std::int64_t rows = rows_of(arrays[0].tensor);
  std::vector<Tensor> blocks;
  std::vector<std::int64_t> widths;
  for (const auto& [name, tensor] : arrays) {
    if (rows_of(tensor) != rows) {
      fail("a table needs the same rows throughout, but \"", arrays[0].name, "\" has ", rows,
           " and \"", name, "\" has ", rows_of(tensor), "; write a .npz file, or choose with ",
           option("outputs"));
    }
    const Tensor& real = blocks.emplace_back(as_real(tensor));
    widths.push_back(product(std::span(real.shape()).subspan(tensor.rank() > 0 ? 1 : 0)));
  }
  std::string_view separator;
  const auto put = [&](const std::string& cell) { out_ << std::exchange(separator, ",") << cell; };
  const auto end_row = [&] {
    out_ << '\n';
    separator = {};
  };
  if (widths_.empty()) {
    widths_ = widths;
    for (const std::string& name : texts.names) put(cell_of(name));
    for (const std::string& name : value_names(arrays, texts)) put(cell_of(name));
    end_row();
  }
  require(widths == widths_, "a table needs the same columns throughout, but the outputs have ",
          widths, " values after ", widths_);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < texts.names.size(); ++column) {
      put(cell_of(texts.rows.at(row)[column]));
    }
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      for (std::int64_t column = 0; column < widths[index]; ++column) {
        put(element_text(blocks[index], row * widths[index] + column));
      }
    }
    end_row();
  }
}

}  // namespace netlift::io
