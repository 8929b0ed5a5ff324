#include "diagnosis/judge/slow_links.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {
namespace {

struct LinkHistory {
  std::vector<std::pair<std::size_t, const LinkMeasure*>> uses;  ///< with their steps
  bool hasLike = false;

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
        use->milliseconds > 4 * use->expectedMilliseconds) {
      return true;
    }
    all += use->megabytes;
    spared += use->bestSlowdown > 0 && use->bestSlowdown < fullSpeed ? use->megabytes : 0;
  }
  return spared > all / 10;
}

}  // namespace

Suspect SlowLink::suspect(LinkEnds ends, const Job& job) const {
  Suspect suspect{{.kind = Kind::Link,
                   .cause = retransmits ? Cause::Retransmission : Cause::Bandwidth,
                   .confidence = others > 3 ? Confidence::High : Confidence::Medium,
                   .ranks = {ends.first, ends.second}}};
  suspect.isProven = suspect.verdict.confidence == Confidence::High;
  suspect.leastCost = job.rules["slow_link"]["least_cost"].number();
  // The slower direction counts: the two run at once.
  std::map<std::tuple<StepId, Index, OpKind>, double> excesses;
  double megabytes = 0;
  double milliseconds = 0;
  double expected = 0;
  double worst = 0;
  for (const auto& [step, use] : uses) {
    double& excess = excesses[{step, use.group, use.family}];
    excess = std::max(excess, use.excessNs());
    megabytes += use.megabytes;
    milliseconds += use.milliseconds;
    expected += use.expectedMilliseconds;
    worst = std::max<double>(worst, use.worstMilliseconds);
  }
  for (const auto& [key, excess] : excesses) {
    const auto& [step, group, family] = key;
    suspect.edit.steps[step].repairs.push_back({group, ends, family, excess});
    suspect.delay += excess / static_cast<double>(job.steps.size());
  }
  std::vector<Text>& evidence = suspect.verdict.evidence;
  evidence.push_back(tr(
      "The {} link between ranks {} and {} moves {:.2f} GB/s; similar links move {:.2f} GB/s.",
      "rank {1} 与 {2} 之间的 {0} 链路带宽为 {3:.2f} GB/s，同类链路为 {4:.2f} GB/s。",
      nameOf(transport), ends.first, ends.second, megabytes / milliseconds, megabytes / expected));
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
  std::map<std::pair<LinkEnds, Transport>, LinkHistory> byEnds;
  for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
    for (const LinkMeasure& use : job.steps.at(job.stepIds[step]).links) {
      LinkHistory& history = byEnds[{std::minmax(use.source, use.destination), use.transport}];
      history.uses.emplace_back(step, &use);
      history.hasLike = history.hasLike || use.hasLike;
    }
  }
  Limits limits = limitsOf(rules["pace"], job.rules).ofPaces();
  limits.isRelative = true;
  SlowLinks links;
  std::vector<decltype(byEnds)::const_pointer> entries;
  std::vector<Series> series;
  for (auto& entry : byEnds) {
    const auto& [ends, transport] = entry.first;
    links.neighbours[{ends.first, transport}].insert(ends.second);
    links.neighbours[{ends.second, transport}].insert(ends.first);
    const auto id = static_cast<int>(series.size());
    series.push_back({id, static_cast<int>(transport), id,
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
  return links;
}

}  // namespace rankscope::diagnosis
