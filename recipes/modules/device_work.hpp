// What each framework op ran on the device.
#pragma once

#include <span>
#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope::recipes {

struct DeviceWork {
  Symbol name{};
  Ns duration = 0;
  Row kernel = kNoRow;  ///< in `kernels`, if it is one
};

/// Kernels, then communication ops by type, then communication schedule tasks; each kind by start.
class WorkByOp {
 public:
  explicit WorkByOp(const RankProfile& rank);

  /// The rows of `frameworkCalls` that ran anything, ascending.
  std::span<const Row> ops() const { return ops_; }
  std::span<const DeviceWork> of(Row op) const {
    return std::span(work_).subspan(starts_[op], starts_[op + 1] - starts_[op]);
  }

 private:
  std::vector<Row> ops_;
  std::vector<std::uint32_t> starts_;  ///< in `work_`, for every call and one past the last
  std::vector<DeviceWork> work_;
};

}  // namespace rankscope::recipes
