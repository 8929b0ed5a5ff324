#include "diagnosis/captures/repeat_offenders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include "diagnosis/faulty_hosts.hpp"

namespace rankscope::diagnosis {
namespace {

void addOnce(Cause cause, std::vector<Cause>& causes) {
  if (std::ranges::count(causes, cause) == 0) causes.push_back(cause);
}

struct Record {
  std::vector<Offence> offences;
  bool wasAlone = false;  ///< at fault without its whole host, at least once

  void add(const CaptureLabel& capture, Cause cause, bool isAlone) {
    if (offences.empty() || offences.back().capture != &capture) offences.push_back({&capture});
    addOnce(cause, offences.back().causes);
    wasAlone = wasAlone || isAlone;
  }
};

using Records = std::map<std::pair<std::string, DeviceId>, Record>;

void addFault(const CaptureVerdict& capture, const Verdict& verdict, Records& records) {
  // A slow group or network does not tell which of its members is at fault.
  if (verdict.kind != Kind::Rank && verdict.kind != Kind::Host && verdict.kind != Kind::Link)
    return;
  const bool isOfHost = verdict.kind == Kind::Host;
  for (const Device& device : verdict.devices) {
    const std::optional<std::string> host = nodeName(device.host);
    if (!host) continue;
    records[{*host, device.device}].add(capture.label, verdict.cause, !isOfHost);
    if (isOfHost) records[{*host, kNoDevice}].add(capture.label, verdict.cause, true);
  }
}

bool tookPart(const RepeatOffender& offender, const CaptureVerdict& capture) {
  return std::ranges::any_of(capture.devices, [&](const Device& each) {
    return each.host == offender.host &&
           (offender.device == kNoDevice || each.device == offender.device);
  });
}

}  // namespace

std::vector<Cause> RepeatOffender::causes() const {
  std::vector<Cause> all;
  for (const Offence& offence : offences) {
    for (const Cause cause : offence.causes) addOnce(cause, all);
  }
  return all;
}

std::vector<RepeatOffender> repeatOffendersOf(std::span<const CaptureVerdict> captures) {
  Records records;
  for (const CaptureVerdict& capture : captures) {
    for (const Verdict& verdict : capture.verdicts) addFault(capture, verdict, records);
  }
  std::vector<RepeatOffender> offenders;
  for (auto& [place, record] : records) {
    if (record.offences.size() < 2 || !record.wasAlone) continue;
    RepeatOffender offender{place.first, place.second, std::move(record.offences)};
    offender.tookPartIn = std::ranges::count_if(
        captures, [&](const CaptureVerdict& capture) { return tookPart(offender, capture); });
    offenders.push_back(std::move(offender));
  }
  std::ranges::stable_sort(offenders, std::greater(),
                           [](const RepeatOffender& each) { return each.offences.size(); });
  return offenders;
}

Text sentenceOf(const RepeatOffender& offender) {
  constexpr std::size_t kMostListed = 5;
  constexpr std::size_t kToTheMinute = 16;
  const std::span<const Offence> latest =
      std::span(offender.offences).last(std::min(offender.offences.size(), kMostListed));
  std::vector<std::string> listed;
  if (latest.size() < offender.offences.size()) listed.emplace_back("...");
  for (const Offence& offence : latest) {
    std::string time = offence.capture->time.substr(0, kToTheMinute);
    std::ranges::replace(time, 'T', ' ');
    std::vector<std::string_view> causes;
    causes.reserve(offence.causes.size());
    for (const Cause cause : offence.causes) causes.push_back(nameOf(cause));
    listed.push_back(fmt::format("{} ({})", time.empty() ? offence.capture->name : time,
                                 fmt::join(causes, ", ")));
  }
  const Text who = offender.device == kNoDevice
                       ? tr("host {}", "主机 {}", offender.host)
                       : tr("device {0} of {1}", "{1} 的设备 {0}", offender.device, offender.host);
  return tr("{0} was slow in {1} of {2} captures: {3}.", "{0} 在 {2} 次采集中有 {1} 次变慢：{3}。",
            who, offender.offences.size(), offender.tookPartIn,
            fmt::to_string(fmt::join(listed, ", ")));
}

}  // namespace rankscope::diagnosis
