#include "read/hdf5/child.h"

#include "base/fail.h"
#include "base/files/child_process.h"
#include "base/host.h"

// The content comes back through a pipe, so libhdf5 never sees the file in the host's process. A
// mere trial would not do: whether a stray read crashes depends on what lies around it.
namespace netlift::keras {
namespace {

using files::ChildProcess;

constexpr std::uint64_t least_seconds = 10;
constexpr std::uint64_t least_bytes_per_second = 10'000'000;
constexpr std::int64_t no_tensor = -1;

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

  void content(const Hdf5Content& value) const {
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
      tensor(array);
    }
  }

  const ChildProcess::Send& send;
};

// The child's memory may be corrupt, so what it sends is checked as a file would be.
struct ContentReceiver {
  std::int64_t number() const {
    std::int64_t value = 0;
    child.receive(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  std::string string() const {
    const auto size = static_cast<std::uint64_t>(number());
    require(size <= longest_string, "the HDF5 data is damaged");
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

  Hdf5Content content() const {
    Hdf5Content value;
    for (std::int64_t groups = number(); groups > 0; --groups) {
      Hdf5Content::Attributes& attributes = value.groups[string()];
      for (std::int64_t names = number(); names > 0; --names) {
        std::vector<std::string>& strings = attributes[string()];
        for (std::int64_t count = number(); count > 0; --count) strings.push_back(string());
      }
    }
    for (std::int64_t arrays = number(); arrays > 0; --arrays) {
      Tensor& array = value.arrays[string()];
      array = tensor();
    }
    return value;
  }

  ChildProcess& child;
  std::uint64_t longest_string;
};

}  // namespace

Hdf5Content read_as_host_asks(std::uint64_t file_size, const std::function<Hdf5Content()>& read) {
  if (!Host::is_present()) return read();
  const std::chrono::seconds limit(least_seconds + file_size / least_bytes_per_second);
  // A refusal comes first, and is empty if there is none.
  ChildProcess child("libhdf5", limit, [&](const ChildProcess::Send& send) {
    const ContentSender sender{send};
    Hdf5Content content;
    try {
      content = read();
    } catch (const std::exception& error) {
      return sender.string(error.what());
    }
    sender.string("");
    sender.content(content);
  });
  // A path repeats the names of its groups, and a refusal can outgrow a tiny file.
  const ContentReceiver receiver{child, 2 * file_size + (1U << 16U)};
  const std::string refusal = receiver.string();
  require(refusal.empty(), refusal);
  return receiver.content();
}

}  // namespace netlift::keras
