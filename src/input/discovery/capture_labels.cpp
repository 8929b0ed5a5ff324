#include "input/discovery/capture_labels.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace rankscope::input {
namespace {

/// That of the lowest rank that has one; 0 if none has.
Ns timeOf(const Members& capture, Ns Capture::*clock) {
  for (const Candidate* each : capture) {
    if (each->dump.capture.*clock != 0) return each->dump.capture.*clock;
  }
  return 0;
}

Ns shownTimeOf(const Members& capture) {
  const Ns named = timeOf(capture, &Capture::namedAt);
  return named != 0 ? named : timeOf(capture, &Capture::endedAt);
}

/// How far the names of each host's folders are ahead of one common clock. Hosts that took part in
/// one capture show that.
std::map<std::string, Ns> zonesOfHosts(const std::vector<Members>& captures) {
  std::vector<const Members*> fullestFirst;
  fullestFirst.reserve(captures.size());
  for (const Members& capture : captures) fullestFirst.push_back(&capture);
  std::ranges::stable_sort(fullestFirst, std::greater(), &Members::size);
  std::map<std::string, Ns> zones;
  for (const Members* capture : fullestFirst) {
    const auto known = std::ranges::find_if(
        *capture, [&](const Candidate* each) { return zones.contains(each->worker); });
    const Candidate& anchor = known == capture->end() ? *capture->front() : **known;
    const Ns own = zones[anchor.worker];
    for (const Candidate* each : *capture) {
      zones.emplace(each->worker,
                    own + timeBetween(*each, anchor).value_or(TimeGap{}).zone * kZoneStep);
    }
  }
  return zones;
}

void sortOldestFirst(std::vector<Members>& captures) {
  // The two times may be in different zones, so one serves for all.
  const bool allEnded = std::ranges::all_of(
      captures, [](const Members& capture) { return timeOf(capture, &Capture::endedAt) != 0; });
  const std::map<std::string, Ns> zones = zonesOfHosts(captures);
  std::ranges::sort(captures, {}, [&](const Members& capture) {
    const Ns ended = allEnded ? timeOf(capture, &Capture::endedAt) : 0;
    const Ns named = shownTimeOf(capture) - zones.at(capture[0]->worker);
    return std::tuple(ended / kSecond, named / kSecond, capture[0]->traits.steps, ended,
                      std::string_view(capture[0]->dump.path));
  });
}

using Folders = std::vector<std::string>;

/// By depth, the folders that all its dumps lie in. Where they part, as by host, the name is empty.
Folders sharedFolders(const Members& capture) {
  Folders shared = capture[0]->folders;
  for (const Candidate* each : capture) {
    shared.resize(std::min(shared.size(), each->folders.size()));
    for (std::size_t depth = 0; depth < shared.size(); ++depth) {
      if (shared[depth] != each->folders[depth]) shared[depth].clear();
    }
  }
  return shared;
}

/// The folders that are a capture's own, as `day1/actor`. An only capture takes its last folder.
std::vector<std::string> folderNames(const std::vector<Members>& captures) {
  std::vector<Folders> all(captures.size());
  std::ranges::transform(captures, all.begin(), sharedFolders);
  std::vector<bool> isCommon(all[0].size(), true);
  for (std::size_t depth = 0; depth < isCommon.size(); ++depth) {
    isCommon[depth] = std::ranges::all_of(all, [&](const Folders& other) {
      return depth < other.size() && other[depth] == all[0][depth];
    });
  }
  if (all.size() == 1 && !isCommon.empty()) isCommon.back() = false;
  std::vector<std::string> names;
  for (const Folders& folders : all) {
    Folders own;
    for (std::size_t depth = 0; depth < folders.size(); ++depth) {
      if (!folders[depth].empty() && (depth >= isCommon.size() || !isCommon[depth]))
        own.push_back(folders[depth]);
    }
    names.push_back(fmt::to_string(fmt::join(own, "/")));
  }
  return names;
}

CaptureLabel labelOf(const Members& capture, std::string name) {
  CaptureLabel label{.name = std::move(name), .ranks = capture.size()};
  if (const Ns time = shownTimeOf(capture); time != 0) {
    label.time =
        fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(static_cast<std::time_t>(time / kSecond)));
  }
  std::set<StepId> steps;
  for (const Candidate* each : capture)
    steps.insert(each->traits.steps.begin(), each->traits.steps.end());
  label.steps.assign(steps.begin(), steps.end());
  return label;
}

/// A name that is empty or shared gains the time and, if that is not enough, a count.
void makeNamesUnique(std::vector<CaptureLabel>& labels) {
  std::map<std::string, int> users;
  for (const CaptureLabel& label : labels) ++users[label.name];
  std::set<std::string> taken;
  for (CaptureLabel& label : labels) {
    std::string stem = label.name;
    if (stem.empty() || users[stem] > 1)
      stem += (stem.empty() || label.time.empty() ? "" : "@") + label.time;
    if (stem.empty()) stem = "capture";
    label.name = stem;
    for (int count = 2; !taken.insert(label.name).second; ++count)
      label.name = fmt::format("{}+{}", stem, count);
  }
}

}  // namespace

std::vector<CaptureLabel> labelCaptures(std::vector<Members>& captures) {
  if (captures.size() > 1) sortOldestFirst(captures);
  std::vector<std::string> names = folderNames(captures);
  std::vector<CaptureLabel> labels;
  labels.reserve(captures.size());
  for (std::size_t i = 0; i < captures.size(); ++i)
    labels.push_back(labelOf(captures[i], std::move(names[i])));
  makeNamesUnique(labels);
  return labels;
}

}  // namespace rankscope::input
