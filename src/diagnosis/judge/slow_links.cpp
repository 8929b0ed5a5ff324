#include "diagnosis/judge/slow_links.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {
namespace {

struct LinkHistory {
  std::vector<std::pair<std::size_t, const LinkMeasure*>> uses;  ///< with their steps
  bool hasLike = false;
  bool showsRate = false;

  /// By step, the logarithm of its time over that of its like, in the slower direction. Drops the
  /// uses of a direction that is within `least` of its like.
  std::vector<double> measure(std::size_t steps, double least) {
    std::map<std::pair<std::size_t, int>, std::pair<double, double>> times;
    for (const auto& [step, use] : uses) {
      auto& [took, expected] = times[{step, use->source}];
      took += use->milliseconds;
      expected += use->expectedMilliseconds;
    }
    const auto slowdownOf = [](std::pair<double, double> time) {
      return std::log(time.first / time.second);
    };
    std::vector<double> values(steps, NAN);
    for (const auto& [key, time] : times) {
      if (time.second > 0) values[key.first] = std::fmax(values[key.first], slowdownOf(time));
    }
    std::erase_if(uses, [&](const auto& use) {
      return slowdownOf(times.at({use.first, use.second->source})) < least;
    });
    return values;
  }
};

/// Retransmission stalls some ops and spares the others; low bandwidth slows them all.
bool retransmits(const LinkHistory& history, const Outlier& outlier, const Rule& rules) {
  const double fullSpeed = std::sqrt(1 + rules["pace"]["least"].number());
  const double timeoutMs = msFromNs(rules["timeout_us"].duration());
  double spared = 0;
  double all = 0;
  for (const auto& [step, use] : history.uses) {
    if (use->transport != Transport::Rdma || !(outlier.excess[step] > 0)) continue;
    if (use->worstMilliseconds > std::max<double>(timeoutMs, use->milliseconds / 2) &&
        use->milliseconds > rules["timeout_factor"].number() * use->expectedMilliseconds) {
      return true;
    }
    all += use->megabytes;
    spared += use->bestSlowdown > 0 && use->bestSlowdown < fullSpeed ? use->megabytes : 0;
  }
  return spared > rules["spared_share"].number() * all;
}

SlowLinks outliersAmong(const LinksByStep& all, const Job& job) {
  const Rule& rules = job.rules["slow_link"];
  std::map<std::pair<LinkEnds, Transport>, LinkHistory> byEnds;
  for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
    for (const LinkMeasure& use : all[step]) {
      LinkHistory& history = byEnds[{std::minmax(use.source, use.destination), use.transport}];
      history.uses.emplace_back(step, &use);
      history.hasLike = history.hasLike || use.hasLike;
      history.showsRate = history.showsRate || use.megabytes >= kTellingMb;
    }
  }
  Limits limits = limitsOf(rules["pace"], job.rules).ofPaces();
  limits.isRelative = true;
  SlowLinks links;
  std::vector<decltype(byEnds)::const_pointer> entries;
  std::vector<Series> series;
  for (auto& entry : byEnds) {
    const auto id = static_cast<int>(series.size());
    series.push_back({id, static_cast<int>(entry.first.second), id,
                      entry.second.measure(job.steps.size(), limits.least / 2)});
    entries.push_back(&entry);
  }
  for (const Outlier& outlier : culpritsAmong(series, limits)) {
    const auto& [key, history] = *entries[outlier.id];
    const double slowdown = std::expm1(whenStruck(outlier, outlier.excess));
    if (!history.hasLike && slowdown < rules["unlike"].number()) continue;
    SlowLink& link = links.slow[key.first];
    link.transport = key.second;
    link.slowdown = std::max(link.slowdown, slowdown);
    link.others = outlier.others;
    link.retransmits = link.retransmits || retransmits(history, outlier, rules);
    for (const auto& [step, use] : history.uses) {
      if (!(outlier.excess[step] > 0) ||
          use->milliseconds < use->expectedMilliseconds * std::exp(limits.least / 2))
        continue;
      link.uses.emplace_back(job.stepIds[step], *use);
      link.groups.insert(use->group);
    }
  }
  std::erase_if(links.slow, [](const auto& entry) { return entry.second.uses.empty(); });
  for (const auto& [key, history] : byEnds) {
    const auto& [ends, transport] = key;
    if (!history.showsRate && !links.slow.contains(ends)) continue;
    links.neighbours[{ends.first, transport}].insert(ends.second);
    links.neighbours[{ends.second, transport}].insert(ends.first);
  }
  return links;
}

double portRateOf(const Job& job) {
  return job.rules["slow_link"]["port_gb_per_s"].number();
}

