#pragma once

namespace netlift::kernels {

/// Whether this thread takes denormal numbers, those below about 1.2e-38 in size, for zero.
bool flushes_denormals();
void set_flushes_denormals(bool flushes);

/// Makes this thread flush denormals to zero until the object is destroyed, if `is_wanted`.
/// Multiplying denormals is up to a hundred times slower on some processors, and unused channels
/// and decaying recurrent states are full of them.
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
