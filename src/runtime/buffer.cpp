#include "runtime/buffer.h"

#include "runtime/gpu.h"

namespace hb {
namespace {

constexpr size_t kLine = 64;

void FillInParallel(int threads, size_t offset, size_t bytes, void* out,
                    const std::function<void(size_t, size_t, void*)>& fill) {
  const int64_t lines = DivideUp(static_cast<int64_t>(bytes), kLine);
  RunRanges(threads, lines, 2048, [&](int64_t first, int64_t last, int /*worker*/) {
    const size_t begin = first * kLine;
    fill(offset + begin, Min<size_t>(bytes, last * kLine) - begin, static_cast<char*>(out) + begin);
  });
}

}  // namespace

void ZeroBytes(const Context& context, void* pointer, size_t bytes) {
  if (bytes == 0) return;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::Zero(context.device, pointer, bytes);
  }
  ProduceBytes(context, pointer, bytes, [](size_t /*offset*/, size_t length, void* out) { memset(out, 0, length); });
}

void UploadBytes(const Context& context, void* to, const void* from, size_t bytes) {
  if constexpr (kWithCuda) {
    if (context.OnGpu() && bytes > 0 && bytes <= 65536) return gpu::CopyToDevice(context.device, to, from, bytes);
  }
  ProduceBytes(context, to, bytes, [from](size_t offset, size_t length, void* out) {
    memcpy(out, static_cast<const char*>(from) + offset, length);
  });
}

void DownloadBytes(const Context& context, void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) return gpu::CopyToHost(context.device, to, from, bytes);
  }
  memcpy(to, from, bytes);
}

void ProduceBytes(const Context& context, void* to, size_t bytes,
                  const std::function<void(size_t, size_t, void*)>& fill) {
  if (bytes == 0) return;
  if constexpr (kWithCuda) {
    if (context.OnGpu()) {
      return gpu::Stage(context.device, to, bytes, [&](size_t offset, size_t length, void* out) {
        FillInParallel(context.threads, offset, length, out, fill);
      });
    }
  }
  FillInParallel(context.threads, 0, bytes, to, fill);
}

}  // namespace hb
