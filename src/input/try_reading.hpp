// Keeping a bad file from costing more than its own content.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/dump.hpp"
#include "input/limits.hpp"

namespace rankscope::input {

/// Runs `read` if that `file` of `dump` is within its size limit. A failure becomes a
/// `Severity::Unreadable` notice and gives false; only `LimitError` and `ResourceError` pass.
bool tryReading(const std::string& file, const Dump& dump, bool force, std::vector<Notice>& notices,
                const std::function<void()>& read);

/// Does nothing if `notices` has one as severe about that rank and file.
void addOnce(Notice notice, std::vector<Notice>& notices);

/// Does nothing if `notices` has the very same.
void addIfNew(Notice notice, std::vector<Notice>& notices);

}  // namespace rankscope::input
