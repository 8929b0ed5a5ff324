// Traffic over links that are newer than the summaries' own names for them.
#pragma once

#include <optional>
#include <string_view>

#include "input/summaries/summary_files.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// Absent unless an op's traffic has rows of its own under that name.
std::optional<Transport> summaryTransport(std::string_view name);

/// Sees that each op's `Sdma` row, the sum of its copies, includes its `OpTable::foreign` traffic.
void countForeignAsSdma(OpTable& table);

/// msprof leaves the transport of a link empty if it is not one of the five that it knows.
bool hasUnnamedTransports(const LinkTable& table);
/// Takes those from the tasks of `events`. A link that has none there is `SDMA`, as all such are.
void nameTransports(LinkTable& table, const RankProfile& events, StringPool& strings);

}  // namespace rankscope::input
