// The options that every command that reads dumps has.
#pragma once

#include <array>
#include <string_view>

#include "command.hpp"

namespace rankscope::cli {

/// The values of `--export_type`, in the order of `Export`.
inline constexpr std::array<std::string_view, 5> kExportNames{"db", "text", "notebook", "hdf5",
                                                              "xlsx"};

/// `-d`, `-o`, `--rank_list`, `--step_id`, `--force`, `--agent` and `--timings`, followed by `own`.
std::vector<OptionSpec> withCommonOptions(const std::vector<OptionSpec>& own);

/// With the values given for `ofAnalyses`, which are passed on.
Settings commonSettings(const Invocation& invocation,
                        const std::vector<OptionSpec>& ofAnalyses = {});

/// Only what `-d`, `--capture` and `--force` say.
Settings inputSettings(const Options& options);

}  // namespace rankscope::cli
