#pragma once

namespace netlift::kernels {

/// Whether this thread takes denormal numbers, those below about 1.2e-38 in size, for zero.
bool flushes_denormals();
void set_flushes_denormals(bool flushes);

/// While it lives, this thread flushes denormals if `is_wanted`. Multiplying them is up to a
/// hundred times slower on some processors, and dead channels and decaying states hold them in
/// bulk.
class FlushDenormals {
 public:
  explicit FlushDenormals(bool is_wanted = true) : is_changed_(is_wanted && !flushes_denormals()) {
    if (is_changed_) set_flushes_denormals(true);
  }
  ~FlushDenormals() {
    if (is_changed_) set_flushes_denormals(false);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  bool is_changed_;
};

}  // namespace netlift::kernels
