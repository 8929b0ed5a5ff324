#include "input/discovery/traits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "input/identity.hpp"
#include "input/limits.hpp"
#include "input/summaries/step_times.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Groups of one of these roles divide the job. Those of a pipeline may overlap.
constexpr std::array<std::string_view, 5> kDividingRoles{"tp", "dp", "cp", "ep", "exp"};

std::uint64_t hashOf(const std::string& text) {
  return std::hash<std::string>{}(text);
}

/// A rank knows only its own groups. So it testifies for the two ends of each: "the group of this
/// name, or role, that has rank r has these members".
void addGroups(const std::vector<GroupInfo>& groups, Traits& traits) {
  for (const GroupInfo& group : groups) {
    if (group.ranks.empty()) continue;
    if (group.role == "default_group") traits.worldSize = static_cast<int>(group.ranks.size());
    std::vector<int> members = group.ranks;
    std::ranges::sort(members);
    const std::uint64_t answer = hashOf(joinRanks(members, ","));
    const bool divides = std::ranges::count(kDividingRoles, group.role) > 0 &&
                         std::ranges::count(groups, group.role, &GroupInfo::role) == 1;
    for (const int end : {members.front(), members.back()}) {
      traits.facts.emplace_back(hashOf(fmt::format("group {} {}", group.id, end)), answer);
      if (divides)
        traits.facts.emplace_back(hashOf(fmt::format("role {} {}", group.role, end)), answer);
    }
  }
}

void addSizes(const ParallelSizes& sizes, Traits& traits) {
  traits.worldSize = sizes.world;
  for (const auto& [name, size] : {std::pair("tp", sizes.tensor),
                                   {"pp", sizes.pipeline},
                                   {"dp", sizes.data},
                                   {"cp", sizes.context},
                                   {"ep", sizes.expert}}) {
    if (size > 0) traits.facts.emplace_back(hashOf(name), size);
  }
}

/// To the microsecond, in which a database and a text export of one capture agree.
std::uint64_t contentOf(const std::vector<StepTime>& times) {
  std::string text;
  for (const StepTime& time : times) {
    text += fmt::format("{} {:.0f} {:.0f} {:.0f};", time.step, time.computing.value_or(0),
                        time.notOverlapped.value_or(0), time.free.value_or(0));
  }
  return text.empty() ? 0 : hashOf(text);
}

}  // namespace

Traits readTraits(const Dump& dump) {
  std::vector<Notice> unreported;
  OpenDump source(dump, /*force=*/false, unreported);
  RankProfile profile;
  Traits traits;
  try {
    readIdentity(source, profile);
    profile.stepTimes = readRecordedStepTimes(source);
    traits.isReadable = !profile.stepTimes.empty() || !source.hasUnreadableFile();
  } catch (const LimitError&) {
    traits.isReadable = true;  // With --force.
  }
  completeIdentity(profile);

  const RankInfo& info = profile.info;
  if (profile.metadata.parallel) addSizes(*profile.metadata.parallel, traits);
  addGroups(profile.metadata.groups, traits);
  if (dump.rank >= traits.worldSize) traits.worldSize = 0;  // numbered within a larger job
  if (!dump.loose && (dump.producer == Producer::PyTorch || dump.producer == Producer::MindSpore)) {
    traits.facts.emplace_back(hashOf("framework"), static_cast<std::uint64_t>(dump.producer));
  }
  traits.steps = info.steps;
  traits.level = info.level;
  traits.host = info.hostUid.empty() ? info.hostName : info.hostUid;
  if (traits.host.empty()) traits.host = info.worker;
  if (!info.devices.empty()) traits.device = info.devices.front();
  traits.content = contentOf(profile.stepTimes);
  return traits;
}

}  // namespace rankscope::input
