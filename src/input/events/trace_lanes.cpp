#include <algorithm>
#include <string_view>

#include "input/events/id_map.hpp"
#include "input/events/recorded.hpp"
#include "input/events/trace_layout.hpp"
#include "input/names.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

/// What lies between `prefix` and `suffix` in the name of `key`; empty if it is named otherwise.
template <typename Key>
std::string_view namedPart(const std::map<Key, std::string>& names, const Key& key,
                           std::string_view prefix, std::string_view suffix = {}) {
  const auto found = names.find(key);
  return found == names.end() ? "" : between(found->second, prefix, suffix).value_or("");
}

/// A device's processes are labelled `NPU 3`. Older ones are labelled `NPU`, and have the device in
/// the last five bits of their id.
DeviceId deviceOf(const TraceLayout& layout, Lane lane, const RankInfo& info) {
  const auto number = parseInteger(namedPart(layout.processLabels, lane.process, "NPU "));
  if (number) return recordedSmallId(number);
  if (info.devices.size() < 2) return soleDevice(info);
  return static_cast<DeviceId>(lane.process & 31);
}

void resolveDevices(const Request& request, const TraceLayout& layout, RankProfile& profile) {
  const auto isOwn = [&](DeviceId& device, Lane lane) {
    if (device == kNoDevice) device = deviceOf(layout, lane, profile.info);
    return request.wantsDevice(device);
  };
  const auto resolve = [&](auto& events, const std::vector<Lane>& lanes) {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (!isOwn(events[i].device, lanes[i])) events[i].span = kLeftOut;
    }
  };
  resolve(profile.kernels, layout.kernels);
  resolve(profile.commOps, layout.commOps);
  resolve(profile.tasks, layout.tasks);
  for (std::size_t i = 0; i < profile.commTasks.size(); ++i) {
    DeviceId device = kNoDevice;
    if (!isOwn(device, layout.commTasks[i])) profile.commTasks[i].span = kLeftOut;
  }
  for (std::size_t i = 0; i < profile.frequencies.size(); ++i) {
    isOwn(profile.frequencies[i].device, layout.frequencies[i]);
  }
  std::erase_if(profile.frequencies,
                [&](const FrequencySample& sample) { return !request.wantsDevice(sample.device); });
}

/// The lane of a group is named `Group <id> Communication`, but in older traces by a mere count.
void resolveGroupLanes(const TraceLayout& layout, RankProfile& profile) {
  for (std::size_t i = 0; i < profile.commOps.size(); ++i) {
    CommOp& op = profile.commOps[i];
    const std::string_view id =
        namedPart(layout.laneNames, layout.commOps[i], "Group ", " Communication");
    const std::string hash = groupHash(id);
    const auto fields = parseOpName(op.name.view());
    if (id.empty() || !fields || !hash.ends_with(fields->groupDigits)) continue;
    op.groupId = profile.strings.intern(id);
    op.group = profile.strings.intern(hash);
  }
}

/// The op that runs when `task` starts, else one that starts before it ends, else the last before.
Row opOfTask(const std::vector<Row>& byStart, const std::vector<CommOp>& ops, Interval task) {
  const auto later =
      std::ranges::upper_bound(byStart, task.start, {}, [&](Row op) { return ops[op].span.start; });
  const Row earlier = later == byStart.begin() ? kNoRow : later[-1];
  if (earlier != kNoRow && task.start < ops[earlier].span.end) return earlier;
  return later != byStart.end() && ops[*later].span.start < task.end ? *later : earlier;
}

/// The planes of a group follow the lane of its ops.
void resolveCommTasks(const TraceLayout& layout, RankProfile& profile) {
  const std::vector<CommOp>& ops = profile.commOps;
  std::map<Lane, std::vector<Row>> groups;
  for (Row op = 0; op < nextRow(ops); ++op) {
    if (isSound(ops[op].span)) groups[layout.commOps[op]].push_back(op);
  }
  for (auto& [lane, rows] : groups) {
    std::ranges::stable_sort(rows, {}, [&](Row op) { return ops[op].span.start; });
  }
  for (std::size_t i = 0; i < profile.commTasks.size(); ++i) {
    CommTask& task = profile.commTasks[i];
    const Lane lane = layout.commTasks[i];
    task.plane = recordedSmallId(parseInteger(namedPart(layout.laneNames, lane, "Plane ")));
    auto group = groups.upper_bound(lane);
    if (group == groups.begin() || (--group)->first.process != lane.process) continue;
    task.op = opOfTask(group->second, ops, task.span);
  }
}

}  // namespace

std::optional<bool> TraceLayout::holdsOps(Lane lane) const {
  const auto process = processNames.find(lane.process);
  if (process == processNames.end()) return std::nullopt;
  return (process->second == "Communication" || process->second == "HCCL") &&
         namedPart(laneNames, lane, "Plane ").empty();
}

void resolveLanes(const Request& request, const TraceLayout& layout, RankProfile& profile) {
  for (const Row op : layout.presumedOps) {
    if (layout.holdsOps(layout.commOps[op]) != true) profile.commOps[op].span = kLeftOut;
  }
  resolveDevices(request, layout, profile);
  resolveGroupLanes(layout, profile);
  resolveCommTasks(layout, profile);
}

}  // namespace rankscope::input::events
