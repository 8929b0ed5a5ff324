// The modules of both sides, matched level by level, and the operators of each.
#include <algorithm>

#include "advisor/compare/detail/alignment.hpp"
#include "advisor/compare/detail/ordered_map.hpp"
#include "advisor/compare/detail/sheet_parts.hpp"
#include "advisor/vocabulary.hpp"

namespace rankscope::advisor {
namespace {

constexpr double kNsPerUs = 1e3;

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  for (std::size_t at = 0; !part.empty() && (at = text.find(part, at)) != std::string::npos;
       at += by.size()) {
    text.replace(at, part.size(), by);
  }
  return text;
}

/// `nn.Module: Linear` of `/nn.Module: Net_0/nn.Module: Linear_2`.
std::string classOf(const std::string& path) {
  std::string name = path.substr(path.rfind('/') + 1);
  const std::size_t last = name.find_last_not_of("0123456789");
  if (last != std::string::npos && last + 1 < name.size() && name[last] == '_') name.erase(last);
  return name;
}

std::string shownName(const std::string& path) {
  return replaced(path, "nn.Module:", "");
}

/// One side's modules, under the names that both share.
struct ModulePaths {
  ModulePaths(const CallTree& tree, const DetailChoices& choices) : children(tree.modules.size()) {
    for (Row row = 0; row < std::ssize(tree.modules); ++row) {
      const Module& module = tree.modules[row];
      const bool isRoot = module.parent == kNoRow;
      std::string name = tree.texts[module.name];
      for (const auto& [old, common] : choices.names) name = replaced(std::move(name), old, common);
      paths.push_back(fmt::format("{}/{}", isRoot ? "" : paths[module.parent], name));
      depths.push_back(isRoot ? 1 : depths[module.parent] + 1);
      (isRoot ? roots[module.isBackward ? 1 : 0] : children[module.parent]).push_back(row);
    }
  }

  std::vector<std::string> paths;
  std::vector<int> depths;
  std::vector<std::vector<Row>> children;
  std::array<std::vector<Row>, 2> roots;  ///< forward and backward
};

class ModuleSheets {
 public:
  explicit ModuleSheets(const DetailPair& pair)
      : pair_(pair),
        sides_{ModulePaths(pair.tree(0), pair.choices), ModulePaths(pair.tree(1), pair.choices)} {
    for (std::size_t pass = 0; pass < 2; ++pass)
      match(sides_[0].roots[pass], sides_[1].roots[pass]);
    for (std::size_t i = 0; i < pairs_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const auto inside = [&](std::size_t side) {
        return pairs_[i][side] == kNoRow ? std::span<const Row>()
                                         : sides_[side].children[pairs_[i][side]];
      };
      match(inside(0), inside(1));
    }
    orderByTime();
  }

  DetailSheet statistics() const {
    DetailSheet sheet =
        makeSheet("ModuleCompareStatistic",
                  {"Order Id", "Module Class", "Module Level", "Module Name", "Operator Name"},
                  {"Kernel Details", "Device Self Time(ms)", "Number", "Device Total Time(ms)"},
                  {"Device Total Time Diff(ms)", "Device Self Time Diff(ms)", "Diff Total Ratio",
                   "Base Call Stack", "Comparison Call Stack"});
    OrderedMap<std::string, ModuleSum> byPath;
    for (const std::size_t side : kBothSides) {
      for (const Both<Row>& modules : pairs_) {
        if (modules[side] != kNoRow)
          add(side, modules[side], byPath[sides_[side].paths[modules[side]]]);
      }
    }
    for (const auto& [path, sum] : byPath) addStatistics(path, sum, sheet);
    return sheet;
  }

