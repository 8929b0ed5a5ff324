// Suspects beside their healthy peers. Reading events is the dearest part of the report, so few
// ranks are read, and host calls only where they are the evidence or cost little.
#include <algorithm>
#include <array>

#include "report/cluster/detail.hpp"
#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

using diagnosis::Cause;
using diagnosis::Verdict;

constexpr std::size_t kFaultsCompared = 3;
constexpr std::size_t kKernelRows = 200;

struct Pair {
  std::array<int, 2> ranks;  ///< the suspect and its peer
  const Verdict* finding = nullptr;
  std::optional<std::size_t> place{};  ///< of the finding
  bool needsTimeline = false;
};

bool affordsTimelines(const Pair& pair, const Sources& sources) {
  return std::ranges::all_of(
      pair.ranks, [&](int rank) { return sources.affordsEvents(rank, pair.needsTimeline); });
}

/// Where there is no suspect, the first two ranks that run the same layers.
std::optional<Pair> anyTwoAlike(const Topology& topology) {
  std::map<int, int> firstOfStage;
  for (const auto& [rank, placement] : topology.placements) {
    const auto [first, isNew] = firstOfStage.emplace(placement.stage, rank);
    if (!isNew) return Pair{{first->second, rank}};
  }
  return std::nullopt;
}

std::vector<Pair> pairsToCompare(Sources& sources) {
  std::vector<Pair> pairs;
  const std::vector<const Verdict*> findings = sources.findings();
  for (std::size_t place = 0; place < findings.size(); ++place) {
    const Verdict& finding = *findings[place];
    if (!finding.isFault() && !pairs.empty()) break;
    const int suspect = shownRankOf(finding);
    if (!finding.peer || suspect == finding.peer) continue;
    pairs.push_back(
        {{suspect, *finding.peer}, &finding, place, finding.isFault() && finding.isOfHost()});
  }
  if (pairs.size() > kFaultsCompared) {
    sources.leftOut.push_back(tr(
        "Only the {} costliest of {} suspects are set beside a peer; `rankscope compare` does "
        "that for any two ranks.",
        "共 {1} 个可疑对象，仅对比了代价最大的 {0} 个；`rankscope compare` 可对比任意两个 rank。",
        kFaultsCompared, pairs.size()));
    pairs.resize(kFaultsCompared);
  }
  const std::optional<Pair> alike = pairs.empty() ? anyTwoAlike(sources.topology) : std::nullopt;
  if (alike && affordsTimelines(*alike, sources)) pairs.push_back(*alike);
  return pairs;
}

/// Those that differ most either way, the most time lost first.
Json kernelsJson(const KernelTotals& suspect, const KernelTotals& peer) {
  std::vector<KernelDifference> kernels = joinByTimeLost(suspect, peer);
  Json json{{"rowCount", kernels.size()}};
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const auto& each) { return std::abs(each.lostPerStep); });
  kernels.resize(std::min(kernels.size(), kKernelRows));
  std::ranges::stable_sort(kernels, std::greater(), &KernelDifference::lostPerStep);
  Json& rows = json["rows"] = Json::array();
  for (const KernelDifference& kernel : kernels) {
    rows.push_back(Json::array_t{
        kernel.name, kernel.detail, brief(1.0 * kernel.suspect.count / suspect.steps),
        brief(1.0 * kernel.peer.count / peer.steps), briefUs(kernel.suspect.total / suspect.steps),
        briefUs(kernel.peer.total / peer.steps)});
  }
  return json;
}

/// The page draws one lane of each kind.
const char* shownAs(LaneKind kind) {
  switch (kind) {
    case LaneKind::Framework:
      return "framework";
    case LaneKind::Gc:
      return "gc";
    case LaneKind::Cann:
      return "cann";
    case LaneKind::Kernel:
      return "kernel";
    case LaneKind::Communication:
      return "communication";
    default:
      return nullptr;
  }
}

