#include "model/kernel_totals.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "model/symbols_hash.hpp"

namespace rankscope {
namespace {

using Key = std::pair<Symbol, Symbol>;

bool keyIsLess(const KernelTotal& a, const KernelTotal& b) {
  return std::tie(a.name, a.detail) < std::tie(b.name, b.detail);
}

/// Every key of either, in order, with both timings.
std::vector<KernelDifference> outerJoin(const KernelTotals& left, const KernelTotals& right) {
  std::vector<KernelDifference> rows;
  auto a = left.rows.begin();
  auto b = right.rows.begin();
  while (a != left.rows.end() || b != right.rows.end()) {
    const bool takesA = b == right.rows.end() || (a != left.rows.end() && !keyIsLess(*b, *a));
    const bool takesB = a == left.rows.end() || (b != right.rows.end() && !keyIsLess(*a, *b));
    const KernelTotal& key = takesA ? *a : *b;
    rows.push_back({key.name, key.detail, takesA ? (a++)->timing : Timing{},
                    takesB ? (b++)->timing : Timing{}});
  }
  return rows;
}

class Tally {
 public:
  void add(const Key& key, Ns duration) {
    // Absent and empty strings read alike, so they must not make two rows.
    const auto plain = [](Symbol part) { return part.view().empty() ? Symbol() : part; };
    timings_[{plain(key.first), plain(key.second)}].add(duration);
  }

  std::vector<KernelTotal> rows() const {
    std::vector<KernelTotal> rows;
    rows.reserve(timings_.size());
    for (const auto& [key, timing] : timings_) {
      rows.push_back({std::string(key[0].view()), std::string(key[1].view()), timing});
    }
    std::sort(rows.begin(), rows.end(), keyIsLess);
    return rows;
  }

 private:
  tsl::robin_map<std::array<Symbol, 2>, Timing, SymbolsHash> timings_;
};

}  // namespace

int stepsCovered(const RankInfo& rank, std::span<const StepId> steps) {
  const std::set<StepId> chosen(steps.begin(), steps.end());
  const auto count = std::count_if(rank.steps.begin(), rank.steps.end(), [&](StepId step) {
    return chosen.empty() || chosen.contains(step);
  });
  return std::max(1, static_cast<int>(count));
}

Timing& Timing::operator+=(const Timing& more) {
  if (more.count == 0) return *this;
  min = count == 0 ? more.min : std::min(min, more.min);
  max = count == 0 ? more.max : std::max(max, more.max);
  count += more.count;
  total += more.total;
  return *this;
}

KernelTotals& KernelTotals::operator+=(const KernelTotals& more) {
  if (more.rows.empty()) return *this;
  steps = rows.empty() ? more.steps : steps + more.steps;
  std::vector<KernelDifference> both = outerJoin(*this, more);
  rows.clear();
  for (KernelDifference& row : both) {
    rows.push_back({std::move(row.name), std::move(row.detail), row.suspect += row.peer});
  }
  return *this;
}

KernelTotals totalKernels(const RankProfile& rank, const KernelKeyOf& keyOf,
                          std::span<const StepId> steps) {
  const std::set<StepId> chosen(steps.begin(), steps.end());
  Tally tally;
  for (const Kernel& kernel : rank.kernels) {
    if (chosen.empty() || chosen.contains(kernel.step))
      tally.add(keyOf(kernel), kernel.span.length());
  }
  return {tally.rows(), stepsCovered(rank.info, steps)};
}

KernelKeyOf kernelKey(KernelKey key) {
  return [key](const Kernel& kernel) {
    if (key == KernelKey::NameAndShapes) return Key(kernel.name, kernel.inputs.shapes);
    return Key(kernel.typeOrName(), key == KernelKey::Type ? kernel.core : kernel.inputs.shapes);
  };
}

std::vector<KernelDifference> joinByTimeLost(const KernelTotals& suspect,
                                             const KernelTotals& peer) {
  std::vector<KernelDifference> rows = outerJoin(suspect, peer);
  for (KernelDifference& row : rows) {
    row.lostPerStep = static_cast<double>(row.suspect.total) / suspect.steps -
                      static_cast<double>(row.peer.total) / peer.steps;
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.lostPerStep > b.lostPerStep; });
  return rows;
}

}  // namespace rankscope
