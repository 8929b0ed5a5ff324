// Parsing the command line. This is the only file that includes CLI11.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command.hpp"

namespace rankscope::cli {

struct CommandLine {
  const Command* command;
  Options options;
};

std::string_view version();

/// For help, and for errors in the command line itself.
Language languageNamedIn(const std::vector<std::string>& words);

/// All that `command` takes after `words`, but for its argument and `--help`.
std::vector<OptionSpec> optionsOf(const Command& command,
                                  const std::vector<std::string>& words = {});

/// `-d`, `--profiling_path`.
std::vector<std::string> spellingsOf(const OptionSpec& option);

/// `words` are without the program's name. Absent if they asked for help or the version, which is
/// then printed. Throws `UsageError`.
std::optional<CommandLine> parseCommandLine(std::vector<std::string> words);

}  // namespace rankscope::cli