Json excerptJson(const Excerpt& excerpt) {
  const Timeline& timeline = excerpt.timeline;
  const auto laneOf = [&](std::uint32_t lane) { return shownAs(timeline.lanes[lane].kind); };
  const auto timeOf = [&](Ns time) { return usFromNs(time - excerpt.window.start); };
  Json slices = Json::array();
  for (const Slice& slice : timeline.slices) {
    if (laneOf(slice.lane) == nullptr) continue;
    slices.push_back(Json::array_t{laneOf(slice.lane), timeline.strings[slice.name],
                                   timeOf(slice.span.start), briefUs(slice.span.length())});
  }
  Json flows = Json::array();
  for (const Flow& flow : timeline.flows) {
    if (laneOf(flow.fromLane) == nullptr || laneOf(flow.toLane) == nullptr) continue;
    flows.push_back(Json::array_t{laneOf(flow.fromLane), timeOf(flow.from), laneOf(flow.toLane),
                                  timeOf(flow.to)});
  }
  Json json{{"length", briefUs(excerpt.window.length())}, {"idle", briefUs(excerpt.idle)}};
  json["slices"] = std::move(slices);
  json["flows"] = std::move(flows);
  return json;
}

/// The kernels of `steps`, or of all if that is empty, as the diagnosis read them.
Detail recallKernels(int rank, const std::vector<StepId>& steps, const Sources& sources) {
  const diagnosis::KernelFeatures& kernels = sources.diagnosis.kernels.at(rank);
  Detail detail;
  detail.kernelsByType = kernels.totals(KernelKey::Type, steps);
  detail.kernelsByShape = kernels.totals(KernelKey::NameAndShapes, steps);
  return detail;
}

std::vector<Detail> readPair(const Pair& pair, DetailRequest request, const Sources& sources) {
  Cluster& cluster = sources.cluster;
  const auto wasRead = [&](int rank) { return sources.diagnosis.kernels.contains(rank); };
  if (!request.excerpt && std::ranges::all_of(pair.ranks, wasRead)) {
    return {recallKernels(pair.ranks[0], *request.kernels, sources),
            recallKernels(pair.ranks[1], *request.kernels, sources)};
  }
  if (!request.excerpt) return readDetails(cluster, sources.detail, pair.ranks, request);
  // The peer shows as long a stretch, from the kernel that the suspect chose.
  std::vector<Detail> details =
      readDetails(cluster, sources.detail, std::span(pair.ranks).first(1), request);
  if (const std::optional<Excerpt>& own = details[0].excerpt) {
    request.excerpt->firstKernel = own->firstKernel;
    request.excerpt->length = own->window.length();
  }
  details.push_back(
      std::move(readDetails(cluster, sources.detail, std::span(pair.ranks).last(1), request)[0]));
  return details;
}

Json comparisonOf(const Pair& pair, const Sources& sources) {
  // Telling the steps of kernels apart costs a scan of their launches.
  const bool struckSome =
      pair.finding != nullptr && pair.finding->steps.size() < sources.steps().size();
  DetailRequest request{.kernels = struckSome ? pair.finding->steps : std::vector<StepId>()};
  const StepId step = sources.stepToShow(pair.finding);
  // Ranks with uneven work have no stretch of kernels in common.
  const bool areAlike = pair.finding == nullptr || pair.finding->isFault();
  if (areAlike && affordsTimelines(pair, sources)) {
    request.excerpt = {
        .step = step,
        .seeksOneStall = pair.needsTimeline && pair.finding->cause != Cause::Dispatch};
  }
  const std::vector<Detail> details = readPair(pair, request, sources);
  const Detail& suspect = details[0];
  const Detail& peer = details[1];

  Json json{{"finding", orNull(pair.place)},
            {"ranks", pair.ranks},
            {"kernelSteps", *request.kernels},
            {"step", step},
            {"readTimeline", request.excerpt.has_value()},
            {"kernels", nullptr},
            {"excerpts", nullptr}};
  if (!suspect.kernelsByType.rows.empty() && !peer.kernelsByType.rows.empty()) {
    json["kernels"]["byType"] = kernelsJson(suspect.kernelsByType, peer.kernelsByType);
    json["kernels"]["byShape"] = kernelsJson(suspect.kernelsByShape, peer.kernelsByShape);
  }
  if (suspect.excerpt && peer.excerpt) {
    json["excerpts"].push_back(excerptJson(*suspect.excerpt));
    json["excerpts"].push_back(excerptJson(*peer.excerpt));
  }
  return json;
}

}  // namespace

Json comparisonsView(Sources& sources) {
  Json comparisons = Json::array();
  for (const Pair& pair : pairsToCompare(sources)) {
    comparisons.push_back(comparisonOf(pair, sources));
  }
  return comparisons;
}

}  // namespace rankscope::report
