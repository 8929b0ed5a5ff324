#include "diagnosis/rank_step.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "rankscope/matching.hpp"

namespace rankscope::diagnosis {
namespace {

/// Durations in a damaged file must not overflow the sums made of them.
Ns durationOf(double nanoseconds) {
  constexpr double kLongest = 1e15;
  return nanoseconds > 0 ? std::llround(std::min(nanoseconds, kLongest)) : 0;
}

class StepBuilder {
 public:
  explicit StepBuilder(const RankProfile& rank) : rank_(rank) {
    for (const StepTime& time : rank.mainStepTimes()) {
      if (time.span() > 0) entries_.try_emplace(time.step, Entry{time});
    }
  }

  RankSteps build() {
    for (const OpSummary& op : rank_.opSummaries) {
      addOp(op.step, op.group, op.name, {op.start, op.start + durationOf(op.elapsedMs * 1e6)},
            op.kind, megabytesOf(op));
    }
    if (rank_.opSummaries.empty()) {
      for (const CommOp& op : rank_.commOps) addOp(op.step, op.group, op.name, op.span, op.kind, 0);
    }
    for (const Link& link : rank_.links) addLink(link);

    RankSteps steps;
    for (auto& [id, entry] : entries_) {
      const auto before = steps.find(id - 1);
      const bool follows = before != steps.end() && !before->second.ops.empty();
      place(entry, follows ? std::optional(before->second.span.end) : std::nullopt);
      steps.emplace(id, std::move(entry.step));
    }
    return steps;
  }

 private:
  struct Entry {
    StepTime time;
    RankStep step{};
    std::map<std::uint32_t, std::uint16_t> groupIndexes{};
    std::map<std::tuple<std::uint16_t, OpKind, std::int32_t>, std::size_t> linkIndexes{};

    std::uint16_t indexOf(Symbol group) {
      const auto [found, isNew] = groupIndexes.try_emplace(group.index(), step.groups.size());
      if (isNew) step.groups.emplace_back(group.view());
      return found->second;
    }
  };

  Entry* entryOf(StepId step) {
    const auto found = entries_.find(step);
    if (found == entries_.end()) return nullptr;
    const bool isFull =
        found->second.step.groups.size() > std::numeric_limits<std::uint16_t>::max();
    return isFull ? nullptr : &found->second;
  }

  double megabytesOf(const OpSummary& op) const {
    std::array<double, kTransportCount> sizes{};
    for (const OpTransfer& transfer : rank_.transfersOf(op))
      sizes.at(static_cast<std::size_t>(transfer.transport)) = transfer.sizeMb;
    const auto of = [&](Transport transport) { return sizes[static_cast<std::size_t>(transport)]; };
    const double total = of(Transport::Rdma) +
                         std::max(of(Transport::Sdma),
                                  of(Transport::Hccs) + of(Transport::Pcie) + of(Transport::Sio));
    return std::clamp(total, 0.0, 1e12);
  }

  void addOp(StepId step, Symbol group, Symbol name, Interval span, OpKind kind, double megabytes) {
    Entry* entry = entryOf(step);
    if (entry == nullptr) return;
    if (span.start <= 0 || span.end < span.start) {
      ++entry->step.droppedOps;
      return;
    }
    entry->step.ops.push_back(
        {span, nameKey(name.view()), static_cast<float>(megabytes), entry->indexOf(group), kind});
  }

  void addLink(const Link& link) {
    if (link.source == link.destination || !(link.sizeMb > 0 && link.timeMs > 0)) return;
    Entry* entry = entryOf(link.step);
    const std::optional<Transport> transport = parseTransport(link.transport.view());
    if (entry == nullptr || !transport || transport == Transport::Local) return;

    const std::uint16_t group = entry->indexOf(link.group);
    const OpKind family = familyOf(opKind(link.name.view()));
    std::vector<LinkUse>& links = entry->step.links;
    const auto [found, isNew] =
        entry->linkIndexes.try_emplace({group, family, link.destination}, links.size());
    if (isNew) links.push_back({group, family, *transport, link.source, link.destination});
    LinkUse& use = links[found->second];
    if (link.additive) {
      use.megabytes += link.sizeMb;
      use.milliseconds += link.timeMs;
    }
    if (link.name.view().ends_with("-total")) return;
    use.worstMilliseconds = std::max(use.worstMilliseconds, link.timeMs);
    if (link.sizeMb / link.timeMs > use.bestBandwidth) {
      use.bestBandwidth = link.sizeMb / link.timeMs;
      use.bestMegabytes = link.sizeMb;
    }
  }

  static void place(Entry& entry, std::optional<Ns> previousEnd) {
    RankStep& step = entry.step;
    step.sortOps();
    std::erase_if(step.links, [](const LinkUse& use) { return use.megabytes == 0; });
    const Ns busy = durationOf(entry.time.span() * 1e3);
    const Ns preparing = durationOf(entry.time.preparing.value_or(0) * 1e3);
    step.span = {0, preparing + busy};
    if (!step.ops.empty()) {
      Interval ops = step.ops.front().span;
      for (const StepOp& op : step.ops) ops.end = std::max(ops.end, op.span.end);
      const Ns outside = std::max<Ns>(0, busy - ops.length());
      // A far longer pause is a checkpoint, an evaluation or a break in the capture.
      constexpr Ns kLongestPauseInSteps = 2;
      if (previousEnd &&
          !Interval{ops.start - kLongestPauseInSteps * busy - preparing, ops.start + busy / 10}
               .holds(*previousEnd)) {
        previousEnd.reset();
      }
      step.span.start = std::min(ops.start, previousEnd.value_or(ops.start - outside - preparing));
      step.span.end = ops.end + std::max<Ns>(0, outside - (ops.start - step.span.start));
    }
    step.computing = static_cast<double>(durationOf(entry.time.computing.value_or(0) * 1e3));
    step.overlapped = static_cast<double>(durationOf(entry.time.overlapped.value_or(0) * 1e3));
    step.idle = static_cast<double>(durationOf(entry.time.free.value_or(0) * 1e3) +
                                    std::max<Ns>(0, step.span.length() - busy));
  }

  const RankProfile& rank_;
  std::map<StepId, Entry> entries_;
};

}  // namespace

std::uint16_t RankStep::groupIndex(std::string_view hash) {
  const auto index = std::ranges::find(groups, hash) - groups.begin();
  if (index == std::ssize(groups)) groups.emplace_back(hash);
  return static_cast<std::uint16_t>(index);
}

void RankStep::sortOps() {
  std::ranges::stable_sort(ops, {}, [](const StepOp& op) { return op.span.start; });
}

RankSteps stepsOf(const RankProfile& rank) {
  return StepBuilder(rank).build();
}

}  // namespace rankscope::diagnosis