  DetailSheet calls() {
    DetailSheet sheet = makeSheet(
        "ModuleCompare", {"Order Id", "Module Class", "Module Level", "Module Name"},
        {"Operator Name", "Kernel Details", "Device Self Time(us)", "Device Total Time(us)"},
        {"Device Total Time Diff(us)", "Device Self Time Diff(us)", "Diff Total Ratio",
         "Base Call Stack", "Comparison Call Stack"});
    sheet.listsCalls = true;
    for (const Both<Row>& modules : pairs_) addCall(modules, sheet);
    return sheet;
  }

 private:
  struct OperatorSum {
    Timing calls;
    OrderedMap<std::string, Timing> kernels;
  };
  struct ModuleSum {
    Both<Timing> self;
    Both<Ns> total{};
    Both<std::string> stack;
    OrderedMap<std::string, Both<OperatorSum>> operators;
  };

  const Module& moduleAt(std::size_t side, Row row) const {
    static const Module kNone;
    return row == kNoRow ? kNone : pair_.tree(side).modules[row];
  }

  const std::string& nameOf(std::size_t side, const Module::Operator& op) const {
    return pair_.tree(side).texts[pair_.tree(side).calls[op.call].name];
  }

  void match(std::span<const Row> base, std::span<const Row> comparison) {
    const auto keyOn = [&](std::size_t side) {
      return [this, side](Row row) { return keys_.add(sides_[side].paths[row]); };
    };
    for (const Match& each : alignRows(base, keyOn(0), comparison, keyOn(1))) {
      pairs_.push_back({each.base, each.comparison});
    }
  }

  /// By the base's clock. A module that only the comparison has precedes the next that both have.
  void orderByTime() {
    std::ranges::stable_sort(pairs_, {}, [&](const Both<Row>& modules) {
      const std::size_t side = modules[0] == kNoRow ? 1 : 0;
      return std::pair(side, moduleAt(side, modules[side]).start);
    });
    const auto firstAlone =
        std::ranges::find(pairs_, kNoRow, [](const Both<Row>& each) { return each[0]; });
    std::vector<Both<Row>> ordered;
    auto alone = firstAlone;
    for (auto each = pairs_.begin(); each != firstAlone; ++each) {
      while (alone != pairs_.end() &&
             moduleAt(1, (*alone)[1]).start < moduleAt(1, (*each)[1]).start) {
        ordered.push_back(*alone++);
      }
      ordered.push_back(*each);
    }
    ordered.insert(ordered.end(), alone, pairs_.end());
    pairs_ = std::move(ordered);
  }

  void add(std::size_t side, Row row, ModuleSum& sum) const {
    const CallTree& tree = pair_.tree(side);
    const Module& module = tree.modules[row];
    if (sum.self[side].count == 0) sum.stack[side] = tree.texts[module.stack];
    sum.self[side].add(module.selfTime);
    sum.total[side] += module.totalTime;
    for (const Module::Operator& op : module.operators) {
      OperatorSum& ofOperator = sum.operators[pair_.choices.commonName(nameOf(side, op))][side];
      Ns time = 0;
      for (const Row work : op.work) {
        time += tree.work[work].duration;
        ofOperator.kernels[tree.texts[tree.work[work].name]].add(tree.work[work].duration);
      }
      ofOperator.calls.add(time);
    }
  }

  static void addStatistics(const std::string& path, const ModuleSum& sum, DetailSheet& sheet) {
    const auto begin = [&](const std::string& name) {
      return SheetRow::numbered(sheet).add(classOf(path), std::ranges::count(path, '/'),
                                           shownName(path), name);
    };
    const Both<double> self{msFromNs(sum.self[0].total), msFromNs(sum.self[1].total)};
    const Both<double> total{msFromNs(sum.total[0]), msFromNs(sum.total[1])};
    SheetRow row = begin("[ TOTAL ]");
    for (const std::size_t side : kBothSides)
      row.add(Cell(), self[side], sum.self[side].count, total[side]);
    row.add(difference(total[0], total[1]), difference(self[0], self[1]),
            quotientCell(total[0], total[1]), sum.stack[0], sum.stack[1])
        .appendTo(sheet);

    for (const auto& [name, both] : sum.operators) {
      row = begin(name);
      for (const OperatorSum& op : both) {
        std::string lines;
        for (const auto& [kernel, timing] : op.kernels) {
          lines += fmt::format("{}, [number: {}], [duration_ms: {:.3f}]\n", kernel, timing.count,
                               msFromNs(timing.total));
        }
        row.add(lines, msFromNs(op.calls.total), op.calls.count, Cell());
      }
      const Both<double> times{msFromNs(both[0].calls.total), msFromNs(both[1].calls.total)};
      row.add(Cell(), difference(times[0], times[1]), quotientCell(times[0], times[1]))
          .appendTo(sheet);
    }
  }

