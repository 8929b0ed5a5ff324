#include "diagnosis/judge/slow_links.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope::diagnosis {
namespace {

/// One direction of a link.
struct Direction {
  std::vector<std::pair<std::size_t, const LinkMeasure*>> uses;  ///< with their steps
  bool hasLike = false;
};

/// Retransmission stalls some ops and spares the others; low bandwidth slows them all.
bool retransmits(const Direction& direction, const Outlier& outlier, const Rule& rules) {
  const double fullSpeed = std::sqrt(1 + rules["pace"]["least"].number());
  const double timeoutMs = msFromNs(rules["timeout_us"].duration());
  double spared = 0;
  double all = 0;
  for (const auto& [step, use] : direction.uses) {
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
  if (retransmits)
    evidence.push_back(tr("Single transfers stall, for up to {:.1f} ms.",
                          "个别传输发生停顿，最长 {:.1f} ms。", worst));
  return suspect;
}

SlowLinks findSlowLinks(const Job& job) {
  const Rule& rules = job.rules["slow_link"];
  std::map<std::tuple<int, int, Transport>, Direction> byEnds;
  for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
    for (const LinkMeasure& use : job.steps.at(job.stepIds[step]).links) {
      Direction& direction = byEnds[{use.source, use.destination, use.transport}];
      direction.uses.emplace_back(step, &use);
      direction.hasLike = direction.hasLike || use.hasLike;
    }
  }
  SlowLinks links;
  std::vector<const Direction*> directions;
  std::vector<Series> series;
  for (const auto& [key, direction] : byEnds) {
    const auto& [source, destination, transport] = key;
    links.neighbours[{source, transport}].insert(destination);
    links.neighbours[{destination, transport}].insert(source);
    std::vector<double> took(job.steps.size());
    std::vector<double> expected(job.steps.size());
    for (const auto& [step, use] : direction.uses) {
      took[step] += use->milliseconds;
      expected[step] += use->expectedMilliseconds;
    }
    std::ranges::transform(took, expected, took.begin(),
                           [](double a, double b) { return b > 0 ? std::log(a / b) : NAN; });
    const auto id = static_cast<int>(series.size());
    series.push_back({id, static_cast<int>(transport), id, std::move(took)});
    directions.push_back(&direction);
  }
  Limits limits = limitsOf(rules["pace"], job.rules).ofPaces();
  limits.isRelative = true;
  for (const Outlier& outlier : culpritsAmong(series, limits)) {
    const Direction& direction = *directions[outlier.id];
    const double slowdown = std::expm1(whenStruck(outlier, outlier.excess));
    if (!direction.hasLike && slowdown < rules["unlike"].number()) continue;
    const LinkMeasure& first = *direction.uses.front().second;
    SlowLink& link = links.slow[std::minmax(first.source, first.destination)];
    link.transport = first.transport;
    link.slowdown = std::max(link.slowdown, slowdown);
    link.others = outlier.others / 2;
    link.retransmits = link.retransmits || retransmits(direction, outlier, rules);
    for (const auto& [step, use] : direction.uses) {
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
