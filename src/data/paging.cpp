#include "data/paging.h"

#include "runtime/gpu.h"
#include "runtime/sort.h"

namespace hb {
namespace {

// The least that boosting stores per row: a label, a margin, a gradient, a tag and a list entry.
constexpr int64_t kStateBytes = 32;
// Under a cap, labels and margins go to the host before any cells do, since they are read once a round and the cells
// once a level. This is the rest of the state, with that of queries.
constexpr int64_t kBusyStateBytes = 24;
// The histograms of a tree of depth 8, and a third more.
constexpr double kWorkspaceBytesPerSlot = 256 * 16;

// A page's copy should take longer than launching its kernels.
constexpr int64_t kUsualStreamedPageBytes = int64_t{8} << 20;
constexpr int64_t kMostStreamedPageBytes = int64_t{128} << 20;

// Streams pages to the device. The destructor orders pending copies before later work, even after an exception.
class PageCopier {
 public:
  explicit PageCopier(const BinnedData& data) : data_(data) {}
  PageCopier(const PageCopier&) = delete;
  PageCopier& operator=(const PageCopier&) = delete;
  ~PageCopier() {
    Await(0);
    Await(1);
  }

  uint32_t* PlaceOf(size_t page) const { return data_.stream_buffers[TurnOf(page)].data(); }

  void Start(size_t page) const {
    const Buffer<uint32_t>& words = data_.pages[page].words;
    const size_t bytes = words.size() * sizeof(uint32_t);
    if constexpr (kWithCuda) {
      if (data_.context.OnGpu())
        return gpu::StartCopy(data_.context.device, TurnOf(page), PlaceOf(page), words.data(), bytes);
    }
    UploadBytes(data_.context, PlaceOf(page), words.data(), bytes);
  }

  void Await(size_t page) const {
    if constexpr (kWithCuda) {
      if (data_.context.OnGpu()) gpu::AwaitCopy(data_.context.device, TurnOf(page));
    }
  }

 private:
  static int TurnOf(size_t page) { return static_cast<int>(page % 2); }

  const BinnedData& data_;
};

}  // namespace

PagePlan PlanPages(const Context& context, int64_t rows, const Layout& layout, int64_t other_bytes,
                   const BinningOptions& options) {
  const int64_t row_bytes = layout.row_bytes;
  if (!HasOwnMemory(context) || row_bytes == 0) return {rows, 0};
  const bool is_capped = IsCapped(context);
  const int64_t fixed = other_bytes + (is_capped ? kBusyStateBytes : kStateBytes) * (rows + options.other_rows);
  const int64_t wanted = fixed + rows * row_bytes;
  // A fit that sorts can also have the room of the busy state, by moving that to the host.
  const double for_sorting = static_cast<double>(
      WorkspaceUnderCap(context, kSortingBytesPerRow * static_cast<double>(rows)) - kBusyStateBytes * rows);
  const double for_histograms = kWorkspaceBytesPerSlot * layout.slots;
  // Smaller batches of histograms cost less than streaming, down to a sixteenth of the memory.
  const double least_workspace = Max(for_sorting, Min(for_histograms, static_cast<double>(wanted) / 16));
  if (RoomForData(context, wanted, least_workspace) == wanted) return {rows, 0};
  const int64_t room = RoomForData(context, wanted, Max(for_sorting, for_histograms));
  // Without a cap the state must stay on the device. If it does not fit, the caller's memory check fails.
  if (room <= fixed && !is_capped) return {rows, 0};
  const int64_t spare = is_capped ? room - fixed : (room - fixed) / 4 * 3;
  // The two buffers for streamed pages displace cells, so they are a small part of what is streamed.
  const int64_t page_bytes =
      Min(Clamp((wanted - room) / 16, int64_t{kUsualStreamedPageBytes}, int64_t{kMostStreamedPageBytes}),
          (is_capped ? room : spare) / 16);
  const int64_t page_rows = Clamp<int64_t>(page_bytes / row_bytes, 1, options.page_rows);
  if (rows <= 2 * page_rows) return {rows, 0};
  return {Max<int64_t>(spare / row_bytes - 2 * page_rows, 0), page_rows};
}

void ForEachPage(const BinnedData& data, const std::function<void(size_t, const uint8_t*)>& visit) {
  const size_t pages = data.pages.size();
  if (!data.IsStreamed()) {
    for (size_t k = 0; k < pages; ++k) visit(k, data.pages[k].View().cells);
    return;
  }
  const PageCopier copier(data);
  if (data.pages[0].on_host) copier.Start(0);
  for (size_t k = 0; k < pages; ++k) {
    const Page& page = data.pages[k];
    // Starting the next copy before waiting for this one keeps the bus busy.
    if (k + 1 < pages && data.pages[k + 1].on_host) copier.Start(k + 1);
    copier.Await(k);
    visit(k, page.on_host ? reinterpret_cast<const uint8_t*>(copier.PlaceOf(k)) : page.View().cells);
  }
}

}  // namespace hb
