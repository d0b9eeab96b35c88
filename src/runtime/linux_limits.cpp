#include "runtime/linux_limits.h"

#include <fstream>
#include <sstream>
#include <vector>

#include "runtime/portable.h"

namespace hb::os {
namespace {

bool IsListed(const std::string& item, const std::string& with_commas) {
  return ("," + with_commas + ",").find("," + item + ",") != std::string::npos;
}

// mountinfo writes a blank or a backslash in a path as a backslash and three octal digits.
std::string Unescaped(std::string path) {
  for (size_t at = 0; (at = path.find('\\', at)) != std::string::npos && at + 3 < path.size(); ++at)
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  return path;
}

// The process's group in the hierarchy of a v1 controller, or in v2's if `controller` is empty.
std::optional<std::string> OwnGroup(const std::string& root, const std::string& controller) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  for (std::string path; std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), path);) {
    if (IsListed(controller, controllers)) return path;
  }
  return std::nullopt;
}

// The folders of that group and of all that are visible above it. Each ends in a slash.
std::vector<std::string> GroupFolders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  const std::optional<std::string> group = OwnGroup(root, controller);
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    std::string skipped;
    std::string top;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> mount_point;
    std::istringstream(line.substr(Min(line.find(" - "), line.size()))) >> skipped >> type >> skipped >> options;
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !IsListed(controller, options)) continue;
    // A container may mount only the part of the hierarchy below `top`.
    top = top == "/" ? "" : Unescaped(top);
    const bool is_below = (*group + "/").compare(0, top.size() + 1, top + "/") == 0;
    const std::string below = (is_below ? group->substr(top.size()) : "") + "/";
    for (size_t slash = 0; slash != std::string::npos; slash = below.find('/', slash + 1))
      folders.push_back(root + Unescaped(mount_point) + below.substr(0, slash + 1));
  }
  return folders;
}

struct MemoryFiles {
  const char* controller;
  const char* limit;
  const char* used;
  const char* cached;
  const char* shared;
};

}  // namespace

std::optional<int64_t> NumberIn(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

int64_t MemoryLeftInControlGroups(const std::string& root) {
  int64_t left = std::numeric_limits<int64_t>::max();
  for (const MemoryFiles& files :
       {MemoryFiles{"", "memory.max", "memory.current", "file", "shmem"},
        MemoryFiles{"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache", "total_shmem"}}) {
    for (const std::string& folder : GroupFolders(root, files.controller)) {
      const std::optional<int64_t> limit = NumberIn(folder + files.limit);
      if (!limit || *limit >= int64_t{1} << 62) continue;
      // The usage includes the file cache, which the kernel frees on demand unless it is shared memory.
      const std::string statistics = folder + "memory.stat";
      const int64_t freeable =
          NumberIn(statistics, files.cached).value_or(0) - NumberIn(statistics, files.shared).value_or(0);
      left = Min(left, *limit - NumberIn(folder + files.used).value_or(0) + freeable);
    }
  }
  return left;
}

int CoresOfControlGroups(const std::string& root) {
  int64_t cores = std::numeric_limits<int>::max();
  const auto limit = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cores = Min(cores, DivideUp(quota, period));
  };
  for (const std::string& folder : GroupFolders(root, "")) {
    int64_t quota = 0;
    int64_t period = 0;
    std::ifstream(folder + "cpu.max") >> quota >> period;
    limit(quota, period);
  }
  for (const std::string& folder : GroupFolders(root, "cpu"))
    limit(NumberIn(folder + "cpu.cfs_quota_us").value_or(0), NumberIn(folder + "cpu.cfs_period_us").value_or(0));
  return static_cast<int>(cores);
}

}  // namespace hb::os
