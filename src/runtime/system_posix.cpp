// Linux and macOS.
#ifndef _WIN32
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "runtime/linux_limits.h"
#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb::os {
namespace {

// macOS has no such file. It compresses and swaps on demand, so the limit there is the machine's whole memory.
int64_t FreeInSystem() {
  const std::optional<int64_t> kib = NumberIn("/proc/meminfo", "MemAvailable:");
  if (!kib) return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return 1024 * (*kib + NumberIn("/proc/meminfo", "SwapFree:").value_or(0));
}

bool Flush(int file) {
#ifdef F_FULLFSYNC
  // On macOS fsync() leaves the data in the drive's own cache.
  if (fcntl(file, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(file) == 0 || errno == EINVAL;
}

}  // namespace

int64_t AvailableMemory() {
  int64_t available = Min(FreeInSystem(), MemoryLeftInControlGroups());
  for (const auto& [resource, used] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < rlim_t{1} << 62) {
      const int64_t taken = 1024 * NumberIn("/proc/self/status", used).value_or(0);
      available = Min(available, static_cast<int64_t>(limit.rlim_cur) - taken);
    }
  }
  return Max<int64_t>(available, 0);
}

std::vector<int> AllowedCores() {
  std::vector<int> cores;
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    }
    return cores;
  }
#endif
  cores.resize(std::thread::hardware_concurrency());
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

int UsableCores() {
  static const int quota = CoresOfControlGroups();
  return Clamp(static_cast<int>(AllowedCores().size()), 1, quota);
}

int64_t ProcessId() { return getpid(); }

void IgnoreUserSignal() { static_cast<void>(std::signal(SIGUSR1, SIG_IGN)); }

void* AllocateAligned(size_t alignment, size_t bytes) {
  void* pointer = nullptr;
  return posix_memalign(&pointer, alignment, bytes) == 0 ? pointer : nullptr;
}

void FreeAligned(void* pointer) noexcept { std::free(pointer); }

void AdviseHugePages([[maybe_unused]] void* pointer, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(pointer, bytes, MADV_HUGEPAGE);
#endif
}

void* OpenLibrary(const std::string& file, std::string* obstacle) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) *obstacle = dlerror();
  return library;
}

void* LoadedLibrary(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD); }

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }

bool FlushFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool flushed = Flush(file);
  close(file);
  return flushed;
}

std::string RenameOver(const std::string& from, const std::string& to, bool durable) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return std::strerror(errno);
  // The name belongs to the folder. The file is in place by now, so a folder that cannot be flushed is no failure.
  if (durable) FlushFile(to.substr(0, to.rfind('/') + 1) + ".");
  return "";
}

}  // namespace hb::os
#endif
