#include "runtime/system.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <limits>

#include "runtime/linux_limits.h"

namespace hb::os {
namespace {

class Files : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void Write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path, std::ios::binary) << text;
  }

  std::string root = testing::TempDir() + "histboost-" + std::to_string(ProcessId());
};

TEST_F(Files, ADraftReplacesTheOldFile) {
  for (const bool durable : {false, true}) {
    Write("/model", "1");
    Write("/draft", "2");
    EXPECT_TRUE(FlushFile(root + "/draft"));
    EXPECT_EQ(RenameOver(root + "/draft", root + "/model", durable), "");
    EXPECT_EQ(NumberIn(root + "/model"), 2);
    EXPECT_FALSE(FlushFile(root + "/draft"));
    EXPECT_NE(RenameOver(root + "/draft", root + "/model", durable), "");
    EXPECT_EQ(NumberIn(root + "/model"), 2);
  }
}

TEST_F(Files, TheTightestLimitAboveASlurmStepCounts) {
  Write("/proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  Write("/proc/self/mountinfo",
        "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate\n");
  const std::string job = "/sys/fs/cgroup/slurm/job_7/";
  Write(job + "step_0/memory.max", "max\n");
  Write(job + "step_0/cpu.max", "max 100000\n");
  Write(job + "memory.max", "9000\n");
  Write(job + "memory.current", "5000\n");
  Write(job + "memory.stat", "anon 3000\nfile 2000\nshmem 500\n");
  Write(job + "cpu.max", "250000 100000\n");
  Write("/sys/fs/cgroup/slurm/memory.max", "80000\n");
  Write("/sys/fs/cgroup/slurm/job_8/memory.max", "1\n");
  EXPECT_EQ(MemoryLeftInControlGroups(root), 9000 - 5000 + 2000 - 500);
  EXPECT_EQ(CoresOfControlGroups(root), 3);
  Write("/sys/fs/cgroup/slurm/memory.current", "79000\n");
  EXPECT_EQ(MemoryLeftInControlGroups(root), 1000);
}

TEST_F(Files, Version1GroupsAreFoundBelowTheirMounts) {
  Write("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc/inner\n0::/\n");
  Write("/proc/self/mountinfo",
        "31 22 0:27 /docker/abc /cg/my\\040memory rw - cgroup cgroup rw,memory\n"
        "32 22 0:28 /docker/abc /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 22 0:29 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n");
  Write("/cg/my memory/memory.limit_in_bytes", "7000\n");
  Write("/cg/my memory/memory.usage_in_bytes", "3000\n");
  Write("/cg/my memory/memory.stat", "cache 1\ntotal_cache 400\ntotal_shmem 100\n");
  Write("/cg/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  Write("/cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(MemoryLeftInControlGroups(root), 7000 - 3000 + 400 - 100);
  EXPECT_EQ(CoresOfControlGroups(root), 2);
}

TEST_F(Files, WithoutControlGroupsThereIsNoLimit) {
  EXPECT_EQ(MemoryLeftInControlGroups(root), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(CoresOfControlGroups(root), std::numeric_limits<int>::max());
}

TEST(System, GivesAlignedMemoryAndPlausibleLimits) {
  for (const size_t alignment : {size_t{64}, size_t{2} << 20}) {
    void* pointer = AllocateAligned(alignment, 100);
    ASSERT_NE(pointer, nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(pointer) % alignment, 0U);
    FreeAligned(pointer);
  }
  EXPECT_GT(AvailableMemory(), int64_t{1} << 24);
  EXPECT_LT(AvailableMemory(), int64_t{1} << 50);
  EXPECT_LE(static_cast<size_t>(UsableCores()), AllowedCores().size());
}

TEST(System, FindsALibraryOrSaysWhyNot) {
#if defined(_WIN32)
  const std::string c_library = "msvcrt.dll";
#elif defined(__APPLE__)
  const std::string c_library = "/usr/lib/libSystem.B.dylib";
#else
  const std::string c_library = "libc.so.6";
#endif
  std::string obstacle;
  void* library = OpenLibrary(c_library, &obstacle);
  ASSERT_NE(library, nullptr) << obstacle;
  EXPECT_EQ(LoadedLibrary(c_library), library);
  EXPECT_EQ(reinterpret_cast<int (*)(int)>(FindSymbol(library, "abs"))(-3), 3);
  EXPECT_EQ(FindSymbol(library, "absent"), nullptr);
  EXPECT_EQ(LoadedLibrary("libabsent.so"), nullptr);
  EXPECT_EQ(OpenLibrary("libabsent.so", &obstacle), nullptr);
  EXPECT_NE(obstacle.find("libabsent.so"), std::string::npos);
}

}  // namespace
}  // namespace hb::os
