#include "api/c/boundary.h"
#include "base/error_context.h"

namespace netlift::c {

// Tensors that view the caller's memory. Making a view allocates, so each is kept for as long as
// the caller passes the same pointer, dtype and shape.
class TensorViews {
 public:
  TensorViews(const char* noun, const std::vector<TensorInfo>& infos)
      : noun_(noun), infos_(infos), views_(infos.size()) {}

  std::span<const Tensor> of(const netlift_tensor* tensors, std::size_t count) {
    if (count != views_.size()) refuse_count(count);
    std::size_t index = 0;
    for (const netlift_tensor& tensor : non_null(tensors, count, "the tensors")) {
      update(views_[index], tensor, infos_[index].name);
      ++index;
    }
    return views_;
  }

  // For a call with more tensors than the model has inputs. The extra ones are optional inputs,
  // which only their names can identify.
  std::vector<NamedTensor> with_optional(const netlift_tensor* tensors, std::size_t count) {
    std::vector<NamedTensor> named;
    named.reserve(count);
    for (const Tensor& view : of(tensors, views_.size()))
      named.push_back({infos_[named.size()].name, view});
    for (const netlift_tensor& tensor :
         non_null(tensors, count, "the tensors").subspan(named.size())) {
      if (tensor.name == nullptr) refuse_count(count);
      update(named.emplace_back(NamedTensor{tensor.name}).tensor, tensor, tensor.name);
    }
    return named;
  }

 private:
  [[noreturn]] void refuse_count(std::size_t count) const {
    fail("the model has ", views_.size(), " ", noun_, "(s) but was given ", count);
  }

  void update(Tensor& view, const netlift_tensor& tensor, const std::string& name) const try {
    if (tensor.name != nullptr && tensor.name != name) {
      fail("the tensor in its place is named \"", tensor.name, "\"");
    }
    const DType dtype = dtype_from_code(tensor.dtype);
    const std::span<const std::int64_t> shape = checked_shape(tensor.shape, tensor.rank);
    if (view && view.dtype() == dtype && view.bytes().data() == tensor.data &&
        std::ranges::equal(view.shape(), shape)) {
      return;
    }
    const Tensor fresh = Tensor::view(dtype, {shape.begin(), shape.end()}, tensor.data);
    const std::size_t alignment = size_of(dtype == DType::complex64 ? DType::float32 : dtype);
    require(reinterpret_cast<std::uintptr_t>(tensor.data) % alignment == 0,
            "its data is not aligned for ", dtype);
    view = fresh;
  } catch (const Error& error) {
    fail(noun_, " \"", name, "\": ", error);
  }

  const char* noun_;
  const std::vector<TensorInfo>& infos_;
  std::vector<Tensor> views_;
};

}  // namespace netlift::c

struct netlift_session {
  std::span<const netlift::Tensor> view(netlift::c::TensorViews& views,
                                        const netlift_tensor* tensors, std::size_t count) const {
    return netlift::with_context(session.model().name(), [&] { return views.of(tensors, count); });
  }

  netlift::Results run(const netlift_tensor* tensors, std::size_t count) {
    if (count <= session.model().inputs().size()) return session.run(view(inputs, tensors, count));
    return session.run(netlift::with_context(session.model().name(),
                                             [&] { return inputs.with_optional(tensors, count); }));
  }

  netlift::Session session;
  netlift::c::TensorViews inputs{"input", session.model().inputs()};
  netlift::c::TensorViews buffers{"output", session.model().outputs()};
  // Keeps the last run's outputs alive for the caller. Holding the Results itself would make the
  // session allocate a new list for each run.
  std::vector<netlift::Tensor> results =
      std::vector<netlift::Tensor>(session.model().outputs().size());
  std::vector<netlift_tensor> outputs = std::vector<netlift_tensor>(results.size());
};

namespace c = netlift::c;

netlift::Session& c::session_of(netlift_session* session) {
  return non_null(session, "the session")->session;
}

netlift_error* netlift_session_new(const netlift_model* model, int32_t threads,
                                   netlift_session** session) {
  return c::return_through(session, [&] {
    return new netlift_session{
        netlift::Session(c::non_null(model, "the model")->model, {.threads = threads})};
  });
}

netlift_error* netlift_session_run(netlift_session* session, const netlift_tensor* inputs,
                                   size_t input_count, const netlift_tensor** outputs) {
  return c::return_through(outputs, [&] {
    netlift_session& self = *c::non_null(session, "the session");
    const netlift::Results results = self.run(inputs, input_count);
    for (std::size_t index = 0; index < results.size(); ++index) {
      self.results[index] = results[index];
      self.outputs[index] = c::expose(self.session.model().outputs()[index].name, results[index]);
    }
    return self.outputs.data();
  });
}

netlift_error* netlift_session_run_into(netlift_session* session, const netlift_tensor* inputs,
                                        size_t input_count, const netlift_tensor* outputs,
                                        size_t output_count) {
  return c::catch_errors([&] {
    netlift_session& self = *c::non_null(session, "the session");
    const std::span<const netlift::Tensor> given = self.view(self.inputs, inputs, input_count);
    self.session.run_into(given, self.view(self.buffers, outputs, output_count));
  });
}

netlift_error* netlift_session_reset(netlift_session* session) {
  return c::catch_errors([&] { c::session_of(session).reset(); });
}

netlift_error* netlift_session_reseed(netlift_session* session, uint64_t seed) {
  return c::catch_errors([&] { c::session_of(session).reseed(seed); });
}

void netlift_session_free(netlift_session* session) { delete session; }
