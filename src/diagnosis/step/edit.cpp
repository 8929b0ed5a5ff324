#include "diagnosis/step/edit.hpp"

namespace rankscope::diagnosis {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

Scales& Scales::operator*=(const Scales& more) {
  work *= more.work;
  delay *= more.delay;
  stalls *= more.stalls;
  idlePerWork += more.idlePerWork;
  dispatch *= more.dispatch;
  perLaunch = std::max(perLaunch, more.perLaunch);
  for (std::size_t cause = 0; cause < pauses.size(); ++cause) pauses[cause] *= more.pauses[cause];
  syncs = syncs && more.syncs;
  return *this;
}

Edit& Edit::operator+=(const Edit& more) {
  for (const auto& [step, edit] : more.steps) {
    append(steps[step].ranks, edit.ranks);
    append(steps[step].repairs, edit.repairs);
  }
  append(inEveryStep, more.inEveryStep);
  transferScales.insert(more.transferScales.begin(), more.transferScales.end());
  flowScales.insert(more.flowScales.begin(), more.flowScales.end());
  return *this;
}

std::size_t WhatIf::add(Edit edit) {
  edits.push_back(std::move(edit));
  return edits.size() - 1;
}

std::size_t WhatIf::addScenario(std::vector<std::size_t> scenario) {
  scenarios.push_back(std::move(scenario));
  return scenarios.size() - 1;
}

}  // namespace rankscope::diagnosis
