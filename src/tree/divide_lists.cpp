#include "tree/divide_lists.h"

#include <array>
#include <numeric>

#include "runtime/vectorised.h"
#include "tree/both_ends.h"

namespace hb::cpu {
namespace {

constexpr int kRowsInRun = 256;

// Tells which side of one split rows go to.
class Sides {
 public:
  Sides(const Growth& growth, const PartitionView& partition, int32_t node, int64_t rows)
      : split_(growth.nodes[node].split), column_(partition.ColumnOf(split_)), sets_(growth.sets) {
    const Cell cell{0, column_.storage};
    has_table_ = cell.Bytes() == 1 && rows >= kLeastRowsForTable;
    for (uint32_t byte = 0; has_table_ && byte < table_.size(); ++byte)
      table_[byte] = GoesRight(split_, Min<uint32_t>(cell.Decode(byte), split_.missing_symbol));
  }

  // Writes 1 for each row that goes right, and 0 for the others.
  void Find(const uint32_t* rows, int count, uint8_t* sides) const {
    const CellColumn column = column_;
    if (has_table_) {
      for (int k = 0; k < count; ++k) sides[k] = table_[column.first[uint64_t{rows[k]} * column.step]];
      return;
    }
    std::array<uint32_t, kRowsInRun> symbols;
    switch (Cell{0, column.storage}.Bytes()) {
      case 1:
        Read<uint8_t>(rows, count, symbols.data());
        break;
      case 2:
        Read<uint16_t>(rows, count, symbols.data());
        break;
      default:
        Read<uint32_t>(rows, count, symbols.data());
    }
    const Split split = split_;
    if (split.categorical) {
      for (int k = 0; k < count; ++k) sides[k] = GoesRight(split, symbols[k]);
    } else {  // The same loop, which the compiler can vectorise here.
      for (int k = 0; k < count; ++k) sides[k] = GoesRight(split, symbols[k]);
    }
  }

 private:
  static constexpr int64_t kLeastRowsForTable = 1024;

  HB_INLINE uint8_t GoesRight(const Split& split, uint32_t symbol) const {
    return split.GoesLeft(symbol, sets_) ? 0 : 1;
  }

  template <class Word>
  void Read(const uint32_t* rows, int count, uint32_t* symbols) const {
    const CellColumn column = column_;
    const Decoder decoder = Cell{0, column.storage}.MakeDecoder();
    for (int k = 0; k < count; ++k) {
      Word word;
      memcpy(&word, column.first + uint64_t{rows[k]} * column.step, sizeof(Word));
      symbols[k] = word;
    }
    for (int k = 0; k < count; ++k) symbols[k] = decoder.Symbol(symbols[k]);
  }

