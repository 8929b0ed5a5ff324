#include "diagnosis/faulty_hosts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "diagnosis/captures/captures.hpp"
#include "rankscope/registry.hpp"
#include "support/output_file.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr const char* kFile = "faulty_hosts.txt";

const Registration<FaultyHosts> registration({.name = kFaultyHosts,
                                              .files = {kFile},
                                              .after = {kDiagnosis}});

Notice lacksHostName(int rank) {
  return {.severity = Severity::Note,
          .rank = rank,
          .cause = tr("its dump holds no valid host name, so {} leaves it out",
                      "其数据中没有有效的主机名，{} 未列出该主机", kFile)};
}

}  // namespace

std::optional<std::string> nodeName(std::string_view recorded) {
  constexpr std::size_t kLongest = 253;
  const auto isAllowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  if (recorded.empty() || recorded.size() > kLongest || recorded[0] == '-' || recorded[0] == '.' ||
      !std::ranges::all_of(recorded, isAllowed)) {
    return std::nullopt;
  }
  const bool isAddress = recorded.find_first_not_of("0123456789.") == std::string_view::npos;
  return std::string(isAddress ? recorded : recorded.substr(0, recorded.find('.')));
}

void FaultyHosts::reduce(Cluster& cluster) {
  const Diagnosis& diagnosis = diagnosisOf(cluster);
  foundFault_ = diagnosis.outcome() == Outcome::Fault;
  std::set<std::string> names;
  for (const Verdict& verdict : diagnosis.verdicts) {
    if (verdict.action() != Action::ExcludeHost) continue;
    for (const Device& device : verdict.devices) {
      if (auto name = nodeName(device.host)) {
        names.insert(std::move(*name));
      } else {
        cluster.notify(lacksHostName(device.rank));
      }
    }
  }
  for (const CaptureVerdict& other : cluster.finding(kOtherCaptures).result<OtherCaptures>().all) {
    foundFault_ = foundFault_ || other.outcome == Outcome::Fault;
    names.insert(other.faultyHosts.begin(), other.faultyHosts.end());
  }
  names_.assign(names.begin(), names.end());
  writeFile(cluster.stageFile(kFile),
            names_.empty() ? "" : fmt::format("{}\n", fmt::join(names_, ",")));
}

}  // namespace rankscope::diagnosis
