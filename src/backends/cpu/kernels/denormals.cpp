#include "backends/cpu/kernels/denormals.h"

#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace netlift::kernels {
namespace {

#if defined(__x86_64__) || defined(_M_X64)
constexpr std::uint64_t flushing = 0x8040;  // MXCSR's "flush to zero" and "denormals are zero".
std::uint64_t read_mode() { return _mm_getcsr(); }
void write_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flushing = 1 << 24;  // FPCR's "flush to zero".
std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr std::uint64_t flushing = 0;
std::uint64_t read_mode() { return 0; }
void write_mode(std::uint64_t /*mode*/) {}
#endif

}  // namespace

bool flushes_denormals() { return (read_mode() & flushing) != 0; }

void set_flushes_denormals(bool flushes) {
  const std::uint64_t mode = read_mode();
  const std::uint64_t wanted = flushes ? mode | flushing : mode & ~flushing;
  if (wanted != mode) write_mode(wanted);
}

}  // namespace netlift::kernels
