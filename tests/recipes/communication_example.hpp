// Hand-made ranks and dumps for the recipes on communication.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rankscope/profile.hpp"
#include "testing/analysis.hpp"
#include "testing/command.hpp"
#include "testing/files.hpp"

namespace rankscope::testing::communication {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

inline constexpr Ns kUs = 1000;
inline constexpr Ns kMs = 1000 * kUs;

struct Op {
  std::string name;
  Ns start = 0;
  Ns duration = 0;
  std::string group = "1001";  ///< its id, and its hash if it is all digits
  StepId step = kNoStep;
  std::int64_t count = 100;
  std::string dataType = "FP32";
  /// The local ranks that its notifications name, own first.
  std::vector<std::pair<int, int>> notifies{};
};

/// `hcom_allReduce__001_<index>_1`.
std::string allReduce(int index);

/// `ops` must be in the order of their starts.
RankProfile rankWith(int rank, const std::vector<Op>& ops);
/// A rank for each list.
std::vector<RankProfile> ranksWith(const std::vector<std::vector<Op>>& ops);
/// The ops of a rank for each duration, which end the first allReduce together at 1 s.
std::vector<std::vector<Op>> oneCollective(const std::vector<Ns>& durations);

/// A PyTorch dump in `folder` whose database has empty string, task and MSTX tables and then what
/// `sql` does. Returns the database's path relative to `folder`.
std::string writeDump(const std::string& folder, int rank, const std::string& sql);

/// `rankscope cluster` from `input` into `output`.
Finished runRecipes(const std::string& recipes, const std::string& input, const std::string& output,
                    const Arguments& more = {});
/// Below the results folder in `output`.
std::string resultPath(const std::string& output, const std::string& relative = "");

}  // namespace rankscope::testing::communication
