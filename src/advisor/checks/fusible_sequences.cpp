// Recurring runs of kernels that wait for the host or for memory, and might be one kernel.
#include <fmt/format.h>
#include <tsl/robin_map.h>
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "advisor/subjects.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::advisor {
namespace {

struct Limits {
  std::size_t minLength;
  std::size_t maxLength;
  double hostBoundBelow;
  double mteBoundAbove;
  std::int64_t minOccurrences;
  double minWallShare;
};

/// A kernel, as far as this check cares.
struct Item {
  Interval span;
  std::uint32_t signature;
  bool joinsPrevious;  ///< neither is on the AI CPU, and no communication starts between them
  double mteNs;
  double coreNs;
  bool usesCube;
  std::size_t position;  ///< among kernels and communication ops, as in kernel_details.csv
};

std::vector<Item> itemsOf(const RankView& rank) {
  const Counter cubeIn = rank.neededCounter("aic_mte2_time");
  const Counter vectorIn = rank.counter("aiv_mte2_time");
  const Counter cubeOut = rank.counter("aic_fixpipe_time");
  const Counter vectorOut = rank.counter("aiv_mte3_time");
  const Counter cube = rank.counter("aic_total_time");
  const Counter vector = rank.counter("aiv_total_time");
  const auto canFuse = [&](const Kernel& kernel) {
    return rank.computes(kernel) && rank.classOf(kernel) != KernelClass::AiCpu;
  };
  const std::vector<Kernel>& kernels = rank->kernels;
  const std::vector<std::uint32_t>& signatures = rank.signatures();

  std::vector<Item> items;
  items.reserve(kernels.size());
  std::size_t ops = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Kernel& kernel = kernels[i];
    bool joins = i > 0 && canFuse(kernel) && canFuse(kernels[i - 1]) &&
                 kernel.device == kernels[i - 1].device;
    for (; ops < rank->commOps.size() && rank->commOps[ops].span.start < kernel.span.start; ++ops) {
      joins = false;
    }
    items.push_back({kernel.span, signatures[i], joins,
                     std::max(cubeIn[i], vectorIn[i]) + std::max(cubeOut[i], vectorOut[i]),
                     cube[i] + vector[i], cube[i] > 0, i + ops});
  }
  return items;
}

/// Consecutive items.
struct Window {
  std::size_t first = 0;
  std::size_t end = 0;
  Ns wall = 0;
  Ns execution = 0;
  double mteNs = 0;
  double coreNs = 0;

  void extend(const std::vector<Item>& items) {
    const Item& item = items[end++];
    wall = std::max(wall, item.span.end - items[first].span.start);
    execution += item.span.length();
    mteNs += item.mteNs;
    coreNs += item.coreNs;
  }
  bool isHostBound(const Limits& limits) const { return execution < limits.hostBoundBelow * wall; }
  bool isMteBound(const Limits& limits) const {
    return coreNs > 0 && mteNs > limits.mteBoundAbove * coreNs;
  }
};

/// The bound occurrences of one sequence of signatures, none overlapping another.
struct Occurrences {
  std::size_t length = 0;
  std::vector<std::uint32_t> starts{};
  Ns wall = 0;
  Ns execution = 0;
  double mteNs = 0;
  std::size_t hostBound = 0;
  std::size_t mteBound = 0;

  void add(const Window& window, const Limits& limits) {
    const bool onHost = window.isHostBound(limits);
    const bool onMte = window.isMteBound(limits);
    if ((!onHost && !onMte) || (!starts.empty() && window.first < starts.back() + length)) return;
    starts.push_back(window.first);
    wall += window.wall;
    execution += window.execution;
    mteNs += window.mteNs;
    hostBound += onHost ? 1 : 0;
    mteBound += onMte ? 1 : 0;
  }
  bool isHostBound() const { return 2 * hostBound >= starts.size(); }
  bool isMteBound() const { return 2 * mteBound >= starts.size(); }
  bool matters(const Limits& limits, Ns capture) const {
    return std::ssize(starts) >= limits.minOccurrences &&
           (isMteBound() || wall > limits.minWallShare * capture);
  }
};

struct PairHash {
  std::size_t operator()(std::uint64_t pair) const { return pair * 0x9E3779B97F4A7C15 >> 32; }
};

