#include "report/cluster/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "rankscope/matching.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::report {
namespace {

/// A member's share of a group, while its ops are counted.
class Share {
 public:
  void addOp(StepId step, Symbol name, double microseconds) {
    // A damaged duration must not overflow the histogram.
    const double bounded = microseconds > 1 ? std::min(microseconds, 1e12) : 1;
    const auto bin = static_cast<std::size_t>(std::ilogb(bounded * bounded));
    if (traffic_.histogram.size() <= bin) traffic_.histogram.resize(bin + 1);
    ++traffic_.histogram[bin];

    // A group's costliest are among these; twice as many allow for those that are the other end
    // of a longer one.
    constexpr std::size_t kNamed = 2 * diagnosis::GroupStep::kCostliest;
    std::vector<NamedOp>& longest = longest_[step];
    if (longest.size() == kNamed && microseconds <= longest.back().first) return;
    longest.insert(std::ranges::upper_bound(longest, microseconds, std::greater(), &NamedOp::first),
                   {microseconds, name});
    longest.resize(std::min(longest.size(), kNamed));
  }

  void addLink(LinkTotal link) { traffic_.links.push_back(std::move(link)); }

  GroupTraffic finish() && {
    for (const auto& [step, longest] : longest_) {
      for (const auto& [microseconds, name] : longest)
        traffic_.names.emplace(nameKey(name.view()), name.view());
    }
    return std::move(traffic_);
  }

 private:
  using NamedOp = std::pair<double, Symbol>;

  GroupTraffic traffic_;
  std::map<StepId, std::vector<NamedOp>> longest_;  ///< the longest first
};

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

}  // namespace

std::vector<GroupTimes> groupTimesOf(const diagnosis::Diagnosis& diagnosis, std::size_t groups) {
  std::map<int, double> stepsOfRank;
  for (const auto& [step, report] : diagnosis.steps) {
    for (const diagnosis::RankMeasure& measure : report.ranks) ++stepsOfRank[measure.rank];
  }
  std::vector<GroupTimes> all(groups);
  for (const auto& [step, report] : diagnosis.steps) {
    for (const diagnosis::GroupStep& group : report.traffic) {
      GroupTimes& times = all[group.group];
      for (const diagnosis::MemberStep& member : group.members) {
        const double steps = stepsOfRank.at(member.rank);
        MemberTimes& mean = times.members[member.rank];
        mean.ops += member.ops / steps;
        mean.elapsed += usFromNs(member.elapsed) / steps;
        mean.wait += usFromNs(member.wait) / steps;
        mean.transfer += usFromNs(member.transfer) / steps;
      }
      for (const diagnosis::Operation& operation : group.costliest)
        times.costliest.emplace_back(step, &operation);
    }
  }
  for (GroupTimes& times : all) {
    keepLargest(times.costliest, diagnosis::GroupStep::kCostliest,
                [](const auto& entry) { return entry.second->longest; });
  }
  return all;
}

void sendTraffic(const RankProfile& rank, const Channel<GroupTraffic>& channel,
                 WorkerEmitter& out) {
  const double weight = 1.0 / static_cast<double>(std::max<std::size_t>(1, rank.info.steps.size()));
  std::unordered_map<Symbol, Share> shares;
  for (const OpSummary& op : rank.opSummaries)
    shares[op.group].addOp(op.step, op.name, op.elapsedMs * 1e3);
  if (rank.opSummaries.empty()) {
    for (const CommOp& op : rank.commOps) {
      if (op.step == kNoStep && !rank.info.steps.empty()) continue;
      shares[op.group].addOp(op.step, op.name, usFromNs(op.span.length()));
    }
  }
  for (const Link& link : rank.links) {
    if (!link.additive) continue;
    shares[link.group].addLink({link.source, link.destination, std::string(link.transport.view()),
                                link.sizeMb * weight, link.timeMs * weight});
  }
  for (auto& [group, share] : shares) {
    GroupTraffic traffic = std::move(share).finish();
    mergeLinks(traffic.links);
    channel.send(group.view(), traffic, out);
  }
}

GroupTraffic gatherTraffic(const Received<GroupTraffic>& shares, WorkerEmitter& /*out*/) {
  GroupTraffic traffic;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    GroupTraffic share = shares.value(i);
    std::ranges::move(share.links, std::back_inserter(traffic.links));
    traffic.names.merge(share.names);
    traffic.histogram.resize(std::max(traffic.histogram.size(), share.histogram.size()));
    for (std::size_t bin = 0; bin < share.histogram.size(); ++bin)
      traffic.histogram[bin] += share.histogram[bin];
  }
  mergeLinks(traffic.links);
  return traffic;
}

}  // namespace rankscope::report
