#include "diagnosis/verdict.hpp"

#include <array>

namespace rankscope::diagnosis {

std::string_view nameOf(Kind kind) {
  constexpr std::array kNames{"rank",  "host",  "link",     "network",
                              "group", "stage", "workload", "expert"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view nameOf(Cause cause) {
  constexpr std::array kNames{"compute",   "memory",     "frequency",      "dispatch",
                              "gc",        "dataloader", "allocator",      "compile",
                              "host_call", "bandwidth",  "retransmission", "unknown"};
  return kNames.at(static_cast<std::size_t>(cause));
}

std::string_view nameOf(Confidence confidence) {
  constexpr std::array kNames{"low", "medium", "high"};
  return kNames.at(static_cast<std::size_t>(confidence));
}

std::string_view nameOf(Action action) {
  constexpr std::array kNames{"exclude_host", "check_network", "fix_software", "investigate"};
  return kNames.at(static_cast<std::size_t>(action));
}

std::string_view nameOf(Outcome outcome) {
  constexpr std::array kNames{"no_fault", "inconclusive", "fault"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

std::string_view nameOf(Subject subject) {
  constexpr std::array kNames{"compute", "host", "links"};
  return kNames.at(static_cast<std::size_t>(subject));
}

Text labelOf(Action action) {
  static const std::array kLabels{
      tr("Exclude the host", "剔除该主机"), tr("Check the network", "检查网络"),
      tr("Fix the software", "修改软件"), tr("Investigate", "进一步排查")};
  return kLabels.at(static_cast<std::size_t>(action));
}

Action Verdict::action() const {
  if (confidence == Confidence::Low || cause == Cause::Unknown) return Action::Investigate;
  if (kind == Kind::Network || kind == Kind::Group) return Action::CheckNetwork;
  switch (cause) {
    case Cause::Compute:
    case Cause::Memory:
    case Cause::Frequency:
    case Cause::Bandwidth:
    case Cause::Retransmission:
      return Action::ExcludeHost;
    case Cause::Dispatch:
      return kind == Kind::Host ? Action::ExcludeHost : Action::FixSoftware;
    default:
      return Action::FixSoftware;
  }
}

Outcome Diagnosis::outcome() const {
  if (!verdicts.empty()) return Outcome::Fault;
  return coverage.judgedRanks > 0 && coverage.judgedRanks == coverage.jobRanks
             ? Outcome::NoFault
             : Outcome::Inconclusive;
}

}  // namespace rankscope::diagnosis