/// Grows all windows by one item at a time. Windows of equal signatures share a number, and one
/// whose number is too rare is dropped, since its extensions are rarer still.
std::vector<Occurrences> findCandidates(const std::vector<Item>& items, const Limits& limits,
                                        Ns capture) {
  std::vector<std::pair<Window, std::uint32_t>> windows;
  windows.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) windows.emplace_back(Window{i, i}, 0);

  std::vector<Occurrences> candidates;
  for (std::size_t length = 1; length <= limits.maxLength; ++length) {
    tsl::robin_map<std::uint64_t, std::uint32_t, PairHash> numbers;
    std::vector<std::int64_t> counts;
    std::size_t kept = 0;
    for (auto [window, number] : windows) {
      if (window.end == items.size() || (length > 1 && !items[window.end].joinsPrevious)) continue;
      const std::uint64_t key = std::uint64_t{number} << 32 | items[window.end].signature;
      number = numbers.try_emplace(key, counts.size()).first->second;
      if (number == counts.size()) counts.push_back(0);
      ++counts[number];
      window.extend(items);
      windows[kept++] = {window, number};
    }
    windows.resize(kept);
    std::erase_if(windows, [&](const auto& w) { return counts[w.second] < limits.minOccurrences; });
    if (length < limits.minLength) continue;

    std::vector<Occurrences> found(counts.size(), {length});
    for (const auto& [window, number] : windows) found[number].add(window, limits);
    for (Occurrences& occurrences : found) {
      if (occurrences.matters(limits, capture)) candidates.push_back(std::move(occurrences));
    }
  }
  return candidates;
}

/// Gives each kernel to one sequence at most, the costliest choosing first.
std::vector<Occurrences> chooseDisjoint(std::vector<Occurrences> candidates,
                                        const std::vector<Item>& items, const Limits& limits,
                                        Ns capture) {
  keepLargest(candidates, candidates.size(), &Occurrences::wall);
  std::vector<char> taken(items.size());
  std::vector<Occurrences> chosen;
  for (const Occurrences& candidate : candidates) {
    Occurrences left{candidate.length};
    for (const std::uint32_t start : candidate.starts) {
      if (std::ranges::count(std::span(taken).subspan(start, left.length), 1) > 0) continue;
      Window window{start, start};
      while (window.end < start + left.length) window.extend(items);
      left.add(window, limits);
    }
    if (!left.matters(limits, capture)) continue;
    for (const std::uint32_t start : left.starts) std::fill_n(&taken[start], left.length, 1);
    chosen.push_back(std::move(left));
  }
  keepLargest(chosen, chosen.size(), &Occurrences::wall);
  return chosen;
}

/// The exposed time for which its vector kernels move data. Fusing does not spare a cube kernel
/// that.
double vectorMovingNs(const RankView& rank, const Occurrences& sequence,
                      const std::vector<Item>& items) {
  double time = 0;
  for (const std::uint32_t start : sequence.starts) {
    for (std::size_t row = start; row < start + sequence.length; ++row) {
      if (!items[row].usesCube)
        time += std::min<double>(items[row].mteNs, rank.exposed(rank->kernels[row]));
    }
  }
  return time;
}

/// One text of each kernel of the sequence, in their order.
std::string listOf(const RankView& rank, const Occurrences& sequence, const auto& textOf) {
  std::vector<std::string> texts;
  for (const Kernel& kernel : std::span(rank->kernels).subspan(sequence.starts[0], sequence.length))
    texts.emplace_back(textOf(kernel));
  return fmt::to_string(fmt::join(texts, " > "));
}

std::string typesOf(const RankView& rank, const Occurrences& sequence) {
  return listOf(rank, sequence, [](const Kernel& kernel) { return kernel.typeOrName().view(); });
}

Evidence sequenceSheet(Text name) {
  return sheetOf(std::move(name), {{"start index", ColumnType::Integer, "",
                                    "Its first kernel's row in kernel_details.csv, from 0"},
                                   {"end index", ColumnType::Integer, "", "Its last kernel's"},
                                   realColumn("total time(us)"),
                                   realColumn("execution time(us)"),
                                   realColumn("mte time(us)"),
                                   integerColumn("occurrences"),
                                   {"mte bound"},
                                   {"host bound"},
                                   {"kernels"},
                                   {"input shapes"}});
}

