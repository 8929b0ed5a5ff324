// Messages about an input name `-d`, `--rank_list` and `--step_id`. A baseline has other options.
#pragma once

#include <functional>

#include "rankscope/error.hpp"
#include "rankscope/settings.hpp"

namespace rankscope::engine {

void renameOptions(Notice& notice, const OptionNames& names);

/// Runs `work`, and renames the options in an `Error` that it throws.
void renamingOptions(const OptionNames& names, const std::function<void()>& work);

}  // namespace rankscope::engine
