#include "simulate/fault_spec.hpp"

#include <algorithm>
#include <array>

namespace rankscope::simulation {
namespace {

constexpr double kLongestStallMs = 600'000;
/// From 1800 MHz down to the 800 MHz of an idle device.
constexpr double kLowestClock = 2.25;

// Both are in the order of their enumerations.
constexpr auto kTargets = std::to_array<TargetTraits>({
    {"rank", "rank", 1, false, false},
    {"host", "host", 1, true, false},
    {"link", "link", 2, false, true},
    {"port", "rank", 1, false, true},
    {"uplink", "host", 1, true, true},
    {"switch", "network", 2, true, true},
    {"all", "all", 0, false, false},
});

constexpr auto kCauses = std::to_array<CauseTraits>({
    {"compute", "compute", false, false, 10},
    {"frequency", "frequency", false, false, kLowestClock},
    {"thermal", "frequency", false, false, kLowestClock},
    {"memory", "memory", false, false, 10},
    {"dispatch", "dispatch", false, false, 100},
    {"neighbour", "dispatch", false, false, 100},
    {"gc", "gc", true, false, kLongestStallMs},
    {"dataloader", "dataloader", true, false, kLongestStallMs},
    {"allocator", "allocator", true, false, kLongestStallMs},
    {"compile", "compile", true, false, kLongestStallMs},
    {"checkpoint", "host_call", true, false, kLongestStallMs},
    {"bandwidth", "bandwidth", false, true, 100},
    {"retransmission", "retransmission", true, true, kLongestStallMs},
});

template <typename Enum>
std::optional<Enum> named(const auto& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return row.name == name; });
  if (found == table.end()) return std::nullopt;
  return static_cast<Enum>(found - table.begin());
}

}  // namespace

const TargetTraits& traitsOf(FaultKind kind) {
  return kTargets.at(static_cast<std::size_t>(kind));
}

const CauseTraits& traitsOf(Cause cause) {
  return kCauses.at(static_cast<std::size_t>(cause));
}

std::optional<FaultKind> targetNamed(std::string_view name) {
  return named<FaultKind>(kTargets, name);
}

std::optional<Cause> causeNamed(std::string_view name) {
  return named<Cause>(kCauses, name);
}

}  // namespace rankscope::simulation
