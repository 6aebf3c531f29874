#include "read/hdf5/isolation.h"

#include "base/fail.h"
#include "base/files/child_process.h"
#include "base/host.h"

// The child process sends the whole content back through a pipe, so that libhdf5 never parses the
// file in the host's process. It would not be enough to try the file in a child and then read it
// here: whether an out-of-bounds read crashes depends on the memory around it.
namespace netlift::hdf5 {
namespace {

using files::ChildProcess;

constexpr std::uint64_t min_seconds = 10;
constexpr std::uint64_t min_bytes_per_second = 10'000'000;
constexpr std::int64_t no_tensor = -1;

// Serialises the content, in the child.
struct ContentSender {
  void number(std::int64_t value) const { send(std::as_bytes(std::span(&value, 1))); }

  void string(const std::string& value) const {
    number(std::ssize(value));
    send(std::as_bytes(std::span(value)));
  }

  void tensor(const Tensor& value) const {
    number(value ? value.rank() : no_tensor);
    if (!value) return;
    for (const std::int64_t size : value.shape()) number(size);
    string(text(value.dtype()));
    send(value.bytes());
  }

  void content(const Content& value) const {
    number(std::ssize(value.groups));
    for (const auto& [path, attributes] : value.groups) {
      string(path);
      number(std::ssize(attributes));
      for (const auto& [name, strings] : attributes) {
        string(name);
        number(std::ssize(strings));
        for (const std::string& each : strings) string(each);
      }
    }
    number(std::ssize(value.arrays));
    for (const auto& [path, array] : value.arrays) {
      string(path);
      tensor(array ? array.tensor() : Tensor());
    }
  }

  const ChildProcess::Send& send;
};

// Deserialises the content, in the parent. The child's memory may be corrupt, so what it sends is
// checked as strictly as a file.
struct ContentReceiver {
  std::int64_t number() const {
    std::int64_t value = 0;
    child.receive(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  std::string string() const {
    const auto size = static_cast<std::uint64_t>(number());
    require(size <= max_string_size, "the HDF5 data is damaged");
    std::string value(size, '\0');
    child.receive(std::as_writable_bytes(std::span(value)));
    return value;
  }

  Tensor tensor() const {
    const std::int64_t rank = number();
    if (rank == no_tensor) return {};
    std::vector<std::int64_t> shape;
    while (std::ssize(shape) < rank) shape.push_back(number());
    const std::optional<DType> dtype = dtype_named(string());
    if (!dtype || (!is_float(*dtype) && !is_integer(*dtype))) fail("the HDF5 data is damaged");
    Tensor value = Tensor::uninitialized(*dtype, shape);
    child.receive(value.bytes());
    return value;
  }

  Content content() const {
    Content value;
    for (std::int64_t groups = number(); groups > 0; --groups) {
      Attributes& attributes = value.groups[string()];
      for (std::int64_t names = number(); names > 0; --names) {
        std::vector<std::string>& strings = attributes[string()];
        for (std::int64_t count = number(); count > 0; --count) strings.push_back(string());
      }
    }
    for (std::int64_t arrays = number(); arrays > 0; --arrays) {
      Constant& array = value.arrays[string()];
      if (Tensor values = tensor()) array = std::move(values);
    }
    return value;
  }

  ChildProcess& child;
  std::uint64_t max_string_size;
};

}  // namespace

Content read_isolated(std::uint64_t file_size, const std::function<Content()>& read) {
  const ErrorScope scope(ErrorKind::bad_model);
  if (!Host::isolates_readers()) return read();
  const std::chrono::seconds limit(min_seconds + file_size / min_bytes_per_second);
  ChildProcess child("libhdf5", limit,
                     [&](const ChildProcess::Send& send) { ContentSender{send}.content(read()); });
  // No string is much longer than the file, though a path repeats the names of its groups.
  return ContentReceiver{child, 2 * file_size + (1U << 16U)}.content();
}

}  // namespace netlift::hdf5
