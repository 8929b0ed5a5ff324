#include "simulate/kernels.hpp"

#include <fmt/core.h>

#include <array>

namespace rankscope::simulation {
namespace {

struct CoreModel {
  std::string_view name;
  std::string_view suffix;  ///< of the implementation, in a kernel's name
  double workPerNs;
  double clockedShare;  ///< of a kernel's time, the part that follows the core's clock
};

const CoreModel& modelOf(Core core) {
  static constexpr std::array<CoreModel, 3> kModels{{
      {"AI_CORE", "Common", 220e3, 0.95},
      {"MIX_AIC", "", 90e3, 0.9},
      {"AI_VECTOR_CORE", "AiCore", 700, 0.4},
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

double KernelSpec::duration(double tokens, int megahertz) const {
  constexpr double kStartUpNs = 2500;
  const CoreModel& model = modelOf(core);
  const double slowdown = static_cast<double>(kNominalMegahertz) / megahertz;
  return (kStartUpNs + work.at(tokens) / model.workPerNs) *
         (1 + model.clockedShare * (slowdown - 1));
}

}  // namespace rankscope::simulation
