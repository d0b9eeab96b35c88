// Wider vector instructions, chosen at run time. They round as the narrow ones do, so no result depends on the choice.
#pragma once

#include <type_traits>

#include "runtime/portable.h"

// GCC on Windows aligns the stack to only 16 bytes, yet stores wider vectors there with aligned moves (its bug 54412).
// These assembler macros put the unaligned moves in their place, which are as fast.
#if defined(_WIN32) && defined(__x86_64__) && !defined(__clang__)
#define HB_RENAME_MOVE(aligned, unaligned) ".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm\n"
asm(HB_RENAME_MOVE(vmovaps, vmovups) HB_RENAME_MOVE(vmovapd, vmovupd) HB_RENAME_MOVE(vmovdqa, vmovdqu)
        HB_RENAME_MOVE(vmovdqa32, vmovdqu32) HB_RENAME_MOVE(vmovdqa64, vmovdqu64));
#endif

namespace hb {

// For tests: wider vectors than this are not used.
inline int most_vector_bits = 512;

#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
template <class Loop>
__attribute__((target("avx2,bmi,bmi2"), flatten)) void WithAvx2(const Loop& loop) {
  loop();
}

template <class Loop>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2"), flatten)) void WithAvx512(const Loop& loop) {
  loop();
}

inline bool HasAvx2() {
  return most_vector_bits >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

inline bool HasAvx512() {
  return most_vector_bits >= 512 && HasAvx2() && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

// Runs loop() compiled for the widest vectors that this processor has, up to `kBits`. Each width is another copy of the
// loop, so only those that gain from 512 bits ask for them. Arm has only one width.
template <int kBits = 256, class Loop>
void WithWidestVectors(const Loop& loop) {
  if constexpr (kBits >= 512) {
    if (HasAvx512()) return WithAvx512(loop);
  }
  if (HasAvx2()) return WithAvx2(loop);
  loop();
}
#else
template <int kBits = 256, class Loop>
void WithWidestVectors(const Loop& loop) {
  loop();
}
#endif

// ForEach() and ForEachTeam() run a functor derived from this with the widest vectors. A lambda would gain nothing,
// because the host calls nvcc's extended lambdas through a function pointer.
struct Vectorised {};
struct WidelyVectorised : Vectorised {};  // With 512 bits too.
struct NotVectorised {};

// The base class for a wrapper around `Inner`: vectorised if `Inner` is.
template <class Inner>
using VectorisedLike = std::conditional_t<std::is_base_of_v<Vectorised, Inner>, Vectorised, NotVectorised>;

template <class Body, class Loop>
void RunLoopOf(const Loop& loop) {
  if constexpr (std::is_base_of_v<Vectorised, Body>) {
    WithWidestVectors<std::is_base_of_v<WidelyVectorised, Body> ? 512 : 256>(loop);
  } else {
    loop();
  }
}

}  // namespace hb
