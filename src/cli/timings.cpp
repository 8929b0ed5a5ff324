#include "timings.hpp"

#include <cstdio>

namespace rankscope::cli {
namespace {

enum class Stage : std::uint8_t { Discover, Read, Combine, Revisit, Root };

/// Opening, publishing and closing a job are a round trip each, which only the root's time shows.
Stage stageOf(engine::Work work) {
  if (work < engine::Work::OpenJob) return Stage::Discover;
  if (work == engine::Work::Map) return Stage::Read;
  if (work == engine::Work::Combine) return Stage::Combine;
  return work == engine::Work::Revisit ? Stage::Revisit : Stage::Root;
}

}  // namespace

void printTimings(const engine::Timings& timings) {
  constexpr std::array kNames{"find dumps", "read ranks", "combine", "read again", "root alone"};
  const double total = engine::Timings::secondsSince(timings.start);
  std::array<engine::PhaseTiming, kNames.size()> stages{};
  double alone = total;
  for (std::size_t work = 0; work < timings.byWork.size(); ++work) {
    const Stage stage = stageOf(static_cast<engine::Work>(work));
    if (stage == Stage::Root) continue;
    const engine::PhaseTiming& phase = timings.byWork[work];
    engine::PhaseTiming& sum = stages[static_cast<std::size_t>(stage)];
    sum = {sum.tasks + phase.tasks, sum.seconds + phase.seconds,
           sum.rootSeconds + phase.rootSeconds, sum.bytesSent + phase.bytesSent};
    alone -= phase.seconds;
  }
  stages.back() = {.seconds = alone, .rootSeconds = alone};

  fmt::print(stderr, "timings: {:<10} {:>7} {:>9} {:>9} {:>9}\n", "phase", "tasks", "wall s",
             "serial s", "MB sent");
  double serial = 0;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    fmt::print(stderr, "timings: {:<10} {:>7} {:>9.3f} {:>9.3f} {:>9.1f}\n", kNames[i],
               stages[i].tasks, stages[i].seconds, stages[i].rootSeconds,
               static_cast<double>(stages[i].bytesSent) / 1e6);
    serial += stages[i].rootSeconds;
  }
  fmt::print(stderr, "timings: {:.3f} s in all, {:.0f}% of it serial work of the root\n", total,
             100 * serial / total);
}

}  // namespace rankscope::cli