/// Where no ring reaches a port's rate, the slow links stand out by little from those that they
/// hold back, and the job's spread is mostly their doing. `rate` is that of the fastest.
void addSlowestHops(const LinksByStep& all, double rate, const Job& job, SlowLinks& links) {
  const Rule& rules = job.rules["slow_link"];
  const Rule& own = rules["held_back"];
  const std::vector<Hop> hops = hopsOf(all, job.peers, own["fewest_links"].whole(1));
  if (hops.empty()) return;
  const auto lossOf = [&](const Hop& hop) { return hop.slowdown * portRateOf(job) / rate - 1; };
  const double contrast = hops.front().slowdown / hops.back().slowdown - 1;
  const double least = rules["pace"]["least"].number();
  if (contrast < own["contrast"].number() || lossOf(hops.front()) < least) return;
  std::set<LinkEnds> slow;
  for (const Hop& hop : hops) {
    if (lossOf(hop) >= own["follows"].number() * lossOf(hops.front()))
      slow.insert(hop.links.begin(), hop.links.end());
  }
  if (slow.contains(*hops.back().links.begin()) ||
      shareHeldBack(all, slow) < rules["most_of"].number())
    return;

  // A sound network may have slower paths too, and ports of another rate.
  const Confidence most = contrast >= least                              ? Confidence::High
                          : rate < own["slowest_port_gb_per_s"].number() ? Confidence::Medium
                                                                         : Confidence::Low;
  for (const LinkEnds& ends : slow) {
    SlowLink& link = links.slow[ends];
    std::erase_if(link.uses, [](const auto& use) { return isOfRing(use.second); });
    link.transport = Transport::Rdma;
    link.slowdown = lossOf(hops.front());
    link.others = links.neighbours.size();
    link.heldBackRate = rate;
    link.mostConfidence = most;
  }
  for (std::size_t step = 0; step < all.size(); ++step) {
    for (LinkMeasure use : all[step]) {
      const LinkEnds ends = std::minmax(use.source, use.destination);
      if (!isOfRing(use) || !slow.contains(ends)) continue;
      expectRate(portRateOf(job), use);
      links.slow[ends].uses.emplace_back(job.stepIds[step], use);
      links.slow[ends].groups.insert(use.group);
    }
  }
}

}  // namespace

Suspect SlowLink::suspect(LinkEnds ends, const Job& job) const {
  Suspect suspect{{.kind = Kind::Link,
                   .cause = retransmits ? Cause::Retransmission : Cause::Bandwidth,
                   .confidence = std::min(mostConfidence,
                                          static_cast<std::int64_t>(others) >=
                                                  job.rules["outliers"]["enough_clusters"].whole()
                                              ? Confidence::High
                                              : Confidence::Medium),
                   .ranks = {ends.first, ends.second}}};
  suspect.isProven = suspect.verdict.confidence == Confidence::High;
  suspect.leastCost = job.rules["slow_link"]["least_cost"].number();
  // The slower direction counts: the two run at once.
  std::map<std::tuple<StepId, Index, OpKind>, Repair> repairs;
  double megabytes = 0;
  double milliseconds = 0;
  double expected = 0;
  double worst = 0;
  for (const auto& [step, use] : uses) {
    Repair& repair = repairs[{step, use.group, use.family}];
    repair = {use.group, ends, use.family, std::max(repair.nanoseconds, use.excessNs()),
              use.likeAreSlow};
    megabytes += use.megabytes;
    milliseconds += use.milliseconds;
    expected += use.expectedMilliseconds;
    worst = std::max<double>(worst, use.worstMilliseconds);
  }
  for (const auto& [key, repair] : repairs) {
    suspect.edit.steps[std::get<0>(key)].repairs.push_back(repair);
    suspect.delay += repair.nanoseconds / static_cast<double>(job.steps.size());
  }
  std::vector<Text>& evidence = suspect.verdict.evidence;
  evidence.push_back(
      tr("The {} link between ranks {} and {} moves {:.2f} GB/s; similar links move {:.2f} GB/s.",
         "rank {1} 与 {2} 之间的 {0} 链路带宽为 {3:.2f} GB/s，同类链路为 {4:.2f} GB/s。",
         nameOf(transport), ends.first, ends.second, megabytes / milliseconds,
         heldBackRate.value_or(megabytes / expected)));
  if (heldBackRate) {
    evidence.push_back(
        tr("Every ring is held back, those links too. The cost takes a healthy port to move {:.0f} "
           "GB/s.",
           "所有环都受到拖累，这些同类链路也不例外；损失按正常端口带宽 {:.0f} GB/s 计算。",
           portRateOf(job)));
  }
  const bool hasOneOp =
      std::ranges::none_of(uses, [](const auto& use) { return use.second.hasSeveralOps; });
  if (!retransmits && hasOneOp && transport == Transport::Rdma)
    evidence.push_back(
        tr("It carries one op of a kind in a step, so lost packets would look the same.",
           "每个迭代中同类通信只有一次，丢包重传的表现与此相同。"));
  if (retransmits)
    evidence.push_back(tr("Single transfers stall, for up to {:.1f} ms.",
                          "个别传输发生停顿，最长 {:.1f} ms。", worst));
  return suspect;
}

SlowLinks findSlowLinks(const Job& job) {
  const Rule& rules = job.rules["slow_link"];
  const LinksByStep all = linksOf(job, rules["pace"]["least"].number());
  SlowLinks links = outliersAmong(all, job);
  const double rate = rateOfRings(all);
  if (rate > 0 && rate < rules["held_back"]["of_port"].number() * portRateOf(job))
    addSlowestHops(all, rate, job, links);
  const bool isExplained = std::ranges::any_of(
      links.slow, [](const auto& entry) { return entry.second.heldBackRate.has_value(); });
  if (rate > 0 && rate < rules["held_back"]["slowest_port_gb_per_s"].number() && !isExplained)
    links.allSlowAt = rate;
  links.slowerRings = slowerRingsOf(all, rules["unlike"].number());
  return links;
}

}  // namespace rankscope::diagnosis