  Split split_;
  CellColumn column_;
  const int32_t* sets_;
  bool has_table_;
  std::array<uint8_t, 256> table_;  // The side for each value of the byte.
};

// Calls visit(rows, count) on runs of entries [begin, end) of a list. A null list holds every row.
template <class Visit>
void ForEachRun(const uint32_t* list, int64_t begin, int64_t end, Visit visit) {
  std::array<uint32_t, kRowsInRun> numbers;
  for (; begin < end; begin += kRowsInRun) {
    const auto count = static_cast<int>(Min<int64_t>(kRowsInRun, end - begin));
    if (list == nullptr) std::iota(numbers.begin(), numbers.begin() + count, static_cast<uint32_t>(begin));
    visit(list == nullptr ? numbers.data() : list + begin, count);
  }
}

// A stretch of one node's list, which one thread divides.
struct Piece {
  int32_t node;
  int64_t begin;
  int64_t end;
  int64_t left_rows = 0;
  // Where its rows go among all the lists.
  int64_t left_place = 0;
  int64_t right_place = 0;
};

std::vector<Piece> ListPieces(const Context& context, const Growth& growth, const PartitionView& partition, int depth) {
  const int64_t longest = Clamp<int64_t>(partition.page.rows * growth.trees / (4 * context.threads), 1024, 1 << 21);
  std::vector<Piece> pieces;
  for (int32_t i = 0; i < growth.counters->depth_size[depth]; ++i) {
    const int32_t node = growth.counters->depth_begin[depth] + i;
    if (growth.nodes[node].split.left == 0) continue;
    const int64_t rows = partition.counts[node];
    const int64_t parts = Max<int64_t>(DivideUp(rows, longest), 1);
    for (int64_t part = 0; part < parts; ++part)
      pieces.push_back({node, rows * part / parts, rows * (part + 1) / parts});
  }
  // Nodes that split on one feature follow one another, so that its column stays in the cache.
  std::stable_sort(pieces.begin(), pieces.end(), [&](const Piece& a, const Piece& b) {
    return growth.nodes[a.node].split.feature < growth.nodes[b.node].split.feature;
  });
  return pieces;
}

// Fills the piece's part of the scratch with the left rows from the front, and the right rows from the back.
void Divide(const Growth& growth, const PartitionView& partition, int depth, Piece* piece) {
  const Sides sides(growth, partition, piece->node, piece->end - piece->begin);
  uint32_t* const scratch = partition.tags + partition.begins[piece->node];
  Gap gap{scratch + piece->begin, scratch + piece->end};
  ForEachRun(partition.ListOf(depth, piece->node), piece->begin, piece->end, [&](const uint32_t* rows, int count) {
    std::array<uint8_t, kRowsInRun> side;
    sides.Find(rows, count, side.data());
    gap = FillFromBothEnds(gap, rows, side.data(), count);
  });
  piece->left_rows = gap.begin - (scratch + piece->begin);
}

// Gives the children of one node their lists, and its pieces their places in them.
void PlacePieces(const Growth& growth, const PartitionView& partition, Piece* begin, Piece* end) {
  const int32_t parent = begin->node;
  const int32_t left = growth.nodes[parent].split.left;
  int64_t place = partition.begins[left] = partition.begins[parent];
  for (Piece* piece = begin; piece < end; ++piece) piece->left_place = std::exchange(place, place + piece->left_rows);
  partition.begins[left + 1] = place;
  partition.counts[left] = static_cast<uint32_t>(place - partition.begins[left]);
  partition.counts[left + 1] = partition.counts[parent] - partition.counts[left];
  for (Piece* piece = begin; piece < end; ++piece)
    piece->right_place = std::exchange(place, place + piece->end - piece->begin - piece->left_rows);
  if (growth.weighs_children) return;
  for (const int32_t child : {left, left + 1}) growth.node_rows[child] += partition.counts[child];
}

// Calls visit(first leaf, rows, sides, count) on runs of rows, where the leaf of row k is the first plus sides[k]. A
// thread takes one range of rows through all the leaves, so threads do not write to the same cache lines.
template <class Visit>
void ForEachRunInLeaves(const Context& context, const Growth& growth, const PartitionView& partition, int last_depth,
                        Visit visit) {
  constexpr int64_t kRowsInCache = 1 << 16;
  constexpr int64_t kLeastRowsPerList = 32;
  const int64_t all = partition.page.rows;
  const int64_t most_parts = all * growth.trees / Max<int64_t>(kLeastRowsPerList * growth.counters->nodes, 2048);
  const int64_t parts = Clamp<int64_t>(most_parts, 1, RoundUp(DivideUp(all, kRowsInCache), context.threads));
  if (all == 0) return;
  RunTasks(context.threads, parts, [&](int64_t part, int /*worker*/) {
    for (int depth = 0; depth <= last_depth && growth.HasDepth(depth); ++depth) {
      for (int32_t i = 0; i < growth.counters->depth_size[depth]; ++i) {
        const int32_t node = growth.counters->depth_begin[depth] + i;
        const int32_t left = growth.nodes[node].split.left;
        if (left != 0 && depth < last_depth) continue;
        const uint32_t* list = partition.ListOf(depth, node);
        const auto entries_before = [&](int64_t row) -> int64_t {
          if (list == nullptr) return row;
          return PartitionPoint(int64_t{partition.counts[node]}, [&](int64_t k) { return list[k] < row; });
        };
        const int64_t begin = entries_before(all * part / parts);
        const int64_t end = entries_before(all * (part + 1) / parts);
        const Sides sides(growth, partition, node, left == 0 ? 0 : end - begin);
        std::array<uint8_t, kRowsInRun> side{};
        ForEachRun(list, begin, end, [&](const uint32_t* rows, int count) {
          if (left != 0) sides.Find(rows, count, side.data());
          visit(left == 0 ? node : left, rows, side.data(), count);
        });
      }
    }
  });
}

}  // namespace

void DivideLists(const Context& context, const Growth& growth, const PartitionView& partition, int depth) {
  std::vector<Piece> pieces = ListPieces(context, growth, partition, depth);
  const auto for_each_piece = [&](auto visit) {
    const auto count = static_cast<int64_t>(pieces.size());
    const int threads = partition.page.rows * growth.trees < 2048 ? 1 : context.threads;
    RunRanges(threads, count, 1, [&](int64_t begin, int64_t end, int /*worker*/) {
      WithWidestVectors([&] { std::for_each(pieces.data() + begin, pieces.data() + end, visit); });
    });
  };
  for_each_piece([&](Piece& piece) { Divide(growth, partition, depth, &piece); });
  for (Piece *first = pieces.data(), *end = first + pieces.size(); first < end;) {
    Piece* next = std::find_if(first, end, [&](const Piece& piece) { return piece.node != first->node; });
    PlacePieces(growth, partition, first, next);
    first = next;
  }
  for_each_piece([&](const Piece& piece) {
    const uint32_t* divided = partition.tags + partition.begins[piece.node] + piece.begin;
    std::copy_n(divided, piece.left_rows, partition.listed + piece.left_place);
    std::reverse_copy(divided + piece.left_rows, divided + (piece.end - piece.begin),
                      partition.listed + piece.right_place);
  });
}

void TagWithLeaves(const Context& context, const Growth& growth, const PartitionView& partition, int depth) {
  const auto tag = [&](int32_t leaf, const uint32_t* rows, const uint8_t* sides, int count) {
    const int64_t tree = growth.nodes[leaf].tree;
    uint32_t* tags = partition.tags + tree * partition.page.rows;
    const Gradient* gradients = growth.gradients + tree * growth.rows + partition.page.first_row;
    for (int k = 0; k < count; ++k)
      tags[rows[k]] = RowTag::Of(leaf + sides[k], gradients[rows[k]].IsZero() ? RowTag::kIdle : 0);
  };
  ForEachRunInLeaves(context, growth, partition, depth, tag);
}

void AddLeafValues(const Context& context, const Growth& growth, const PartitionView& partition, int depth,
                   double* const* margins) {
  const auto add = [&](int32_t leaf, const uint32_t* rows, const uint8_t* sides, int count) {
    const Node* leaves = growth.nodes + leaf;
    double* of_page = margins[leaves->tree] + partition.page.first_row;
    for (int k = 0; k < count; ++k) of_page[rows[k]] += leaves[sides[k]].value;
  };
  ForEachRunInLeaves(context, growth, partition, depth, add);
}

}  // namespace hb::cpu
