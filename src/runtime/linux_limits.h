// The limits on memory and cores that Linux shows in /proc and /sys. Where those files are absent, there is no limit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace hb::os {

// The number after the word `key` in a file, or its first if the key is empty.
std::optional<int64_t> NumberIn(const std::string& path, const std::string& key = "");

// Slurm, systemd and containers put a process in a control group, and a limit may be set there or on any group above.
// These take the tightest, under cgroup v1 or v2. `root` is put before every path, for tests.
int64_t MemoryLeftInControlGroups(const std::string& root = "");
int CoresOfControlGroups(const std::string& root = "");

}  // namespace hb::os
