// All that the engine asks of the operating system. system_posix.cpp and system_windows.cpp implement it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace hb::os {

// The bytes that this process could still take, under every limit that is known.
int64_t AvailableMemory();

// The numbers of the cores on which this process may run.
std::vector<int> AllowedCores();
// How many of them it may keep busy, which a quota can lower.
int UsableCores();

// A forked child has another.
int64_t ProcessId();

// Makes SIGUSR1 do nothing, where there is such a signal.
void IgnoreUserSignal();

// Null if there is too little memory. `alignment` is a power of two, and at least a pointer's size.
void* AllocateAligned(size_t alignment, size_t bytes);
void FreeAligned(void* pointer) noexcept;
// A hint, for a range that is aligned to huge pages.
void AdviseHugePages(void* pointer, size_t bytes);

// Loads a shared library for good, with its symbols visible to those that load later. If that fails, it returns null
// and sets `obstacle`.
void* OpenLibrary(const std::string& file, std::string* obstacle);
// Null unless the process has loaded it already.
void* LoadedLibrary(const std::string& file);
// Null if there is none.
void* FindSymbol(void* library, const char* name);

// Waits until the file is on the disk. False if it cannot be.
bool FlushFile(const std::string& path);
// Renames a file in one step, in place of any that has the new name. If `durable`, the new name survives a power cut.
// It returns why it failed, or else an empty string.
std::string RenameOver(const std::string& from, const std::string& to, bool durable);

}  // namespace hb::os
