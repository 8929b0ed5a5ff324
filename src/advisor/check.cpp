#include "advisor/check.hpp"

#include <algorithm>
#include <map>

#include "advisor/lacking.hpp"

namespace rankscope::advisor {
namespace {

std::map<std::pair<Dimension, std::string>, CheckInfo>& registry() {
  static std::map<std::pair<Dimension, std::string>, CheckInfo> checks;
  return checks;
}

bool belongsTo(Dimension dimension, Scope scope) {
  if (scope == Scope::All || dimension == Dimension::Overall) return true;
  if (scope == Scope::Computation) return dimension == Dimension::Computation;
  return dimension == Dimension::Schedule || dimension == Dimension::Dataloader;
}

void addStep(std::vector<StepId>& steps, StepId step) {
  const auto place = std::ranges::lower_bound(steps, step);
  if (step != kNoStep && (place == steps.end() || *place != step)) steps.insert(place, step);
}

}  // namespace

void Tally::add(StepId step, Ns duration) {
  ++count;
  time += duration;
  if (steps.empty() || steps.back() != step) addStep(steps, step);
}

Tally& Tally::operator+=(const Tally& more) {
  count += more.count;
  time += more.time;
  for (const StepId step : more.steps) addStep(steps, step);
  return *this;
}

Inapplicable::Inapplicable(Part lacking, const RankView& rank)
    : Error(whyLacking(lacking, rank.profile())) {}

void registerCheck(CheckInfo info) {
  auto key = std::pair(info.dimension, info.name);
  registry().emplace(std::move(key), std::move(info));
}

std::vector<const CheckInfo*> checksOf(Scope scope) {
  std::vector<const CheckInfo*> checks;
  for (const auto& [key, info] : registry()) {
    if (belongsTo(info.dimension, scope)) checks.push_back(&info);
  }
  return checks;
}

}  // namespace rankscope::advisor
