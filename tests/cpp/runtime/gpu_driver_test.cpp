// A stub stands in for hosts that the tests cannot have. The tests that end in Gpu use the real driver.
#include "runtime/gpu_driver.h"

#include <array>

#include "runtime/sort.h"
#include "runtime/system.h"
#include "support.h"
#include "train/boost.h"

namespace hb::gpu {
namespace {

struct Segment {
  uint64_t base;
  size_t size;
  uint64_t range;
};

// Three segments of one reserved range, with a gap before the last; and two allocations side by side.
constexpr std::array<Segment, 5> kSegments{
    {{1000, 100, 1000}, {1100, 100, 1000}, {1300, 100, 1000}, {2000, 100, 2000}, {2100, 100, 2100}}};

const Segment* SegmentAt(uint64_t address) {
  for (const Segment& segment : kSegments) {
    if (address - segment.base < segment.size) return &segment;
  }
  return nullptr;
}

int stub_references = 0;

// Card 1 is in exclusive mode and in use, and card 2 has no memory left for a context.
Driver Stub() {
  Driver stub{};
  stub.get_error_string = [](int, const char** text) { return *text = "out of memory", 0; };
  stub.device_get = [](int* device, int ordinal) { return *device = ordinal, 0; };
  stub.retain_primary_context = [](void**, int device) {
    stub_references += device == 0 ? 1 : 0;
    return std::array{0, 46, 2}[device];
  };
  stub.release_primary_context = [](int) { return --stub_references, 0; };
  stub.get_address_range = [](uint64_t* base, size_t* size, uint64_t address) {
    const Segment* segment = SegmentAt(address);
    return segment == nullptr ? 500 : (*base = segment->base, *size = segment->size, 0);
  };
  stub.get_pointer_attribute = [](void* value, int, uint64_t address) {
    return *static_cast<uint64_t*>(value) = SegmentAt(address)->range, 0;
  };
  return stub;
}

TEST(GpuArchitecture, ACardBetweenTwoBuiltOnesCannotRun) {
  EXPECT_FALSE(CanRunOn(90, {86, 120}));
  EXPECT_FALSE(CanRunOn(80, {86, 120}));
  EXPECT_FALSE(CanRunOn(110, {100, 120}));
  EXPECT_TRUE(CanRunOn(89, {86, 120}));
  EXPECT_TRUE(CanRunOn(121, {86, 120}));
  EXPECT_TRUE(CanRunOn(120, {75, 90}));
}

TEST(GpuContext, ACardThatCannotStartSaysWhyAndNoneIsKept) {
  EXPECT_EQ(ContextObstacle(Stub(), 0), "");
  EXPECT_NE(ContextObstacle(Stub(), 1).find("exclusive mode"), std::string::npos);
  EXPECT_NE(ContextObstacle(Stub(), 2).find("out of memory"), std::string::npos);
  EXPECT_EQ(stub_references, 0);
}

TEST(GpuAllocation, MaySpanTheMappedSegmentsOfOneRange) {
  EXPECT_TRUE(IsOneAllocation(Stub(), 1050, 150));
  EXPECT_FALSE(IsOneAllocation(Stub(), 1050, 151));
  EXPECT_FALSE(IsOneAllocation(Stub(), 1050, 300));
  EXPECT_TRUE(IsOneAllocation(Stub(), 2000, 100));
  EXPECT_FALSE(IsOneAllocation(Stub(), 2000, 101));
  EXPECT_FALSE(IsOneAllocation(Stub(), 999, 2));
}

class GpuHost : public DeviceTest {
 protected:
  template <class... Arguments>
  static int Call(const char* name, Arguments... arguments) {
    Driver::Installed();
    return reinterpret_cast<int (*)(Arguments...)>(os::FindSymbol(os::LoadedLibrary("libcuda.so.1"), name))(
        arguments...);
  }

