#include "data/source.h"

#include <map>

#include "runtime/assert.h"
#include "runtime/error.h"

namespace hb {
namespace {

// Reads rows [begin, end) of the underlying column, ignoring `kept`.
void ReadRun(const Source& source, int64_t column, int64_t begin, int64_t end, double* out) {
  if (source.chunks.empty() || source.chunks[column].empty()) return source.dense[column].Read(begin, end, out);
  const std::vector<Chunk>& chunks = source.chunks[column];
  size_t k = PartitionPoint(chunks.size(), [&](size_t i) { return chunks[i].end <= begin; });
  for (; begin < end; ++k) {
    const int64_t first = k == 0 ? 0 : chunks[k - 1].end;
    const int64_t length = Min(end, chunks[k].end) - begin;
    chunks[k].view.Read(begin - first, begin - first + length, out);
    begin += length;
    out += length;
  }
}

// An empty vector stays empty.
template <class T>
std::vector<T> PickFrom(const std::vector<T>& all, const std::vector<int32_t>& columns) {
  std::vector<T> picked;
  if (all.empty()) return picked;
  picked.reserve(columns.size());
  for (const int32_t column : columns) picked.push_back(all[column]);
  return picked;
}

}  // namespace

ValueType ParseValueType(const std::string& type_string) {
  static const std::map<std::string, ValueType> types = {
      {"<f8", ValueType::kF64}, {"<f4", ValueType::kF32}, {"|i1", ValueType::kI8},  {"<i1", ValueType::kI8},
      {"<i2", ValueType::kI16}, {"<i4", ValueType::kI32}, {"<i8", ValueType::kI64}, {"|u1", ValueType::kU8},
      {"<u1", ValueType::kU8},  {"|b1", ValueType::kU8},  {"<u2", ValueType::kU16}, {"<u4", ValueType::kU32},
      {"<u8", ValueType::kU64}};
  const auto found = types.find(type_string);
  if (found == types.end()) {
    Fail("Columns of type '", type_string, "' are not supported. Use little-endian integers, '<f4' or '<f8'.");
  }
  return found->second;
}

Source Source::Pick(const std::vector<int32_t>& columns) const {
  Source picked;
  picked.rows = rows;
  picked.dense = PickFrom(dense, columns);
  picked.chunks = PickFrom(chunks, columns);
  picked.kept = kept;
  picked.sparse = PickFrom(sparse, columns);
  picked.unstored = unstored;
  picked.levels = PickFrom(levels, columns);
  picked.on_device = on_device;
  picked.owned = owned;
  return picked;
}

void Source::Read(int64_t column, int64_t begin, int64_t end, double* out) const {
  HB_ASSERT(!on_device && column < static_cast<int64_t>(dense.size()));
  HB_ASSERT(begin >= 0 && begin <= end && end <= rows);
  if (const double* plain = PlainDoubles(column)) {
    memcpy(out, plain + begin, (end - begin) * sizeof(double));
    return;
  }
  while (begin < end) {
    const int64_t first = kept == nullptr ? begin : kept[begin];
    int64_t length = kept == nullptr ? end - begin : 1;
    while (begin + length < end && kept[begin + length] == first + length) ++length;
    ReadRun(*this, column, first, first + length, out);
    begin += length;
    out += length;
  }
}

const double* Source::PlainDoubles(int64_t column) const {
  return kept == nullptr && (chunks.empty() || chunks[column].empty()) ? dense[column].PlainDoubles() : nullptr;
}

}  // namespace hb
