// Completion scripts for three shells, written from the commands' declarations.
#include <fmt/format.h>

#include "command_line.hpp"
#include "common_options.hpp"
#include "rankscope/strings.hpp"
#include "run/selection.hpp"

namespace rankscope::cli {
namespace {

using Words = std::vector<std::string>;

/// What may follow the option, separated by spaces. Empty for a path or free text.
std::string valuesOf(const OptionSpec& option) {
  Words values = option.choices;
  if (option.name == "mode") values = modeNames();
  if (option.name == "export_type") values.assign(kExportNames.begin(), kExportNames.end());
  if (option.name == "recipe") {
    for (const AnalysisInfo* info : allRecipes()) values.push_back(info->name);
  }
  return fmt::to_string(fmt::join(values, " "));
}

std::string argumentsOf(const Command& command) {
  return command.argument ? valuesOf(*command.argument) : "";
}

/// Sets `offers` from `command`, `previous` and `current`, in the language that bash and zsh share.
std::string chooseOffers() {
  std::string names;
  std::string values;
  std::string rest;
  for (const Command& command : commands()) {
    names += command.name + ' ';
    std::string flags;
    for (const OptionSpec& option : optionsOf(command)) {
      flags += fmt::format("--{} ", option.name);
      if (option.type == OptionType::Flag) continue;
      Words patterns;
      for (const std::string& flag : spellingsOf(option)) {
        patterns.push_back(command.name + ':' + flag);
      }
      values += fmt::format("    {}) offers='{}' ;;\n", fmt::join(patterns, "|"), valuesOf(option));
    }
    rest += fmt::format("    {0}:*:-*) offers='{1}--help' ;;\n    {0}:*) offers='{2}' ;;\n",
                        command.name, flags, argumentsOf(command));
  }
  return fmt::format(R"(  case $command in -*) command={} ;; esac
  case $command:$previous in
{}    *) case $command:$position:$current in
    *:1:[!-]*|*:1:) offers='{}' ;;
{}    esac ;;
  esac
)",
                     commands().front().name, values, trimmed(names), rest);
}

std::string bashScript() {
  return fmt::format(R"sh(_rankscope() {{
  local command=${{COMP_WORDS[1]}} position=$COMP_CWORD current=$2 previous=$3 offers=
{}  local listed=${{current%"${{current##*,}}"}}
  mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$offers" -- "${{current##*,}}")
}}
complete -o default -F _rankscope rankscope
)sh",
                     chooseOffers());
}

/// Works both as a file on `fpath` and through `eval`.
std::string zshScript() {
  return fmt::format(R"sh(#compdef rankscope
_rankscope() {{
  local command=$words[2] position=$((CURRENT - 1)) offers=
  local current=$words[CURRENT] previous=$words[CURRENT-1]
{}  if [[ -z $offers ]]; then _files; else compset -P '*,'; compadd -- ${{=offers}}; fi
}}
if [[ $funcstack[1] == _rankscope ]]; then _rankscope "$@"; else compdef _rankscope rankscope; fi
)sh",
                     chooseOffers());
}

/// Its first line, as one word.
std::string fishQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text.substr(0, text.find('\n'))) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

std::string fishOption(const OptionSpec& option) {
  std::string words = "-l " + option.name;
  for (const std::string_view name : split(option.shortNames, ',')) {
    if (!name.empty()) words += fmt::format(" {} {}", name.size() == 1 ? "-s" : "-o", name);
  }
  const std::string values = valuesOf(option);
  if (option.type != OptionType::Flag) words += values.empty() ? " -r" : " -x -a '" + values + "'";
  return words + " -d " + fishQuoted(option.help);
}

std::string fishScript() {
  std::string script = fmt::format(R"(function __rankscope_runs
  set -l words (commandline -opc) (commandline -ct)
  string match -q -- '-*' "$words[2]"; and set words[2] {}
  test "$words[2]" = $argv[1]
end
)",
                                   commands().front().name);
  for (const Command& command : commands()) {
    script += fmt::format(
        "complete -c rankscope -n 'test (count (commandline -opc)) = 1' -f -a {} -d {}\n",
        command.name, fishQuoted(command.summary));
    const std::string start =
        fmt::format("complete -c rankscope -n '__rankscope_runs {}'", command.name);
    script += fmt::format("{} -f -a '{}'\n", start, argumentsOf(command));
    for (const OptionSpec& option : optionsOf(command)) {
      script += fmt::format("{} {}\n", start, fishOption(option));
    }
  }
  return script;
}

int runAutoCompletion(const Invocation& invocation) {
  const std::string shell = lowerCase(invocation.options.text("shell"));
  fmt::print("{}", shell == "bash" ? bashScript() : shell == "zsh" ? zshScript() : fishScript());
  return 0;
}

const CommandRegistration registration({
    .name = "auto-completion",
    .summary = "Print the script that completes commands, options and recipes in a shell",
    .argument = OptionSpec{.name = "shell",
                           .help = "The shell, also as msprof-analyze spells it",
                           .defaultValue = "bash",
                           .choices = {"bash", "zsh", "fish", "Bash", "Zsh", "Fish"}},
    .examples = "Examples:\n"
                "  eval \"$(rankscope auto-completion bash)\"\n"
                "  eval \"$(rankscope auto-completion zsh)\"\n"
                "  rankscope auto-completion fish | source",
    .run = runAutoCompletion,
});

}  // namespace
}  // namespace rankscope::cli
