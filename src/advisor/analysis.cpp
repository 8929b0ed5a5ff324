// The advisor on the engine: workers examine every rank, and the root merges their digests.
#include <algorithm>
#include <mutex>

#include "advisor/digest.hpp"
#include "advisor/report_builder.hpp"
#include "diagnosis/verdict.hpp"
#include "rankscope/phases.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::advisor {
namespace {

/// Of each check and kind, the hit of the lowest rank that this process has seen. Most findings
/// show that one, so on the root it spares reading the rank again.
class FirstHits {
 public:
  void offer(HitKey key, Hit hit) {
    const std::lock_guard lock(mutex_);
    const auto [place, isNew] = hits_.try_emplace({key.second, hit.kind});
    if (isNew || key.first < place->second.first) place->second = {key.first, std::move(hit)};
  }

  std::map<HitKey, Hit> take() {
    std::map<HitKey, Hit> hits;
    for (auto& [key, kept] : std::exchange(hits_, {})) {
      hits.emplace(HitKey(kept.first, key.first), std::move(kept.second));
    }
    return hits;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::string>, std::pair<int, Hit>> hits_;
};

class Advisor : public Analysis {
 public:
  Advisor(Scope scope, const Settings& settings)
      : checks_(scope, settings.options), onlyStep_(settings.step) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const RankView view = checks_.viewOf(rank);
    RankDigest digest{.stepNs = view.stepNs()};
    for (std::size_t check = 0; check < checks_.size(); ++check) {
      auto [obstacle, hit, summary] = checks_.run(check, view);
      if (obstacle && obstacle->severity == Severity::Unreadable) out.notify(*obstacle);
      CheckDigest& brief = digest.checks.emplace_back(
          CheckDigest{.obstacle = std::move(obstacle), .summary = std::move(summary)});
      if (!hit) continue;
      brief.fired = true;
      brief.kind = hit->kind;
      brief.stakeNs = hit->stakeNs;
      brief.steps = hit->found.steps;
      brief.signOf = hit->signOf;
      first_.offer({rank.info.rank, check}, std::move(*hit));
    }
    out.toRoot(digest);
  }

  void reduce(Cluster& cluster) override {
    report_ = buildReport(checks_, cluster, onlyStep_,
                          [&](const std::vector<HitKey>& keys) { return fetch(keys, cluster); });
  }

  const Report& report() const { return report_; }

 private:
  using HitsByCheck = std::vector<std::pair<std::size_t, Hit>>;

  HitsByCheck runAgain(const RankProfile& rank, const std::vector<HitKey>& keys) const {
    const RankView view = checks_.viewOf(rank);
    HitsByCheck hits;
    for (const auto& [wanted, check] : keys) {
      if (wanted != rank.info.rank) continue;
      if (auto hit = checks_.run(check, view).hit) hits.emplace_back(check, std::move(*hit));
    }
    return hits;
  }

  std::map<HitKey, Hit> fetch(std::vector<HitKey> keys, Cluster& cluster) {
    std::map<HitKey, Hit> hits = first_.take();
    std::erase_if(keys, [&](const HitKey& key) { return hits.contains(key); });
    if (keys.empty()) return hits;

    std::ranges::sort(keys);
    std::vector<int> ranks;
    Parts parts = RankView::kParts;
    for (const auto& [rank, check] : keys) {
      if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
      parts |= checks_.info(check).needs | checks_.info(check).wants;
    }
    for (auto& [rank, own] : runAgain_.run(cluster, ranks, parts, keys)) {
      for (auto& [check, hit] : own) hits.emplace(HitKey(rank, check), std::move(hit));
    }
    return hits;
  }

  Checklist checks_;
  std::optional<StepId> onlyStep_;
  mutable FirstHits first_;
  Revisit<HitsByCheck(std::vector<HitKey>)> runAgain_{
      *this, [this](const RankProfile& rank, const std::vector<HitKey>& keys,
                    WorkerEmitter& /*out*/) { return runAgain(rank, keys); }};
  Report report_;
};

template <Scope scope>
struct ScopedAdvisor final : Advisor {
  explicit ScopedAdvisor(const Settings& settings) : Advisor(scope, settings) {}
};

// Checks may register later than this file does, so it cannot ask them what they read. A test does.
constexpr Parts kCommonParts = RankView::kParts | Part::OpSummaries | Part::KernelCounters |
                               Part::CannCalls | Part::FrameworkCalls | Part::CallStacks;
constexpr Parts kComputationParts = kCommonParts | Part::Frequencies | Part::Hardware;
constexpr Parts kScheduleParts = kCommonParts | Part::GcPauses;

AnalysisInfo infoOf(Scope scope, Parts wants) {
  return {.name = analysisFor(scope),
          .wants = wants,
          .options = checkOptions(),
          .after = {kTopology, diagnosis::kDiagnosis}};
}

const Registration<ScopedAdvisor<Scope::All>> all(
    infoOf(Scope::All, kComputationParts | kScheduleParts | Part::CommTasks | Part::CommOpDetails));
const Registration<ScopedAdvisor<Scope::Computation>> computation(infoOf(Scope::Computation,
                                                                         kComputationParts));
const Registration<ScopedAdvisor<Scope::Schedule>> schedule(infoOf(Scope::Schedule,
                                                                   kScheduleParts));

}  // namespace

const Report& reportOf(const Finding& finding) {
  return finding.result<Advisor>().report();
}

}  // namespace rankscope::advisor
