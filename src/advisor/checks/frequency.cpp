// Cube kernels that ran while the AI Core was clocked down.
#include <unordered_map>
#include "advisor/check.hpp"
#include "rankscope/core_clock.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"AI Core Frequency Issues", "AIcore频率"};

/// The launches of one name.
struct Launches {
  std::string name;
  Tally tally{};
  double lowestMhz = 0;
  double highestMhz = 0;
  double cycles = 0;  ///< MHz times ns

  void add(const Kernel& kernel, double megahertz) {
    lowestMhz = tally.count == 0 ? megahertz : std::min(lowestMhz, megahertz);
    highestMhz = std::max(highestMhz, megahertz);
    cycles += megahertz * kernel.span.length();
    tally.add(kernel);
  }
  double meanMhz() const { return cycles / tally.time; }
  double dropFrom(double nominalMhz) const { return 1 - meanMhz() / nominalMhz; }
  void serialize(auto& archive) { archive(name, tally, lowestMhz, highestMhz, cycles); }
};

/// By name, or all as one.
std::vector<Launches> launchesOf(const RankView& rank, bool byName) {
  const RankTime& time = rank.time();
  const ClockHistory history(rank.profile(), time.device);
  const bool isHeldAtIdle = history.during(time.work.intervals()).working == 0;
  const auto isCube = rank.is("AI_CORE");
  const auto isMixed = rank.is("MIX_AIC");
  std::unordered_map<Symbol, std::size_t> places;
  std::vector<Launches> launches;
  for (const Kernel& kernel : rank->kernels) {
    if (!isCube(kernel.core) && !isMixed(kernel.core)) continue;
    if (!time.isOnDevice(kernel) || !rank.computes(kernel)) continue;
    const CoreClock clock = history.during({&kernel.span, 1});
    const double megahertz = isHeldAtIdle ? clock.recorded : clock.working;
    if (megahertz <= 0) continue;
    const Symbol name = byName ? kernel.name : Symbol();
    const auto [place, isNew] = places.try_emplace(name, launches.size());
    if (isNew) launches.push_back({std::string(name.viewOr("AI_CORE, MIX_AIC"))});
    launches[place->second].add(kernel, megahertz);
  }
  return launches;
}

Hit hitOf(std::vector<Launches> slowed, double nominalMhz, std::size_t evidenceRows) {
  Hit hit;
  double lowestMhz = slowed.front().lowestMhz;
  for (const Launches& launches : slowed) {
    hit.found += launches.tally;
    hit.stakeNs += launches.tally.time - launches.cycles / nominalMhz;
    lowestMhz = std::min(lowestMhz, launches.lowestMhz);
  }
  hit.problem =
      tr("{}, {:.3f} ms in all, ran with the AI Core clocked down from {:g} "
         "MHz to as little as {:.0f} MHz.",
         "{} 个 Cube 算子（共 {:.3f} ms）执行期间 AI Core 从 {:g} MHz 降频，最低至 {:.0f} MHz。",
         counted(hit.found.count, "cube kernel"), msFromNs(hit.found.time), nominalMhz, lowestMhz) +
      listedOf(evidenceRows, slowed.size());
  hit.remedies = {tr("Check the device's temperature, cooling and power cap with npu-smi info.",
                     "请用 npu-smi info 检查该设备的温度、散热和功耗上限。")};
  Evidence& evidence =
      hit.evidence.emplace_back(sheetOf(kTitle, {{"Operator name"},
                                                 integerColumn("Count"),
                                                 realColumn("Total duration(us)"),
                                                 realColumn("AI CORE frequency decreased ratio"),
                                                 realColumn("Average frequency"),
                                                 integerColumn("Max frequency"),
                                                 integerColumn("Min frequency")}));
  keepLargest(slowed, evidenceRows, [](const Launches& launches) { return launches.tally.time; });
  for (const Launches& l : slowed) {
    evidence.rows.add(l.name, l.tally.count, usFromNs(l.tally.time),
                      roundTo(l.dropFrom(nominalMhz), 4), roundTo(l.meanMhz(), 2),
                      std::llround(l.highestMhz), std::llround(l.lowestMhz));
  }
  return hit;
}

bool knowsNominal(const RankView& rank) {
  return rank->hardware.value_or(Hardware()).megahertz > 0;
}

double nominalOf(const RankView& rank) {
  return rank->ratedMegahertz().value_or(FrequencySample::kIdleMegahertz);
}

/// A device that was clocked down throughout looks steady by itself, unless its dump gives the
/// nominal frequency. The other ranks' then stand in.
struct SteadyClock {
  double nominalMhz = 0;
  std::vector<Launches> all{};  ///< one; none if the rank needs no second look

  void serialize(auto& archive) { archive(nominalMhz, all); }
};

class Frequency final : public Check {
 public:
  explicit Frequency(const Rule& rules) : minDrop_(rules["min_drop"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    rank.requireOfKernels([](const Kernel& k) { return static_cast<bool>(k.core); },
                          tr("core type", "所用核的类型"));
    std::vector<Launches> slowed = slowedLaunches(rank);
    if (slowed.empty()) return std::nullopt;
    Hit hit = hitOf(std::move(slowed), nominalOf(rank), rank.evidenceRows());
    hit.examined = rank.deviceTime();
    return hit;
  }

  Bytes summarize(const RankView& rank) const override {
    SteadyClock clock{nominalOf(rank)};
    if (!knowsNominal(rank) && slowedLaunches(rank).empty()) clock.all = launchesOf(rank, false);
    return pack(clock);
  }

  void conclude(JobView& job) const override {
    std::vector<double> nominals;
    for (const Message& m : job.summaries()) nominals.push_back(m.as<SteadyClock>().nominalMhz);
    std::ranges::sort(nominals);
    const double nominalMhz = nominals[nominals.size() / 2];

    std::vector<int> ranks;
    std::pair<int, Hit> worst;
    for (const Message& message : job.summaries()) {
      const auto clock = message.as<SteadyClock>();
      if (clock.all.empty() || !isSlowed(clock.all[0], nominalMhz)) continue;
      Hit hit = hitOf(clock.all, nominalMhz, 1);
      if (ranks.empty() || hit.stakeNs > worst.second.stakeNs)
        worst = {message.rank, std::move(hit)};
      ranks.push_back(message.rank);
    }
    if (!ranks.empty()) job.fire(std::move(ranks), worst.first, std::move(worst.second));
  }

 private:
  bool isSlowed(const Launches& launches, double nominalMhz) const {
    const double drop = launches.dropFrom(nominalMhz);
    return drop > 0 && drop >= minDrop_ - 1e-12;
  }

  std::vector<Launches> slowedLaunches(const RankView& rank) const {
    const double nominalMhz = nominalOf(rank);
    std::vector<Launches> launches = launchesOf(rank, true);
    std::erase_if(launches, [&](const Launches& l) { return !isSlowed(l, nominalMhz); });
    return launches;
  }

  double minDrop_;
};

const CheckRegistration<Frequency> registration({
    .name = "frequency",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels | Part::Frequencies,
    .wants = Part::Hardware,
    .subject = "frequency",
});

}  // namespace
}  // namespace rankscope::advisor
