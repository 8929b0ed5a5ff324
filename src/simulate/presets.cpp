// Named scenarios. The sizes of S to XL are those that the benchmark's figures refer to.
#include <fmt/format.h>

#include <utility>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {
namespace {

std::vector<Fault> slowRank(int rank, double factor) {
  return {{.target = rank, .cause = Cause::Compute, .size = factor}};
}

Scenario demo() {
  return {.tensor = 2,
          .pipeline = 2,
          .data = 4,
          .layers = 3,
          .faults = {{.target = 11, .cause = Cause::Frequency, .size = 1.5}},
          .steps = 2,
          .counters = Counters::Main,
          .deviceInfo = true};
}

/// 16 ranks and 2 steps, with 8,000 kernels and 600 communication ops a rank.
Scenario small() {
  return {.tensor = 4,
          .pipeline = 2,
          .data = 2,
          .microbatches = 8,
          .layers = 8,
          .smallKernels = 36,
          .faults = slowRank(5, 1.4),
          .callStacks = true};
}

/// 64 ranks and 3 steps, with 30,000 kernels and 2,200 ops a rank.
Scenario medium() {
  return {.tensor = 8,
          .pipeline = 4,
          .data = 2,
          .microbatches = 14,
          .layers = 12,
          .hidden = 8192,
          .smallKernels = 34,
          .faults = slowRank(37, 1.4),
          .steps = 3,
          .counters = Counters::Main};
}

Scenario mediumAsText() {
  Scenario scenario = medium();
  scenario.format = DumpFormat::Text;
  scenario.trace = false;
  return scenario;
}

/// 1,024 ranks and 2 steps, with 1,800 kernels and 640 ops a rank.
Scenario large() {
  return {.tensor = 8,
          .pipeline = 8,
          .data = 16,
          .microbatches = 13,
          .sequenceParallel = true,
          .layers = 2,
          .hidden = 8192,
          .smallKernels = 8,
          .faults = slowRank(613, 2),
          .counters = Counters::Main};
}

Scenario extraLarge() {
  Scenario scenario = large();
  scenario.data *= 10;
  scenario.summariesOnly = true;
  return scenario;
}

constexpr std::pair<std::string_view, Scenario (*)()> kPresets[] = {
    {"demo", demo},           {"S", small}, {"M", medium},
    {"M-text", mediumAsText}, {"L", large}, {"XL", extraLarge},
};

}  // namespace

std::vector<std::string> presetNames() {
  std::vector<std::string> names;
  for (const auto& [name, make] : kPresets) names.emplace_back(name);
  return names;
}

Scenario preset(std::string_view name) {
  for (const auto& [known, make] : kPresets) {
    if (equalsIgnoringCase(known, name)) return make();
  }
  throw UsageError(
      tr("there is no preset '{}'", "没有名为“{}”的预设", name),
      tr("choose one of {}", "请从 {} 中选择", fmt::format("{}", fmt::join(presetNames(), ", "))));
}

}  // namespace rankscope::simulation
