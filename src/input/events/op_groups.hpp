// What the communication summary and the metadata add to the ops of a text dump.
#pragma once

#include <vector>

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// The ops of the dump's communication summary; none if it has none that can be read.
std::vector<CommOp> readSummarizedOps(const Request& request, RankProfile& profile);

/// Fills `group` and `groupId` of the ops in `profile` that lack them. Their names hold only three
/// digits of the hash; the rest comes from the same op in `summarized`, else from the one group in
/// the metadata that has those digits.
void resolveGroups(const std::vector<CommOp>& summarized, RankProfile& profile);

}  // namespace rankscope::input::events
