// A subcommand. Each is one *_command.cpp file that registers itself.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rankscope/options.hpp"
#include "rankscope/run.hpp"

namespace rankscope::cli {

struct Invocation {
  Options options;  ///< given and default values, and the argument under its name
  Language language;
  Session& session;
};

struct Command {
  std::string name;
  std::string summary;  ///< one line
  /// Besides `--language` and `--help`, which every command has.
  std::vector<OptionSpec> options{};
  /// A positional argument, if it takes one.
  std::optional<OptionSpec> argument{};
  /// Options that it learns of only after others were parsed, such as its recipes'. It gets the
  /// words of the command line.
  std::function<std::vector<OptionSpec>(const std::vector<std::string>&)> moreOptions{};
  std::string examples{};
  /// Runs on the root alone and returns the exit status. An `Error` is reported, and gives 1 or 2.
  std::function<int(const Invocation&)> run{};
};

/// In the order that help lists them.
std::vector<Command>& commands();

struct CommandRegistration {
  explicit CommandRegistration(Command command);
};

}  // namespace rankscope::cli
