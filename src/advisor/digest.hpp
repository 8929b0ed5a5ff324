// What a worker tells the root about a rank: no evidence, so that its size does not follow the
// number of events. The root fetches the whole `Hit` only of the ranks that it shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/message.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::advisor {

struct CheckDigest {
  std::optional<Notice> obstacle{};
  bool fired = false;
  std::string kind{};
  double stakeNs = 0;
  std::vector<StepId> steps{};
  std::vector<std::string> signOf{};
  Bytes summary{};

  void serialize(auto& archive) { archive(obstacle, fired, kind, stakeNs, steps, signOf, summary); }
};

struct RankDigest {
  double stepNs = 0;
  std::vector<CheckDigest> checks{};  ///< parallel to the checklist

  void serialize(auto& archive) { archive(stepNs, checks); }
};

}  // namespace rankscope::advisor
