// Paths are in the process's code page, which for R is UTF-8.
#ifdef _WIN32
#include <malloc.h>
#include <windows.h>

#include <numeric>
#include <system_error>

#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb::os {
namespace {

std::string Describe(DWORD error) { return std::system_category().message(static_cast<int>(error)); }

}  // namespace

// Windows refuses an allocation that it cannot back with memory or the page file, and this is how much it still can.
int64_t AvailableMemory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof(status);
  if (GlobalMemoryStatusEx(&status) == 0) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(Min(status.ullAvailPageFile, status.ullAvailVirtual));
}

// A process that spans several groups of 64 cores has no mask.
std::vector<int> AllowedCores() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  std::vector<int> cores(own == 0 ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) : 0);
  std::iota(cores.begin(), cores.end(), 0);
  for (int core = 0; own != 0; own >>= 1, ++core) {
    if ((own & 1) != 0) cores.push_back(core);
  }
  return cores;
}

int UsableCores() { return Max(static_cast<int>(AllowedCores().size()), 1); }

int64_t ProcessId() { return GetCurrentProcessId(); }

void IgnoreUserSignal() {}

void* AllocateAligned(size_t alignment, size_t bytes) { return _aligned_malloc(bytes, alignment); }

void FreeAligned(void* pointer) noexcept { _aligned_free(pointer); }

// Large pages need a privilege that ordinary users lack.
void AdviseHugePages(void* /*pointer*/, size_t /*bytes*/) {}

void* OpenLibrary(const std::string& file, std::string* obstacle) {
  void* library = LoadLibraryA(file.c_str());
  if (library == nullptr) {
    const DWORD error = GetLastError();
    *obstacle = file + ": " + Describe(error);
  }
  return library;
}

void* LoadedLibrary(const std::string& file) { return GetModuleHandleA(file.c_str()); }

void* FindSymbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

bool FlushFile(const std::string& path) {
  const HANDLE file = CreateFileA(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                  OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) return false;
  const bool flushed = FlushFileBuffers(file) != 0;
  CloseHandle(file);
  return flushed;
}

// A file cannot be replaced while it is open, and virus scanners open new files briefly. So it tries for two seconds.
std::string RenameOver(const std::string& from, const std::string& to, bool durable) {
  const DWORD flags = MOVEFILE_REPLACE_EXISTING | (durable ? MOVEFILE_WRITE_THROUGH : 0);
  for (int attempts = 20; MoveFileExA(from.c_str(), to.c_str(), flags) == 0; --attempts) {
    const DWORD error = GetLastError();
    if (attempts == 0 || (error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED)) return Describe(error);
    Sleep(100);
  }
  return "";
}

}  // namespace hb::os
#endif
