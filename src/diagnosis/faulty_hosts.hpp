// The hosts that the diagnosis blames in any capture, as a list for `sbatch --exclude`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

inline constexpr const char* kFaultyHosts = "faulty_hosts";

/// As `hostname -s` gives it. Absent unless `recorded` is a host name or an IPv4 address.
std::optional<std::string> nodeName(std::string_view recorded);

/// Writes faulty_hosts.txt: one line of names separated by commas, or nothing.
class FaultyHosts final : public Analysis {
 public:
  void reduce(Cluster& cluster) override;

  /// Also for a fault that names no host.
  bool foundFault() const { return foundFault_; }
  /// Sorted.
  const std::vector<std::string>& names() const { return names_; }

 private:
  bool foundFault_ = false;
  std::vector<std::string> names_;
};

}  // namespace rankscope::diagnosis
