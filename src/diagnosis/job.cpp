#include "diagnosis/job.hpp"

#include <algorithm>
#include <cmath>

#include "diagnosis/set_aside.hpp"
#include "model/event_files.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {

Job::Job(Cluster& run, const RankVisits& visits, const Rule& thresholds,
         const std::map<int, RankOutline>& outlines)
    : cluster(run), topology(topologyOf(run)), rules(thresholds), visits_(visits) {
  std::map<int, OpPattern> patterns;
  std::map<int, std::vector<Landmark>> landmarks;
  std::vector<int> all;
  plan_.cutsPeriods = true;
  bool isMarked = true;
  for (const auto& [rank, outline] : outlines) {
    all.push_back(rank);
    patterns[rank] = outline.pattern;
    landmarks[rank] = outline.landmarks;
    plan_.cutsPeriods = plan_.cutsPeriods && !outline.isMarked && !outline.landmarks.empty();
    isMarked = isMarked && outline.isMarked;
  }
  StepPlan wanted = std::exchange(plan_, {});
  if (wanted.cutsPeriods || isMarked) wanted.shifts = alignSteps(landmarks);
  if (wanted.shifts.empty() || wanted.cutsPeriods) survey(patterns);
  if (wanted.keepsSummaries()) return;

  std::map<StepId, StepReport> whole = std::move(steps);
  plan_ = std::move(wanted);
  resend(all);
  if (plan_.cutsPeriods) otherSteps = std::move(whole);
}

void Job::resend(std::span<const int> ranks) {
  std::map<int, OpPattern> patterns = revisit(ranks, {}, true);
  if (isMisled_ && !plan_.recounts) {
    plan_.recounts = true;
    patterns = revisit(ranks, {}, true);
  }
  survey(patterns);
  std::vector<int> shifted;
  for (const auto& entry : plan_.shifts) shifted.push_back(entry.first);
  if (plan_.cutsPeriods) {
    notes.push_back(
        tr("The capture has no step marks; {} steps were found where its communication repeats.",
           "数据中没有迭代标记；已根据通信的重复规律找到 {} 个迭代。", steps.size()));
  } else if (!shifted.empty()) {
    notes.push_back(
        tr("The steps of ranks {} have other numbers, and were matched by their communication.",
           "rank {} 的迭代编号与其他 rank 不同，已按通信对齐。", rankRanges(shifted)));
  }
}

bool Job::recountIfMisled() {
  if (!isMisled_ || plan_.recounts) return false;
  plan_.recounts = true;
  notes.clear();
  resend(ranks());
  return true;
}

void Job::survey(const std::map<int, OpPattern>& patterns) {
  peers = findPeers(topology, patterns);
  const std::vector<StepId> ids =
      driver_.begin(editionOf(plan_), peers, shardingOf(peers, patterns, rules["shards"]));
  steps.clear();
  driver_.ask(ids, lenders, {},
              [&](StepId id, StepReply reply) { steps[id] = std::move(*reply.report); });
  if (steps.empty()) throw CannotRun(tr("no step could be read again", "无法重新读取任何迭代"));
  otherSteps = setAside(steps, peers, rules, !plan_.cutsPeriods, notes);
  size = cluster.jobSize();
  for (const Group& group : peers.groups) size = std::max(size, std::ssize(group.globalRanks));
  for (const RankMeasure& measure : steps.begin()->second.ranks)
    size = std::max<std::int64_t>(size, measure.linkedRanks + 1);
  stepIds.clear();
  meanPeriod = 0;
  for (const auto& [id, report] : steps) {
    stepIds.push_back(id);
    meanPeriod += report.period / static_cast<double>(steps.size());
  }
}

std::map<StepId, std::vector<Replayed>> Job::replay(WhatIf whatIf) {
  std::map<StepId, std::vector<Replayed>> results;
  driver_.ask(stepIds, lenders, std::move(whatIf), [&](StepId id, StepReply reply) {
    results[id] = std::move(reply.replayed);
    if (!reply.report) return;
    StepReport& report = steps.at(id);
    report.ranks = std::move(reply.report->ranks);
    report.transfers = std::move(reply.report->transfers);
    report.unattributedWaiting = reply.report->unattributedWaiting;
  });
  return results;
}

