// The sheets that add up by name: communication, kernels and host calls.
#include <algorithm>

#include "advisor/compare/detail/ordered_map.hpp"
#include "advisor/compare/detail/sheet_parts.hpp"

namespace rankscope::advisor {
namespace {

constexpr double kNsPerUs = 1e3;

using Key = std::pair<std::string, std::string>;

void addKernelRow(DetailSheet& sheet, const Key& key, const Both<Timing>& both, bool byCore) {
  const auto shown = [&](double us) { return byCore ? us : rounded(us, 2); };
  const auto& [name, detail] = key;
  SheetRow row = SheetRow::numbered(sheet);
  row.add(name, detail.empty() ? "N/A" : byCore ? detail : '"' + detail + '"');
  Both<double> totals{};
  Both<double> means{};
  for (const std::size_t side : kBothSides) {
    const Timing& timing = both[side];
    totals[side] = shown(timing.total / kNsPerUs);
    means[side] = timing.count == 0 ? 0 : shown(totals[side] / timing.count);
    row.add(totals[side], means[side]);
    if (timing.count > 0 || byCore) {
      row.add(shown(timing.max / kNsPerUs), shown(timing.min / kNsPerUs), timing.count);
    } else {
      row.add(Cell(), Cell(), Cell());
    }
  }
  row.add(quotientCell(totals[0], totals[1]), quotientCell(means[0], means[1])).appendTo(sheet);
}

struct ApiSum {
  Ns total = 0;
  Ns self = 0;
  std::int64_t calls = 0;
};

}  // namespace

DetailSheet communicationSheet(const DetailPair& pair) {
  DetailSheet sheet =
      makeSheet("CommunicationCompare", {"Order Id"},
                {"Communication OP Name", "Task Name", "Calls", "Total Duration(us)",
                 "Avg Duration(us)", "Max Duration(us)", "Min Duration(us)"},
                {"Diff Duration(us)", "Diff Ratio"});
  OrderedMap<std::string, OrderedMap<std::string, Both<Timing>>> ops;
  for (const std::size_t side : kBothSides) {
    for (const KernelTotal& row : pair.sides[side]->communication)
      ops[row.name][row.detail][side] = row.timing;
  }
  for (const auto& [op, tasks] : ops) {
    for (const auto& [task, both] : tasks) {
      SheetRow row = SheetRow::numbered(sheet);
      for (const Timing& timing : both) {
        if (timing.count == 0) {
          row.add(Cell(), Cell(), Cell(), 0, Cell(), Cell(), Cell());
          continue;
        }
        row.add(task.empty() ? op : "|", task, timing.count, timing.total / kNsPerUs,
                timing.mean() / kNsPerUs, timing.max / kNsPerUs, timing.min / kNsPerUs);
      }
      const Both<double> totals{both[0].total / kNsPerUs, both[1].total / kNsPerUs};
      if (task.empty())
        row.add(difference(totals[0], totals[1]), quotientCell(totals[0], totals[1]));
      row.appendTo(sheet);
    }
  }
  return sheet;
}

DetailSheet kernelSheet(const DetailPair& pair) {
  const bool byCore = pair.choices.byKernelType;
  DetailSheet sheet = makeSheet(
      byCore ? "KernelTypeCompare" : "KernelCompare",
      {"Order Id", byCore ? "Kernel Type" : "Kernel", byCore ? "Core Type" : "Input Shape"},
      {"Total Duration(us)", "Avg Duration(us)", "Max Duration(us)", "Min Duration(us)", "Calls"},
      {"Diff Total Ratio", "Diff Avg Ratio"});
  const bool byName = pair.sides[0]->hasKernelTypes != pair.sides[1]->hasKernelTypes;
  OrderedMap<Key, Both<Timing>> kernels;
  for (const std::size_t side : kBothSides) {
    const RankDetail& rank = *pair.sides[side];
    for (const KernelTotal& row : byName ? rank.kernelsByName : rank.kernels) {
      kernels[{row.name, row.detail}][side] = row.timing;
    }
  }
  std::vector rows(kernels.begin(), kernels.end());
  if (byCore) {
    std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
      return quotient(row.second[0].total, row.second[1].total);
    });
  }
  for (const auto& [key, both] : rows) addKernelRow(sheet, key, both, byCore);
  return sheet;
}

DetailSheet apiSheet(const DetailPair& pair) {
  DetailSheet sheet =
      makeSheet("ApiCompare", {"Order Id", "api name"},
                {"Total Duration(ms)", "Self Time(ms)", "Avg Duration(ms)", "Calls"},
                {"Diff Total Ratio", "Diff Self Ratio", "Diff Avg Ratio", "Diff Calls Ratio"});
  OrderedMap<std::string, Both<ApiSum>> apis;
  for (const std::size_t side : kBothSides) {
    const CallTree& tree = pair.tree(side);
    std::vector<ApiSum> sums(tree.texts.size());
    std::vector<TextId> names;
    for (const Call& call : tree.calls) {
      ApiSum& sum = sums[call.name];
      if (sum.calls++ == 0) names.push_back(call.name);
      sum.total += call.span.length();
      sum.self += call.span.length();
      if (call.parent != kNoRow) sums[tree.calls[call.parent].name].self -= call.span.length();
    }
    for (const TextId name : names) apis[tree.texts[name]][side] = sums[name];
  }
  for (const auto& [name, both] : apis) {
    SheetRow row = SheetRow::numbered(sheet);
    row.add(name);
    Both<std::array<double, 4>> figures{};
    for (const std::size_t side : kBothSides) {
      const auto [total, self, calls] = both[side];
      const double totalMs = rounded(msFromNs(total), 2);
      figures[side] = {totalMs, rounded(msFromNs(self), 2),
                       calls == 0 ? 0 : rounded(totalMs / calls, 2), static_cast<double>(calls)};
      row.add(totalMs, figures[side][1], figures[side][2], calls);
    }
    for (std::size_t i = 0; i < figures[0].size(); ++i)
      row.add(quotientCell(figures[0][i], figures[1][i]));
    row.appendTo(sheet);
  }
  return sheet;
}

}  // namespace rankscope::advisor
