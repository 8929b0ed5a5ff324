// The outermost operators of both sides, matched in order: their device time and their memory.
#include <algorithm>

#include "advisor/compare/detail/alignment.hpp"
#include "advisor/compare/detail/ordered_map.hpp"
#include "advisor/compare/detail/sheet_parts.hpp"
#include "advisor/vocabulary.hpp"
#include "rankscope/columns.hpp"

namespace rankscope::advisor {
namespace {

constexpr double kNsPerUs = 1e3;
constexpr double kBytesPerKb = 1024;

using Pairs = std::vector<Both<Row>>;

class OperatorMatcher {
 public:
  explicit OperatorMatcher(const DetailPair& pair) : pair_(pair) {}

  /// Forward and backward passes are matched one by one, if both sides tell them apart.
  Pairs match() && {
    const bool splits = pair_.tree(0).backwardThread && pair_.tree(1).backwardThread;
    Both<std::vector<std::vector<Row>>> passes{passesOf(pair_.tree(0), splits),
                                               passesOf(pair_.tree(1), splits)};
    const std::size_t count = std::max(passes[0].size(), passes[1].size());
    for (auto& ofSide : passes) ofSide.resize(count);
    for (std::size_t i = 0; i < count; ++i) add(passes[0][i], passes[1][i]);
    return std::move(pairs_);
  }

 private:
  /// The outermost calls: a forward pass, which may be empty, a backward pass, and so on.
  static std::vector<std::vector<Row>> passesOf(const CallTree& tree, bool splits) {
    std::vector<std::vector<Row>> passes(1);
    for (const Row call : tree.childrenOf(kNoRow)) {
      const bool isBackward = splits && tree.calls[call].thread == tree.backwardThread;
      if (isBackward != (passes.size() % 2 == 0)) passes.emplace_back();
      passes.back().push_back(call);
    }
    return passes;
  }

  std::vector<Match> align(std::span<const Row> base, std::span<const Row> comparison) {
    const auto keyOn = [&](std::size_t side) {
      return [this, &tree = pair_.tree(side)](Row row) {
        const Call& call = tree.calls[row];
        const std::string& name = pair_.choices.commonName(tree.texts[call.name]);
        return pair_.choices.matchesShapes ? keys_.add(name + ' ' + tree.texts[call.shapes])
                                           : keys_.add(name);
      };
    };
    return alignRows(base, keyOn(0), comparison, keyOn(1));
  }

  void add(std::span<const Row> base, std::span<const Row> comparison) {
    std::vector<Match> waiting = align(base, comparison);
    std::ranges::reverse(waiting);
    while (!waiting.empty()) {
      const Both<Row> calls{waiting.back().base, waiting.back().comparison};
      waiting.pop_back();
      if (!opens(calls)) {
        pairs_.push_back(calls);
        continue;
      }
      const std::vector<Match> inside =
          align(pair_.tree(0).childrenOf(calls[0]), pair_.tree(1).childrenOf(calls[1]));
      waiting.insert(waiting.end(), inside.rbegin(), inside.rend());
    }
  }

  /// Whether the calls inside take the place of these. Not if a kernel would be lost that way.
  bool opens(const Both<Row>& calls) const {
    if (!pair_.choices.maxKernels) return false;
    std::int64_t most = 0;
    for (const std::size_t side : kBothSides) {
      const Row call = calls[side];
      if (call == kNoRow || pair_.tree(side).calls[call].end == call + 1) return false;
      const std::span<const Work> work = pair_.tree(side).workOf(call);
      if (!work.empty() && work.front().call == call) return false;
      most = std::max(most, std::ssize(work));
    }
    return most > pair_.choices.maxKernels;
  }

