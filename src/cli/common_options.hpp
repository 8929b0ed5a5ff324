// The options that every command that reads dumps has.
#pragma once

#include "command.hpp"

namespace rankscope::cli {

/// `-d`, `-o`, `--rank_list`, `--step_id`, `--force`, `--agent` and `--timings`, followed by `own`.
std::vector<OptionSpec> withCommonOptions(const std::vector<OptionSpec>& own);

Settings commonSettings(const Invocation& invocation);

}  // namespace rankscope::cli