  void addCall(const Both<Row>& rows, DetailSheet& sheet) {
    const std::size_t named = rows[0] == kNoRow ? 1 : 0;
    const std::string& path = sides_[named].paths[rows[named]];
    const auto begin = [&] {
      return SheetRow::numbered(sheet).add(classOf(path), sides_[named].depths[rows[named]] + 1,
                                           shownName(path));
    };
    const Both<const Module*> modules{&moduleAt(0, rows[0]), &moduleAt(1, rows[1])};
    const Both<double> self{modules[0]->selfTime / kNsPerUs, modules[1]->selfTime / kNsPerUs};
    const Both<double> total{modules[0]->totalTime / kNsPerUs, modules[1]->totalTime / kNsPerUs};
    SheetRow row = begin();
    Both<std::vector<std::uint32_t>> keys;
    for (const std::size_t side : kBothSides) {
      row.add("TOTAL", Cell(), self[side], total[side]);
      for (const Module::Operator& op : modules[side]->operators) {
        keys[side].push_back(keys_.add(pair_.choices.commonName(nameOf(side, op))));
      }
    }
    row.add(difference(total[0], total[1]), difference(self[0], self[1]),
            quotientCell(total[0], total[1]), pair_.tree(0).texts[modules[0]->stack],
            pair_.tree(1).texts[modules[1]->stack])
        .appendTo(sheet);
    for (const Match& match : align(keys[0], keys[1])) {
      const auto at = [&](std::size_t side, Row op) {
        return op == kNoRow ? nullptr : &modules[side]->operators[op];
      };
      addOperator({at(0, match.base), at(1, match.comparison)}, begin(), sheet);
    }
  }

  void addOperator(const Both<const Module::Operator*>& operators, SheetRow row,
                   DetailSheet& sheet) const {
    Both<double> times{};
    Both<std::string> stacks;
    for (const std::size_t side : kBothSides) {
      if (operators[side] == nullptr) {
        row.add(Cell(), Cell(), 0, Cell());
        continue;
      }
      const CallTree& tree = pair_.tree(side);
      std::string lines;
      for (const Row work : operators[side]->work) {
        times[side] += tree.work[work].duration / kNsPerUs;
        describe(*pair_.sides[side], tree.work[work], lines);
      }
      row.add(nameOf(side, *operators[side]), lines, times[side], Cell());
      stacks[side] = tree.texts[tree.calls[operators[side]->call].stack];
    }
    row.add(Cell(), difference(times[0], times[1]), quotientCell(times[0], times[1]));
    // Only an operator that lost time is worth looking up.
    if (difference(times[0], times[1]) > 0) row.add(stacks[0], stacks[1]);
    row.appendTo(sheet);
  }

  const DetailPair& pair_;
  Both<ModulePaths> sides_;
  Vocabulary keys_;
  std::vector<Both<Row>> pairs_;
};

}  // namespace

void addModuleSheets(const DetailPair& pair, std::vector<DetailSheet>& sheets) {
  ModuleSheets modules(pair);
  sheets.push_back(modules.statistics());
  if (pair.choices.listsCalls) sheets.push_back(modules.calls());
}

}  // namespace rankscope::advisor