std::vector<Evidence> evidenceOf(const RankView& rank, std::span<const Occurrences> sequences,
                                 const std::vector<Item>& items) {
  std::vector<Evidence> sheets{
      sequenceSheet({"Host Bound Operator Sequences", "基于host瓶颈的算子序列分析"}),
      sequenceSheet({"MTE Bound Operator Sequences", "基于mte瓶颈的算子序列分析"})};
  for (const Occurrences& s : sequences) {
    const auto addTo = [&](Table& rows) {
      rows.add(items[s.starts[0]].position, items[s.starts[0] + s.length - 1].position,
               usFromNs(s.wall), usFromNs(s.execution), std::round(s.mteNs) / 1000, s.starts.size(),
               s.isMteBound() ? "True" : "False", s.isHostBound() ? "True" : "False",
               typesOf(rank, s),
               listOf(rank, s, [](const Kernel& kernel) { return kernel.inputs.shapes.view(); }));
    };
    if (s.isHostBound()) addTo(sheets[0].rows);
    if (s.isMteBound()) addTo(sheets[1].rows);
  }
  std::erase_if(sheets, [](const Evidence& sheet) { return sheet.rows.empty(); });
  return sheets;
}

class FusibleSequences final : public Check {
 public:
  explicit FusibleSequences(const Rule& rules)
      : limits_{static_cast<std::size_t>(rules["min_length"].whole(2, 64)),
                static_cast<std::size_t>(rules["max_length"].whole(2, 64)),
                rules["host_bound_below"].number(),
                rules["mte_bound_above"].number(),
                rules["min_occurrences"].whole(1),
                rules["min_wall_share"].number()},
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const std::vector<Item> items = itemsOf(rank);
    const Ns capture = rank.time().work.extent().length();
    const std::vector<Occurrences> sequences =
        chooseDisjoint(findCandidates(items, limits_, capture), items, limits_, capture);
    if (sequences.empty()) return std::nullopt;

    Hit hit{.examined = capture};
    Ns execution = 0;
    double moving = 0;
    std::vector<Interval> starved;
    for (const Occurrences& sequence : sequences) {
      for (const std::uint32_t start : sequence.starts) {
        hit.found.add(rank->kernels[start].step, 0);
        if (sequence.isHostBound())
          starved.push_back({items[start].span.start, items[start + sequence.length - 1].span.end});
      }
      hit.found.time += sequence.wall;
      execution += sequence.execution;
      if (sequence.isMteBound()) moving += vectorMovingNs(rank, sequence, items);
    }
    const double idle = idleForDispatch(rank, std::move(starved));
    hit.stakeNs = recoverable_ * (idle + moving);
    hit.signOf = {kernelSubject("chain")};
    if (idle > moving) hit.signOf = {"dispatch", "unknown"};
    hit.found.count = std::ssize(sequences);
    const std::size_t listed = std::min(sequences.size(), rank.evidenceRows());
    const Occurrences& longest = sequences.front();
    hit.problem =
        tr("{} waited mostly for the host or for data to be moved (MTE). They span {:.3f} ms, of "
           "which "
           "kernels run for {:.3f} ms. The longest, {:.3f} ms in {}, starts with {}: {}.",
           "{} 个反复出现的算子序列主要在等待 Host 下发或数据搬运（MTE），共跨越 {:.3f} "
           "ms，其中算子执行 {:.3f} ms。耗时最长的序列共 {:.3f} ms（出现 {} 次），始于 {}：{}。",
           counted(sequences.size(), "recurring kernel sequence"), msFromNs(hit.found.time),
           msFromNs(execution), msFromNs(longest.wall), counted(std::ssize(longest.starts), "run"),
           nameAndShapes(rank->kernels[longest.starts[0]]), typesOf(rank, longest)) +
        listedOf(listed, sequences.size());
    if (std::ranges::any_of(sequences, &Occurrences::isHostBound)) {
      hit.remedies.push_back(
          tr("For a host-bound sequence, remove synchronizations and other host work between its "
             "operators.",
             "对 Host 瓶颈的序列，请去掉算子之间的同步和其他 Host 开销。"));
    }
    hit.remedies.push_back(
        tr("Replace a sequence by one fused operator, which saves launches and the trips "
           "of intermediate results through memory.",
           "请将序列替换为一个融合算子，以减少下发次数和中间结果的搬运。"));
    hit.evidence = evidenceOf(rank, std::span(sequences).first(listed), items);
    return hit;
  }

 private:
  Limits limits_;
  double recoverable_;
};

const CheckRegistration<FusibleSequences> registration({
    .name = "fusible_sequences",
    .dimension = Dimension::Schedule,
    .title = {"Fusible Operator Analysis", "可融合算子分析"},
    .needs = Part::Kernels | Part::KernelCounters,
    .wants = kHostParts,
});

}  // namespace
}  // namespace rankscope::advisor
