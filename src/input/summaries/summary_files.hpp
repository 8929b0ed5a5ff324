// The profiler's own summaries, from its analysis database or from its text files. The readers
// throw `Error`, and intern names in `strings`. A figure of an op or link may be `kBlank`.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/summaries.hpp"
#include "support/sqlite.hpp"

namespace rankscope::input {

struct OpTable {
  std::vector<OpSummary> ops{};
  std::vector<OpTransfer> transfers{};
  bool raw = false;  ///< as msprof writes it: without steps
  Text leftOut{};    ///< what the file holds that fits nowhere; usually empty
  std::string file{};
  /// By op and name, the traffic over transports that have no rows of their own.
  std::map<std::pair<std::size_t, std::string>, OpTransfer> foreign{};
};

struct LinkTable {
  std::vector<Link> links{};
  bool raw = false;  ///< as msprof writes it: without steps, and op by op
  std::string file{};
};

/// At jit_level O2, MindSpore files all rows under step 0, whatever steps it has timed.
bool isFiledUnderOneStep(const auto& rows, const RankInfo& rank) {
  return rank.producer == Producer::MindSpore && !rows.empty() && !rank.steps.empty() &&
         rank.steps.back() != 0 &&
         std::ranges::all_of(rows, [](const auto& row) { return row.step == 0; });
}

std::vector<StepTime> readStepTimes(const sqlite::Database& analysisDb);
OpTable readOps(const sqlite::Database& analysisDb, StringPool& strings);
LinkTable readLinks(const sqlite::Database& analysisDb, StringPool& strings);

std::vector<StepTime> readStepTraceCsv(const std::string& path);
OpTable readCommunicationJson(const std::string& path, StringPool& strings);
LinkTable readMatrixJson(const std::string& path, StringPool& strings);

}  // namespace rankscope::input
