// How the summaries spell their fields, in either format.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "rankscope/summaries.hpp"
#include "rankscope/text.hpp"

namespace rankscope::input {

struct StepTimeField {
  std::string_view csvName;
  std::string_view dbName;
  std::optional<double> StepTime::*member;
};

inline constexpr std::array<StepTimeField, 9> kStepTimeFields{{
    {"Computing", "computing", &StepTime::computing},
    {"Communication(Not Overlapped)", "communication_not_overlapped", &StepTime::notOverlapped},
    {"Overlapped", "overlapped", &StepTime::overlapped},
    {"Communication", "communication", &StepTime::communication},
    {"Free", "free", &StepTime::free},
    {"Stage", "stage", &StepTime::stage},
    {"Bubble", "bubble", &StepTime::bubble},
    {"Communication(Not Overlapped and Exclude Receive)",
     "communication_not_overlapped_and_exclude_receive", &StepTime::notOverlappedExcludingReceive},
    {"Preparing", "preparing", &StepTime::preparing},
}};

/// `13` or `step13`; `step`, `N/A` and nothing at all are `kNoStep`. Absent for any other text.
std::optional<StepId> parseStep(std::string_view text);

/// A sum that the profiler appends to its ops.
inline bool isTotal(std::string_view opName) {
  return opName.starts_with("Total");
}

/// Whether a matrix entry of that name is a total or a single op, rather than one op picked out.
bool isAdditive(std::string_view linkName);

/// What a reader puts for a figure of an op or link that is absent or `N/A`, until `settleBlanks`.
inline constexpr double kBlank = std::numeric_limits<double>::quiet_NaN();

inline bool isBlank(double figure) {
  return std::isnan(figure);
}

inline bool movedNothing(const OpTransfer& transfer) {
  const auto isNothing = [](double figure) { return figure == 0 || isBlank(figure); };
  return isNothing(transfer.sizeMb) && isNothing(transfer.timeMs) && transfer.packetCount == 0;
}

/// 0 where the cell is absent or no time.
Ns startFrom(std::optional<double> microseconds);

Text repeatedRows(std::size_t rows, Part part);

}  // namespace rankscope::input
