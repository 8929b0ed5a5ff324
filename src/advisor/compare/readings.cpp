#include "advisor/compare/readings.hpp"

#include <algorithm>
#include <set>

#include "rankscope/registry.hpp"

namespace rankscope::advisor {
namespace {

constexpr const char* kBenchmarkReader = "comparison_reader";
constexpr const char* kRequestOption = "request";

SideReadings readSidesOf(const RankProfile& rank, const ReadRequest& request,
                         WorkerEmitter& /*out*/) {
  const auto& [grouping, details, options, sides] = request;
  SideReadings readings;
  for (const Side& side : sides) {
    if (side.rank != rank.info.rank) continue;
    Reading reading{rank.info.path, totalsOf(rank, grouping, side.step), {}, details};
    if (details) reading.detail = detailOf(rank, side.step, DetailChoices::of(options), *details);
    readings.emplace_back(side, std::move(reading));
  }
  return readings;
}

SideReadings revisitSides(Cluster& cluster, const SideVisit& visit, const ReadRequest& request) {
  Parts parts = kTotalsParts;
  if (request.details) parts |= DetailChoices::of(request.options).parts();
  std::set<int> ranks;
  for (const Side& side : request.sides) {
    ranks.insert(side.rank);
    if (side.step) parts |= Part::EventSteps;
  }
  SideReadings readings;
  for (auto& entry : visit.run(cluster, std::vector(ranks.begin(), ranks.end()), parts, request))
    std::ranges::move(entry.second, std::back_inserter(readings));
  return readings;
}

/// Runs on the benchmark's dumps. What it reads depends on the request, so it maps nothing.
class BenchmarkReader final : public Analysis {
 public:
  explicit BenchmarkReader(const Settings& settings)
      : request_(settings.options.text(kRequestOption)) {}

  void reduce(Cluster& cluster) override {
    replies = revisitSides(cluster, visit_, unpack<ReadRequest>(request_));
  }

  SideReadings replies;

 private:
  Bytes request_;
  SideVisit visit_{*this, readSidesOf};
};

const Registration<BenchmarkReader> registration({.name = kBenchmarkReader});

}  // namespace

Readings::Readings(Analysis& analysis, const Settings& target, std::optional<Settings> benchmark)
    : grouping(groupingNamed(target.options.text("group_by"))),
      visit_(analysis, readSidesOf),
      options_(target.options),
      benchmark_(std::move(benchmark)) {}

void Readings::read(Cluster& cluster, std::span<const Pairing> pairings,
                    std::optional<Convention> details) {
  if (details && !pairings.empty()) readSides(cluster, pairings.first(1), details);
  readSides(cluster, pairings, std::nullopt);
}

void Readings::readSides(Cluster& cluster, std::span<const Pairing> pairings,
                         std::optional<Convention> details) {
  ReadRequest own{grouping, details, options_};
  ReadRequest others = own;
  const auto want = [&](const Side& side, std::map<Side, Reading>& known, ReadRequest& request) {
    const auto [entry, isNew] = known.try_emplace(side);
    if (isNew || (details && entry->second.convention != details)) request.sides.push_back(side);
  };
  for (const Pairing& pairing : pairings) {
    want(pairing.target, own_, own);
    want(pairing.benchmark, benchmark_ ? others_ : own_, benchmark_ ? others : own);
  }
  for (auto& [side, reading] : revisitSides(cluster, visit_, own)) own_[side] = std::move(reading);
  if (!benchmark_ || others.sides.empty()) return;

  Settings settings = *benchmark_;
  std::set<int> ranks;
  for (const Side& side : others.sides) ranks.insert(side.rank);
  settings.ranks.assign(ranks.begin(), ranks.end());
  settings.options.add(kRequestOption, pack(others));
  const Finding finding = cluster.analyseOther(settings, kBenchmarkReader);
  for (const auto& [side, reading] : finding.result<BenchmarkReader>().replies)
    others_[side] = reading;
}

}  // namespace rankscope::advisor