std::map<int, OpPattern> Job::revisit(std::span<const int> ranks, Parts more, bool sendsSteps) {
  // In a text dump the clock is in the trace, which is too large to read on the off chance.
  std::array<std::vector<int>, 2> byFormat;
  for (const int rank : ranks)
    byFormat.at(cluster.rankInfo(rank)->database.empty() ? 0 : 1).push_back(rank);
  std::map<int, OpPattern> patterns;
  for (const std::vector<int>& some : byFormat) {
    if (some.empty()) continue;
    Parts parts = more;
    if (&some == &byFormat[1] || more.hasAny(kHostParts))
      parts |= Part::Frequencies | Part::StepWindows;
    for (const int rank : some) read_[rank] = parts;
    for (auto& [rank, reply] : visits_.events.run(
             cluster, some, kEventParts | Part::Hardware | parts, {plan_, sendsSteps})) {
      kernels[rank] = std::move(reply.kernels);
      hosts[rank] = std::move(reply.host);
      patterns[rank] = std::move(reply.pattern);
      isMisled_ = isMisled_ || reply.summariesMislead;
      tail = std::max(tail, reply.tail);
    }
  }
  return patterns;
}

void Job::read(std::span<const int> ranks, Parts more) {
  std::vector<int> wanted(ranks.begin(), ranks.end());
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  for (const int rank : wanted) {
    const std::optional<EventSource> source = eventSourceOf(cluster, rank);
    const bool hasNoMore =
        source && (source->bytes == 0 || (!source->hasTimeline && hasRead(rank)));
    if (hasNoMore) read_[rank] |= more;
  }
  std::erase_if(wanted, [&](int rank) { return hasRead(rank, more); });
  revisit(wanted, more, false);
  driver_.collectFrom(wanted);
  for (const int rank : wanted) {
    if (kernelsOf(rank) != nullptr) lookalikes[rank] = rank;
  }
}

bool Job::hasRead(int rank, Parts more) const {
  const auto found = read_.find(rank);
  return found != read_.end() && found->second.has(more);
}

std::vector<CounterFeatures> Job::countersOf(std::span<const int> ranks, Parts more) {
  std::vector<CounterFeatures> counters(ranks.size());
  for (auto& [rank, own] : visits_.counters.run(cluster, ranks, more | Part::SystemCounters))
    counters[std::ranges::find(ranks, rank) - ranks.begin()] = std::move(own);
  return counters;
}

std::vector<int> Job::ranks() const {
  std::vector<int> all;
  all.reserve(peers.roles.size());
  for (const auto& entry : peers.roles) all.push_back(entry.first);
  return all;
}

const KernelFeatures* Job::kernelsOf(int rank) const {
  const auto found = kernels.find(rank);
  return found == kernels.end() || found->second.steps.empty() ? nullptr : &found->second;
}

const HostFeatures* Job::hostOf(int rank) const {
  const auto found = hosts.find(rank);
  return found == hosts.end() || found->second.steps.empty() ? nullptr : &found->second;
}

std::vector<int> Job::hostMates(int rank) const {
  std::vector<int> mates = topology.hosts[peers.of(rank).host].ranks;
  std::erase_if(mates, [&](int mate) { return !peers.roles.contains(mate); });
  return mates;
}

bool Job::liesOnOneHost(std::span<const int> ranks) const {
  return std::ranges::all_of(
      ranks, [&](int rank) { return peers.of(rank).host == peers.of(ranks.front()).host; });
}

std::vector<double> Job::byStep(int rank, double RankMeasure::*member) const {
  std::vector<double> values;
  values.reserve(steps.size());
  for (const auto& entry : steps) {
    const RankMeasure* measure = entry.second.of(rank);
    values.push_back(measure != nullptr ? measure->*member : NAN);
  }
  return values;
}

double Job::meanOf(int rank, double RankMeasure::*member) const {
  return meanOfKnown(byStep(rank, member));
}

bool Job::hasManyUnmatchedOps() const {
  double ops = 0;
  double unmatched = 0;
  for (const auto& entry : steps) {
    ops += static_cast<double>(entry.second.ops);
    unmatched += static_cast<double>(entry.second.unmatchedOps);
  }
  return unmatched > rules["price"]["unmatched_share"].number() * ops;
}

double meanOfKnown(std::span<const double> values) {
  double total = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    total += value;
    ++count;
  }
  return count > 0 ? total / count : 0;
}

std::vector<int> evenSample(std::span<const int> ranks, std::size_t limit) {
  std::vector<int> sample(std::min(ranks.size(), limit));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = ranks[i * ranks.size() / sample.size()];
  return sample;
}

}  // namespace rankscope::diagnosis
