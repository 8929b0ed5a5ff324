#include "report/cluster/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "rankscope/matching.hpp"

namespace rankscope::report {
namespace {

constexpr std::size_t kCostliestOps = 5;
/// A damaged duration must not overflow a time.
constexpr double kLongestUs = 1e12;

/// Every op of the job travels as one of these, so it is half the size of a `TimedOp`.
struct SmallOp {
  Ns start;  ///< 0 if not recorded
  float microseconds;
  std::uint32_t name : 28;
  std::uint32_t kind : 4;

  Interval span() const { return {start, start + std::llround(microseconds * 1e3)}; }
  bool isTransfer() const { return isPointToPoint(static_cast<OpKind>(kind)); }
};

struct StepOps {
  StepId step = kNoStep;
  std::vector<SmallOp> ops{};

  void serialize(auto& archive) { archive(step, Block(ops)); }
};

/// A member's longest ops keep their names: the group's costliest are among them.
struct NamedOp {
  std::string name{};
  StepId step = kNoStep;
  SmallOp op{};

  void serialize(auto& archive) { archive(name, step, cereal::binary_data(&op, sizeof op)); }
};

/// A member's share of a group.
struct Share {
  MemberTimes times{};
  std::vector<LinkTotal> links{};
  std::vector<StepOps> steps{};    ///< ascending
  std::vector<NamedOp> longest{};  ///< the longest first

  void serialize(auto& archive) { archive(times, links, steps, longest); }
};

std::vector<SmallOp>& opsOf(Share& share, StepId step) {
  auto found = std::ranges::lower_bound(share.steps, step, {}, &StepOps::step);
  if (found == share.steps.end() || found->step != step) found = share.steps.insert(found, {step});
  return found->ops;
}

void addOp(const OpSummary& summary, double weight, Share& share) {
  const double microseconds = std::clamp(summary.elapsedMs * 1e3, 0.0, kLongestUs);
  share.times.ops += weight;
  share.times.elapsed += microseconds * weight;
  share.times.wait += summary.waitMs * 1e3 * weight;
  share.times.synchronization += summary.synchronizationMs * 1e3 * weight;
  share.times.transit += summary.transitMs * 1e3 * weight;

  const SmallOp op{summary.start, static_cast<float>(microseconds),
                   static_cast<std::uint32_t>(nameKey(summary.name.view()) & 0xFFFFFFF),
                   static_cast<std::uint32_t>(summary.kind) & 0xF};
  opsOf(share, summary.step).push_back(op);

  std::vector<NamedOp>& longest = share.longest;
  if (op.start <= 0) return;
  if (longest.size() == kCostliestOps && op.microseconds <= longest.back().op.microseconds) return;
  const auto place = std::partition_point(longest.begin(), longest.end(), [&](const NamedOp& each) {
    return each.op.microseconds >= op.microseconds;
  });
  longest.insert(place, {std::string(summary.name.view()), summary.step, op});
  longest.resize(std::min(longest.size(), kCostliestOps));
}

/// Leaves one for each pair of ends, in their order.
void mergeLinks(std::vector<LinkTotal>& links) {
  const auto ends = [](const LinkTotal& link) { return std::pair(link.source, link.destination); };
  std::ranges::stable_sort(links, {}, ends);
  std::vector<LinkTotal> merged;
  for (LinkTotal& link : links) {
    if (merged.empty() || ends(merged.back()) != ends(link)) {
      merged.push_back(std::move(link));
    } else {
      merged.back().megabytes += link.megabytes;
      merged.back().milliseconds += link.milliseconds;
    }
  }
  links = std::move(merged);
}

void moveToCommonClock(Share& share, const ClockOffsets& clocks) {
  const auto offsetIn = [&](StepId step) { return clockOffset(clocks, step, share.times.rank); };
  for (NamedOp& named : share.longest) named.op.start -= offsetIn(named.step);
  for (StepOps& step : share.steps) {
    const Ns offset = offsetIn(step.step);
    for (SmallOp& op : step.ops) op.start -= op.start > 0 ? offset : 0;
  }
}

std::vector<std::int64_t> histogramOf(std::span<const Share> shares) {
  std::vector<std::int64_t> counts;
  for (const Share& share : shares) {
    for (const StepOps& step : share.steps) {
      for (const SmallOp& op : step.ops) {
        const double microseconds = std::max(1.0F, op.microseconds);
        const auto bin = static_cast<std::size_t>(std::ilogb(microseconds * microseconds));
        if (counts.size() <= bin) counts.resize(bin + 1);
        ++counts[bin];
      }
    }
  }
  return counts;
}

/// Each member's ops that could be the same as `wanted`, by start.
std::vector<std::vector<TimedOp>> opsLike(const NamedOp& wanted, std::span<const Share> shares) {
  const bool isTransfer = wanted.op.isTransfer();
  std::vector<std::vector<TimedOp>> byMember;
  for (const Share& share : shares) {
    std::vector<TimedOp>& ops = byMember.emplace_back();
    const auto step = std::ranges::find(share.steps, wanted.step, &StepOps::step);
    if (step == share.steps.end()) continue;
    for (const SmallOp& op : step->ops) {
      const bool isLike = isTransfer ? op.isTransfer() : op.name == wanted.op.name;
      if (isLike && op.start > 0) ops.push_back({op.span(), op.name, static_cast<OpKind>(op.kind)});
    }
    std::ranges::sort(ops, {}, [](const TimedOp& op) { return op.span.start; });
  }
  return byMember;
}

/// The operation that `wanted`, an op of `shares[member]`, is part of.
Operation operationOf(const NamedOp& wanted, std::uint32_t member, std::span<const Share> shares) {
  const std::vector<std::vector<TimedOp>> ops = opsLike(wanted, shares);
  std::vector<Member> members;
  members.reserve(ops.size());
  for (const std::vector<TimedOp>& own : ops) members.push_back({own, 0});
  std::vector<std::vector<OpRef>> instances;
  if (wanted.op.isTransfer()) {
    for (const OpPair& pair : matchTransfers(members)) {
      instances.push_back({pair.first, pair.second});
    }
  } else {
    instances = matchCollectives(members);
  }

  const Interval span = wanted.op.span();
  std::map<int, Interval> spans{{shares[member].times.rank, span}};
  const auto spanOf = [&](OpRef op) { return ops[op.member][op.op].span; };
  const auto isWanted = [&](OpRef op) { return op.member == member && spanOf(op) == span; };
  for (const std::vector<OpRef>& instance : instances) {
    if (std::ranges::none_of(instance, isWanted)) continue;
    for (const OpRef op : instance) spans.emplace(shares[op.member].times.rank, spanOf(op));
  }
  return {wanted.name, wanted.step, {spans.begin(), spans.end()}};
}

std::vector<Operation> costliestOf(std::span<const Share> shares) {
  std::vector<std::pair<const NamedOp*, std::uint32_t>> candidates;
  for (std::uint32_t member = 0; member < shares.size(); ++member) {
    for (const NamedOp& op : shares[member].longest) candidates.emplace_back(&op, member);
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& each) { return each.first->op.microseconds; });
  std::vector<Operation> operations;
  for (const auto& [candidate, member] : candidates) {
    const std::pair own(shares[member].times.rank, candidate->op.span());
    const auto holdsIt = [&](const Operation& operation) {
      const auto found =
          std::ranges::lower_bound(operation.spans, own.first, {}, &decltype(own)::first);
      return found != operation.spans.end() && *found == own;
    };
    if (std::ranges::any_of(operations, holdsIt)) continue;
    operations.push_back(operationOf(*candidate, member, shares));
    if (operations.size() == kCostliestOps) break;
  }
  return operations;
}

}  // namespace

