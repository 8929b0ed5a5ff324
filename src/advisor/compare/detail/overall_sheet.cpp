// OverallMetrics. A tab before a row's name is a level of indentation.
#include <algorithm>

#include "advisor/compare/detail/ordered_map.hpp"
#include "advisor/compare/detail/sheet_parts.hpp"

namespace rankscope::advisor {
namespace {

struct Amount {
  Ns time = 0;
  std::optional<std::int64_t> count{};

  static Amount of(const Timing& timing) { return {timing.total, timing.count}; }
};

struct ClassName {
  const char* name;
  const char* firstPart = nullptr;
  const char* secondPart = nullptr;
};

/// In the order of `ComputeClass`.
constexpr ClassName kClassNames[kComputeClassCount] = {
    {"Flash Attention (Forward)", "Cube", "Vector"},
    {"Flash Attention (Backward)", "Cube", "Vector"},
    {"Conv (Forward)", "Cube", "Vector"},
    {"Conv (Backward)", "Cube", "Vector"},
    {"Matmul", "Cube", "Vector"},
    {"Page Attention"},
    {"Vector", "Trans", "No Trans"},
    {"Cube"},
    {"SDMA (Tensor Move)"}};

Timing sumOf(std::pair<Timing, Timing> parts) {
  return parts.first += parts.second;
}

Timing classified(const Overall& overall) {
  Timing all;
  for (const auto& parts : overall.classes) all += sumOf(parts);
  return all;
}

class OverallRows {
 public:
  explicit OverallRows(const DetailPair& pair)
      : sides_{&pair.sides[0]->overall, &pair.sides[1]->overall} {}

  /// Leaves out a row without time on either side.
  void add(const std::string& name, const Both<Amount>& amounts) {
    if (amounts[0].time == 0 && amounts[1].time == 0) return;
    SheetRow row;
    row.add(name);
    for (const std::size_t side : kBothSides) {
      const auto [time, count] = amounts[side];
      const auto whole = static_cast<double>(std::max<Ns>(sides_[side]->whole, 1));
      row.add(msFromNs(time), time / whole, count ? Cell(*count) : Cell("/"));
    }
    const double base = msFromNs(amounts[0].time);
    const double comparison = msFromNs(amounts[1].time);
    row.add(difference(base, comparison), quotientCell(base, comparison)).appendTo(sheet);
  }

  template <typename T>
  void add(const std::string& name, const Both<T>& sources, const auto& amountOf) {
    add(name, {Amount{amountOf(sources[0])}, Amount{amountOf(sources[1])}});
  }
  void addOfSides(const std::string& name, const auto& amountOf) {
    add(name, {Amount{amountOf(*sides_[0])}, Amount{amountOf(*sides_[1])}});
  }

  void addComputing() {
    addOfSides("Computing Time", [](const Overall& o) {
      return Amount{o.computing, classified(o).count};
    });
    OrderedMap<std::string, Both<Overall::Fused>> fused;
    for (const std::size_t side : kBothSides) {
      for (const Overall::Fused& each : sides_[side]->fused) fused[each.name][side] = each;
    }
    for (const auto& [name, both] : fused) {
      add('\t' + name, both, [](const Overall::Fused& f) { return Amount::of(f.timing); });
      add("\t\tComputing", both, [](const Overall::Fused& f) { return f.computing; });
      add("\t\tCommunication", both, [](const Overall::Fused& f) { return f.communication; });
    }
    for (std::size_t i = 0; i < kComputeClassCount; ++i) {
      const auto& [name, first, second] = kClassNames[i];
      addOfSides(fmt::format("\t{}", name),
                 [&](const Overall& o) { return Amount::of(sumOf(o.classes[i])); });
      if (first == nullptr) continue;
      addOfSides(fmt::format("\t\t{} ({})", name, first),
                 [&](const Overall& o) { return Amount::of(o.classes[i].first); });
      addOfSides(fmt::format("\t\t{} ({})", name, second),
                 [&](const Overall& o) { return Amount::of(o.classes[i].second); });
    }
    addOfSides("\tOther", [](const Overall& o) {
      Ns rest = o.computing - classified(o).total;
      for (const Overall::Fused& each : o.fused) rest -= each.timing.total;
      return std::max<Ns>(rest, 0);
    });
  }

  void addCommunication() {
    addOfSides("Uncovered Communication Time", [](const Overall& o) { return o.communication; });
    for (const auto& [name, both] : pairGroups()) {
      add('\t' + name, both, [](const Overall::Group& g) { return g.time; });
      add("\t\tWait", both, [](const Overall::Group& g) { return g.wait; });
      add("\t\tTransmit", both, [](const Overall::Group& g) { return g.time - g.wait; });
    }
    OrderedMap<std::string, Both<Amount>> overlaps;
    Both<Amount> all;
    for (const std::size_t side : kBothSides) {
      for (const auto& [name, time] : sides_[side]->overlaps) {
        overlaps[name][side].time += time;
        all[side].time += time;
      }
    }
    add("\tUncovered Communication Overlapped", all);
    for (const auto& [name, both] : overlaps) add("\t\t" + name, both);
  }

  void addRest() {
    const auto free = [](const Overall& o) { return o.whole - o.computing - o.communication; };
    addOfSides("Free Time", free);
    addOfSides("\tSDMA", [](const Overall& o) { return o.copies; });
    addOfSides("\tFree", [&](const Overall& o) { return free(o) - o.copies; });
    addOfSides("E2E Time", [](const Overall& o) { return o.whole; });
  }

  DetailSheet sheet =
      makeSheet(kOverallSheet, {"Index"}, {"Duration(ms)", "Duration Ratio", "Number"},
                {"Diff Duration(ms)", "Diff Ratio"});

 private:
  /// Ids differ from run to run, so groups meet by their role if each side has one of it. Two
  /// sides of one group each meet anyway.
  OrderedMap<std::string, Both<Overall::Group>> pairGroups() const {
    const auto isSole = [&](const std::string& role) {
      return !role.empty() && std::ranges::all_of(sides_, [&](const Overall* side) {
        return std::ranges::count(side->groups, role, &Overall::Group::role) == 1;
      });
    };
    const auto nameOf = [&](const Overall::Group& group) {
      if (isSole(group.role)) return group.role + ": Communication";
      return group.role.empty() ? group.name : group.role + ": " + group.name;
    };
    const bool haveOneEach = sides_[0]->groups.size() == 1 && sides_[1]->groups.size() == 1;
    OrderedMap<std::string, Both<Overall::Group>> pairs;
    for (const std::size_t side : kBothSides) {
      for (const Overall::Group& group : sides_[side]->groups) {
        pairs[nameOf(haveOneEach ? sides_[0]->groups[0] : group)][side] = group;
      }
    }
    return pairs;
  }

  Both<const Overall*> sides_;
};

}  // namespace

DetailSheet overallSheet(const DetailPair& pair) {
  OverallRows rows(pair);
  rows.addComputing();
  rows.addCommunication();
  rows.addRest();
  return std::move(rows.sheet);
}

}  // namespace rankscope::advisor
