// Where a rank's device time goes, in msprof-analyze's classes.
#pragma once

#include <string>
#include <vector>

#include "advisor/compare/detail/call_tree.hpp"
#include "model/kernel_totals.hpp"

namespace rankscope::advisor {

/// The first five have a cube part and a vector part. For `Vector` those are the conversions and
/// the rest.
enum class ComputeClass : std::uint8_t {
  AttentionForward,
  AttentionBackward,
  ConvolutionForward,
  ConvolutionBackward,
  Matmul,
  PagedAttention,
  Vector,
  Cube,
  TensorMove,
};
inline constexpr std::size_t kComputeClassCount =
    static_cast<std::size_t>(ComputeClass::TensorMove) + 1;

struct Overall {
  /// A matmul and a collective in one kernel.
  struct Fused {
    std::string name{};
    Timing timing{};
    Ns computing = 0;
    Ns communication = 0;

    void serialize(auto& archive) { archive(name, timing, computing, communication); }
  };

  /// A group's communication outside computation.
  struct Group {
    std::string name{};
    std::string role{};
    Ns time = 0;
    Ns wait = 0;  ///< the part in which some task waits for another rank and none moves data

    void serialize(auto& archive) { archive(name, role, time, wait); }
  };

  Ns whole = 0;  ///< from the first device work to the last
  Ns computing = 0;
  Ns communication = 0;  ///< outside computation
  Ns copies = 0;         ///< on the computing streams, outside both
  std::vector<std::pair<Timing, Timing>> classes{kComputeClassCount};  ///< the two parts of each
  std::vector<Fused> fused{};
  std::vector<Group> groups{};
  std::vector<std::pair<std::string, Ns>> overlaps{};  ///< what two of the groups share: `tp & dp`

  void serialize(auto& archive) {
    archive(whole, computing, communication, copies, classes, fused, groups, overlaps);
  }
};

Overall overallOf(const RankProfile& rank, std::optional<StepId> step, Convention convention);

}  // namespace rankscope::advisor