void sendTraffic(const RankProfile& rank, WorkerEmitter& out) {
  const double weight = 1.0 / static_cast<double>(std::max<std::size_t>(1, rank.info.steps.size()));
  std::unordered_map<Symbol, Share> shares;
  for (const OpSummary& op : rank.opSummaries) addOp(op, weight, shares[op.group]);
  if (rank.opSummaries.empty()) {
    for (const CommOp& op : rank.commOps) {
      if (op.step == kNoStep && !rank.info.steps.empty()) continue;
      const double milliseconds = static_cast<double>(op.span.length()) / 1e6;
      addOp({op.step, op.name, op.group, op.kind, op.span.start, milliseconds}, weight,
            shares[op.group]);
    }
  }
  for (const Link& link : rank.links) {
    if (!link.additive) continue;
    shares[link.group].links.push_back({link.source, link.destination,
                                        std::string(link.transport.view()), link.sizeMb * weight,
                                        link.timeMs * weight});
  }
  for (auto& [group, share] : shares) {
    share.times.rank = rank.info.rank;
    mergeLinks(share.links);
    out.toOwner(group.view(), share);
  }
}

GroupTraffic gatherTraffic(std::span<const Message> messages, const ClockOffsets& clocks) {
  GroupTraffic traffic;
  std::vector<Share> shares;
  for (const Message& message : messages) {
    Share& share = shares.emplace_back(message.as<Share>());
    moveToCommonClock(share, clocks);
    traffic.members.push_back(share.times);
    std::ranges::move(share.links, std::back_inserter(traffic.links));
  }
  mergeLinks(traffic.links);
  traffic.histogram = histogramOf(shares);
  traffic.costliest = costliestOf(shares);
  return traffic;
}

}  // namespace rankscope::report