  // It sorts, allocates and frees, and has enough rounds to be recorded as a graph.
  static std::vector<double> LeafValues(const Context& context) {
    Draws draws(1);
    const Table table(50000, 4, [&](int64_t, int32_t) { return draws.Uniform(); });
    std::vector<double> labels(50000);
    for (int64_t row = 0; row < 50000; ++row) labels[row] = table.At(row, 0) * table.At(row, 1);
    BoostSettings settings;
    settings.objective = "absolute";
    settings.rounds = 10;
    settings.seconds = kInfinity;
    settings.tree = PlainTreeSettings();
    return Boost(BinData(context, table.Dense(), 255, {}), {50000, labels.data()}, settings).forest.value;
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, GpuHost, testing::Values(true), [](const auto&) { return "Gpu"; });

TEST_P(GpuHost, LeavesTheCurrentContextAsItWas) {
  void* others = nullptr;
  ASSERT_EQ(Call("cuCtxCreate_v2", &others, 0U, context.device), 0);
  for (void* before : {others, static_cast<void*>(nullptr)}) {
    Driver::Installed().set_current_context(before);
    EXPECT_EQ(LeafValues(context), LeafValues({}));
    void* after = &others;
    Driver::Installed().get_current_context(&after);
    EXPECT_EQ(after, before);
  }
  EXPECT_EQ(Call("cuCtxDestroy_v2", others), 0);
}

#ifdef HISTBOOST_WITH_CUDA
TEST_P(GpuHost, WorksWithoutMemoryPools) {
  PretendNoPools(true);
  TakePeakBytes(context.device);
  EXPECT_EQ(LeafValues(context), LeafValues({}));
  EXPECT_GT(TakePeakBytes(context.device), 50000U * 4);
  EXPECT_GT(FreeBytes(context.device), size_t{1} << 20);
  PretendNoPools(false);
}

TEST_P(GpuHost, ReadsVirtuallyMappedMemory) {
  // The layouts of CUmemAllocationProp and CUmemAccessDesc, for pinned memory on a device that can read and write it.
  const std::array<int32_t, 8> properties{1, 0, 1, context.device};
  const std::array<int32_t, 3> access{1, context.device, 3};
  const uint64_t none = 0;
  size_t segment = 0;
  uint64_t address = 0;
  ASSERT_EQ(Call("cuMemGetAllocationGranularity", &segment, properties.data(), 0), 0);
  ASSERT_EQ(Call("cuMemAddressReserve", &address, 4 * segment, none, none, none), 0);
  for (uint64_t k = 0; k < 3; ++k) {
    uint64_t handle = 0;
    ASSERT_EQ(Call("cuMemCreate", &handle, segment, properties.data(), none), 0);
    ASSERT_EQ(Call("cuMemMap", address + k * segment, segment, none, handle, none), 0);
    ASSERT_EQ(Call("cuMemRelease", handle), 0);
  }
  ASSERT_EQ(Call("cuMemSetAccess", address, 3 * segment, access.data(), size_t{1}), 0);

  auto* values = BitCast<int64_t*>(address);
  EXPECT_EQ(DeviceHolding(values + 1, 3 * segment - 8), context.device);
  EXPECT_EQ(DeviceHolding(values + 1, 3 * segment - 7), -1);
  const std::vector<int64_t> ones(3 * segment / 8, 1);
  const auto count = static_cast<int64_t>(ones.size());
  UploadBytes(context, values, ones.data(), 3 * segment);
  hb::ExclusiveSum(context, values, count);
  EXPECT_EQ(Download(context, values, count).back(), count - 1);
  EXPECT_EQ(Call("cuMemUnmap", address, 3 * segment), 0);
  EXPECT_EQ(Call("cuMemAddressFree", address, 4 * segment), 0);
}

TEST_P(GpuHost, RefusesARangeThatRunsIntoTheNextAllocation) {
  for (const bool has_pools : {true, false}) {
    PretendNoPools(!has_pools);
    const std::array<Buffer<uint8_t>, 3> neighbours{{{context, 4096}, {context, 4096}, {context, 4096}}};
    for (const Buffer<uint8_t>& buffer : neighbours) {
      EXPECT_EQ(DeviceHolding(buffer.data(), 4096), context.device);
      EXPECT_EQ(DeviceHolding(buffer.data(), 4097), -1) << has_pools;
    }
  }
  PretendNoPools(false);
}
#endif

}  // namespace
}  // namespace hb::gpu
