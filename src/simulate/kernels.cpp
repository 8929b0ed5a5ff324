#include "simulate/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rankscope::simulation {
namespace {

struct CoreModel {
  std::string_view name;
  std::string_view suffix;  ///< of the implementation, in a kernel's name
  double workPerNs;
  double clockedShare;  ///< of a kernel's time, the part that follows the core's clock
  double memoryShare;   ///< the part that follows the memory's bandwidth
};

const CoreModel& modelOf(Core core) {
  static constexpr std::array<CoreModel, 5> kModels{{
      {"AI_CORE", "Common", 220e3, 0.95, 0.01},
      {"MIX_AIC", "", 90e3, 0.9, 0.03},
      {"AI_VECTOR_CORE", "AiCore", 700, 0.4, 1},
      {"MIX_AIC", "", 220e3, 0.95, 0.01},
      {"MIX_AIV", "", 700, 0.4, 1},
  }};
  return kModels.at(static_cast<std::size_t>(core));
}

}  // namespace

std::string_view nameOf(Core core) {
  return modelOf(core).name;
}

std::string KernelSpec::name() const {
  return fmt::format("{}_{}{}_{}", api, type, modelOf(core).suffix, type);
}

double KernelSpec::bytes(double tokens) const {
  constexpr double kOperationsPerByte = 1000;
  if (core == Core::Vector || core == Core::MixedVector) return work.at(tokens);
  return std::max(traffic.at(tokens), work.at(tokens) / kOperationsPerByte);
}

double KernelSpec::duration(double tokens, double share, Slowdown slowdown) const {
  constexpr double kStartUpNs = 2500;
  constexpr double kMemoryBytesPerNs = 1200;
  const CoreModel& model = modelOf(core);
  const double working =
      (kStartUpNs + share * work.at(tokens) / model.workPerNs) *
      (1 + model.clockedShare * (slowdown.clock - 1) + model.memoryShare * (slowdown.memory - 1));
  const double reading = share * traffic.at(tokens) / kMemoryBytesPerNs * slowdown.memory;
  return std::max(working, kStartUpNs + reading);
}

}  // namespace rankscope::simulation
