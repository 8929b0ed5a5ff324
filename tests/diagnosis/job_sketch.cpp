#include "diagnosis/job_sketch.hpp"

#include <nlohmann/json.hpp>

#include "diagnosis/verdict.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::testing {
namespace {

constexpr Ns kEpoch = 1'700'000'000'000'000'000;

void addTo(std::optional<double>& microseconds, double ms) {
  microseconds = microseconds.value_or(0) + ms * 1e3;
}

std::vector<Found> foundIn(const nlohmann::json& list) {
  std::vector<Found> all;
  for (const nlohmann::json& entry : list) {
    all.push_back({entry["kind"], entry["ranks"], entry.value("cause", ""),
                   entry["lost_us_per_step"].get<double>() / 1e3,
                   entry.value("lost_us_if_alone", 0.0) / 1e3, entry["steps"],
                   entry["evidence"].dump()});
  }
  return all;
}

Diagnosed readBack(Analysed analysed) {
  if (!analysed.failure.empty()) throw std::runtime_error(analysed.failure);
  const auto json = nlohmann::json::parse(analysed.files.at("verdict.json"));
  return {foundIn(json["verdicts"]), foundIn(json["imbalances"]),         json["notes"].dump(),
          json["outcome"],           json["coverage"]["unjudged"].dump(), std::move(analysed)};
}

}  // namespace

TimelineSketch::TimelineSketch(int rank, const std::string& host, double clockMs)
    : clockMs_(clockMs) {
  profile_.info.rank = rank;
  profile_.info.hostName = host;
}

TimelineSketch& TimelineSketch::compute(double ms) {
  addTo(time_.computing, ms);
  nowMs_ += ms;
  return *this;
}

TimelineSketch& TimelineSketch::idle(double ms) {
  addTo(time_.free, ms);
  nowMs_ += ms;
  return *this;
}

void TimelineSketch::add(const std::string& kind, const std::string& group, double startMs,
                         double endMs) {
  const std::string name = fmt::format("hcom_{}__000_{}_1", kind, opCounts_[group]++);
  profile_.opSummaries.push_back({.step = time_.step,
                                  .name = profile_.strings.intern(name),
                                  .group = profile_.strings.intern(groupHash(group)),
                                  .kind = opKind(name),
                                  .start = kEpoch + nsFromUs((startMs + clockMs_) * 1e3),
                                  .elapsedMs = endMs - startMs});
}

TimelineSketch& TimelineSketch::op(const std::string& kind, const std::string& group,
                                   double endMs) {
  add(kind, group, nowMs_, endMs);
  addTo(time_.notOverlapped, endMs - nowMs_);
  lastOpMs_ = std::exchange(nowMs_, endMs);
  return *this;
}

TimelineSketch& TimelineSketch::alongside(const std::string& kind, const std::string& group) {
  add(kind, group, lastOpMs_, nowMs_);
  return *this;
}

TimelineSketch& TimelineSketch::link(const std::string& group, int source, int destination,
                                     double megabytes, double ms) {
  StringPool& strings = profile_.strings;
  for (const bool isTotal : {false, true}) {
    profile_.links.push_back({time_.step,
                              strings.intern(isTotal ? "allreduce-total" : "allreduce-top1"),
                              strings.intern(groupHash(group)),
                              {},
                              source,
                              destination,
                              strings.intern("HCCS"),
                              isTotal,
                              megabytes,
                              ms});
  }
  return *this;
}

TimelineSketch& TimelineSketch::alsoTouchesADevice(double ms) {
  profile_.stepTimes.insert(profile_.stepTimes.begin(),
                            {.step = 1, .device = 0, .computing = ms * 1e3});
  return *this;
}

TimelineSketch& TimelineSketch::clock(DeviceId device, double atMs, int megahertz) {
  profile_.frequencies.push_back({kEpoch + nsFromUs((atMs + clockMs_) * 1e3), device, megahertz});
  return *this;
}

TimelineSketch& TimelineSketch::endStep() {
  profile_.stepTimes.push_back(std::exchange(time_, {.step = time_.step + 1}));
  return *this;
}

RankProfile TimelineSketch::take() {
  if (time_.span() > 0) endStep();
  return std::move(profile_);
}

Diagnosed diagnose(std::vector<TimelineSketch> ranks) {
  std::vector<RankProfile> profiles;
  profiles.reserve(ranks.size());
  for (TimelineSketch& rank : ranks) profiles.push_back(rank.take());
  return readBack(analyse(diagnosis::kDiagnosis, std::move(profiles)));
}

Diagnosed diagnoseDumps(const std::string& folder) {
  return readBack(analyseDumps(diagnosis::kDiagnosis, folder));
}

::testing::Matcher<const Found&> Is(const std::string& kind, const std::vector<int>& ranks,
                                    const std::string& cause) {
  using ::testing::Field;
  return ::testing::AllOf(Field(&Found::kind, kind), Field(&Found::ranks, ranks),
                          Field(&Found::cause, cause));
}

std::ostream& operator<<(std::ostream& out, const Found& found) {
  return out << found.kind << " " << rankRanges(found.ranks) << " " << found.cause << " "
             << found.lostMs << " ms";
}

}  // namespace rankscope::testing