  const DetailPair& pair_;
  Vocabulary keys_;
  Pairs pairs_;
};

struct Sum {
  Ns time = 0;  ///< on the device, or for which its blocks were held
  std::int64_t bytes = 0;
  std::int64_t calls = 0;
};

Sum sumOf(const CallTree& tree, Row call, bool ofMemory) {
  Sum sum{.calls = 1};
  if (!ofMemory) {
    for (const Work& work : tree.workOf(call)) sum.time += work.duration;
    return sum;
  }
  for (const Block& block : tree.blocksOf(call)) {
    sum.time += block.heldFor();
    sum.bytes += block.bytes;
  }
  return sum;
}

DetailSheet statisticSheet(const DetailPair& pair, const Pairs& pairs, bool ofMemory) {
  DetailSheet sheet =
      ofMemory ? makeSheet("MemoryCompareStatistic", {"Top", "Operator Name"},
                           {"Allocated Duration(ms)", "Allocated Memory(MB)", "Operator Number"},
                           {"Diff Memory(MB)", "Diff Ratio"}, /*namesSides=*/true)
               : makeSheet("OperatorCompareStatistic", {"Top", "Operator Name"},
                           {"Device Duration(ms)", "Operator Number"},
                           {"Diff Duration(ms)", "Diff Ratio"}, /*namesSides=*/true);
  OrderedMap<std::string, Both<Sum>> byName;
  for (const std::size_t side : kBothSides) {
    const CallTree& tree = pair.tree(side);
    for (const Both<Row>& calls : pairs) {
      if (calls[side] == kNoRow) continue;
      const Sum own = sumOf(tree, calls[side], ofMemory);
      Sum& sum = byName[pair.choices.commonName(tree.texts[tree.calls[calls[side]].name])][side];
      sum = {sum.time + own.time, sum.bytes + own.bytes, sum.calls + 1};
    }
  }
  const auto figure = [&](const Sum& sum) {
    return ofMemory ? mebibytes(sum.bytes) : msFromNs(sum.time);
  };
  const auto gap = [&](const Both<Sum>& sums) {
    return difference(figure(sums[0]), figure(sums[1]));
  };
  std::vector rows(byName.begin(), byName.end());
  std::ranges::stable_sort(rows, std::greater(), [&](const auto& row) { return gap(row.second); });
  for (const auto& [name, sums] : rows) {
    SheetRow row = SheetRow::numbered(sheet);
    row.add(name);
    for (const Sum& sum : sums) {
      if (ofMemory) row.add(msFromNs(sum.time));
      row.add(figure(sum), sum.calls);
    }
    row.add(gap(sums), quotientCell(figure(sums[0]), figure(sums[1]))).appendTo(sheet);
  }
  return sheet;
}

/// Those of the outer calls first.
template <typename T>
std::vector<T> byDepth(const CallTree& tree, std::span<const T> items) {
  std::vector<T> sorted(items.begin(), items.end());
  std::ranges::stable_sort(sorted, {}, [&](const T& item) { return tree.calls[item.call].depth; });
  return sorted;
}

std::string linesOf(const RankDetail& rank, Row call, bool ofMemory) {
  const CallTree& tree = rank.tree;
  std::string lines;
  if (!ofMemory) {
    for (const Work& work : byDepth(tree, tree.workOf(call))) describe(rank, work, lines);
    return lines;
  }
  for (const Block& block : byDepth(tree, tree.blocksOf(call))) {
    lines += fmt::format("{}, ({}, {}), [duration: {}], [size: {}]\n",
                         tree.texts[block.name != 0 ? block.name : tree.calls[block.call].name],
                         exactMicroseconds(block.allocatedAt),
                         exactMicroseconds(block.releasedAt.value_or(0)),
                         exactMicroseconds(block.heldFor()), block.bytes / kBytesPerKb);
  }
  return lines;
}

DetailSheet callSheet(const DetailPair& pair, const Pairs& pairs, bool ofMemory) {
  DetailSheet sheet = makeSheet(ofMemory ? "MemoryCompare" : "OperatorCompare", {"Order Id"},
                                {"Operator Name", "Input Shape", "Input Type",
                                 ofMemory ? "Allocated Details" : "Kernel Details",
                                 ofMemory ? "Size(KB)" : "Device Duration(us)"},
                                {ofMemory ? "Diff Size(KB)" : "Diff Duration(us)", "Diff Ratio"});
  sheet.listsCalls = true;
  for (const Both<Row>& calls : pairs) {
    SheetRow row = SheetRow::numbered(sheet);
    Both<double> figures{};
    for (const std::size_t side : kBothSides) {
      if (calls[side] == kNoRow) {
        row.add(Cell(), Cell(), Cell(), Cell(), 0);
        continue;
      }
      const CallTree& tree = pair.tree(side);
      const Call& call = tree.calls[calls[side]];
      const auto text = [&](TextId id) { return id == 0 ? Cell("N/A") : Cell(tree.texts[id]); };
      const Sum sum = sumOf(tree, calls[side], ofMemory);
      figures[side] = ofMemory ? sum.bytes / kBytesPerKb : sum.time / kNsPerUs;
      row.add(text(call.name), text(call.shapes), text(call.types),
              linesOf(*pair.sides[side], calls[side], ofMemory), figures[side]);
    }
    row.add(difference(figures[0], figures[1]), quotientCell(figures[0], figures[1]))
        .appendTo(sheet);
  }
  return sheet;
}

}  // namespace

void addOperatorSheets(const DetailPair& pair, bool ofTime, bool ofMemory,
                       std::vector<DetailSheet>& sheets) {
  const Pairs pairs = OperatorMatcher(pair).match();
  const auto add = [&](bool memory) {
    sheets.push_back(statisticSheet(pair, pairs, memory));
    if (pair.choices.listsCalls) sheets.push_back(callSheet(pair, pairs, memory));
  };
  if (ofTime) add(false);
  if (ofMemory) add(true);
}

}  // namespace rankscope::advisor
