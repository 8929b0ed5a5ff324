#include "command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "chinese_help.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::cli {
namespace {

constexpr const char* kHelpFlags = "-h,-H,--help";
constexpr const char* kDefaultCommand = "cluster";

const OptionSpec kLanguage{
    .name = "language",
    .help = "Language of the messages (default en) and of the advisor's findings (default cn)",
    .shortNames = "l",
    .choices = {"en", "cn"}};

const Command* commandNamed(std::string_view name) {
  for (const Command& command : commands()) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

std::string overview(Language language) {
  std::string text;
  for (const Command& command : commands()) {
    text += fmt::format("  {:<17}{}\n", command.name, helpIn(language, command.summary));
  }
  return tr("rankscope finds the slow rank, host or link in profiler dumps of Ascend NPU "
            "clusters.\n\n"
            "Usage: [mpirun -n N] rankscope [COMMAND] OPTIONS\n\nCommands:\n{}\n"
            "The command is `{}` if none is named. `rankscope COMMAND --help` lists its options;\n"
            "`rankscope --version` prints the version. 中文帮助：`rankscope --help -l cn`\n",
            "rankscope 从昇腾 NPU 集群的性能数据中找出慢的 rank、主机或链路。\n\n"
            "用法：[mpirun -n N] rankscope [命令] 参数\n\n命令：\n{}\n"
            "未指定命令时为 `{}`。`rankscope 命令 --help -l cn` 列出该命令的参数；\n"
            "`rankscope --version` 显示版本。\n",
            text, kDefaultCommand)
      .in(language);
}

std::string spellingOf(std::string_view otherName) {
  return fmt::format("{}{}", otherName.size() <= 2 ? "-" : "--", otherName);
}

/// CLI11 reads `-bp` as `-b -p`, so such names are replaced by their long ones beforehand. They may
/// have one dash or two.
std::string flagsOf(const OptionSpec& spec, std::vector<std::string>& words, std::string& help) {
  std::string flags;
  std::vector<std::string> others;
  for (const std::string_view name : split(spec.shortNames, ',')) {
    if (name.size() == 1) flags += spellingOf(name) + ",";
    if (name.size() <= 1) continue;
    others.push_back(spellingOf(name));
    for (const std::string& flag : {fmt::format("-{}", name), fmt::format("--{}", name)}) {
      for (std::string& word : words) {
        if (word == flag || word.starts_with(flag + "="))
          word.replace(0, flag.size(), "--" + spec.name);
      }
    }
  }
  if (!others.empty()) help = fmt::format("({}) {}", fmt::join(others, ", "), help);
  return flags + "--" + spec.name;
}

CLI::Option* declare(CLI::App& app, const OptionSpec& spec, bool positional, Language language,
                     std::vector<std::string>& words) {
  std::string help = helpIn(language, spec.help);
  if (!spec.defaultValue.empty()) help += " [" + spec.defaultValue + "]";
  if (spec.required) help += tr(" (required)", "（必填）").in(language);
  const std::string flags = positional ? spec.name : flagsOf(spec, words, help);
  if (spec.type == OptionType::Flag)
    return app.add_flag(flags, std::as_const(help))->disable_flag_override();
  const bool isNumber = spec.type == OptionType::Integer || spec.type == OptionType::Real;
  return app.add_option(flags, CLI::callback_t(), help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->type_name(!spec.choices.empty() ? fmt::to_string(fmt::join(spec.choices, "|"))
                  : isNumber            ? "NUMBER"
                                        : "TEXT");
}

std::optional<CommandLine> parseOptions(const Command& command, std::vector<std::string> words) {
  std::vector<OptionSpec> specs = optionsOf(command, words);
  if (command.argument) specs.push_back(*command.argument);

  const Language language = languageNamedIn(words);
  CLI::App app(helpIn(language, command.summary), "rankscope " + command.name);
  app.option_defaults()->group(helpIn(language, "Options"));
  for (const char* label : {"Usage", "OPTIONS", "Positionals"}) {
    app.get_formatter()->label(label, helpIn(language, label));
  }
  app.set_help_flag(kHelpFlags, helpIn(language, "Print this help"));
  app.set_version_flag("-v,-V,--version", RANKSCOPE_VERSION, helpIn(language, "Print the version"));
  app.footer(helpIn(language, command.examples));
  std::vector<const CLI::Option*> declared;
  declared.reserve(specs.size());
  for (const OptionSpec& spec : specs) {
    declared.push_back(
        declare(app, spec, command.argument && &spec == &specs.back(), language, words));
  }

  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::CallForVersion&) {
    fmt::print("rankscope {}\n", RANKSCOPE_VERSION);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& failure) {
    // CLI11 lists the words that it does not know backwards, a mistyped option after its value.
    const std::vector<std::string> unknown = app.remaining();
    throw UsageError(unknown.empty()
                         ? Text::verbatim(failure.what())
                         : tr("there is no option '{}'", "没有名为 '{}' 的参数", unknown[0]),
                     tr("see `rankscope {} --help`", "请查看 `rankscope {} --help`", command.name));
  }

  Options options;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    for (const std::string& value : declared[i]->results()) {
      options.add(specs[i].name, specs[i].type == OptionType::Flag ? "true" : value);
    }
  }
  return CommandLine{&command, options.completedBy(specs)};
}

}  // namespace

std::string_view version() {
  return RANKSCOPE_VERSION;
}

Language languageNamedIn(const std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool isValue = i > 0 && (words[i - 1] == "-l" || words[i - 1] == "--language");
    if ((isValue && words[i] == "cn") || words[i] == "-lcn" || words[i] == "--language=cn") {
      return Language::Chinese;
    }
  }
  return Language::English;
}

std::vector<OptionSpec> optionsOf(const Command& command, const std::vector<std::string>& words) {
  std::vector<OptionSpec> specs = command.options;
  specs.push_back(kLanguage);
  if (command.moreOptions) {
    for (OptionSpec& spec : command.moreOptions(words)) specs.push_back(std::move(spec));
  }
  return specs;
}

std::vector<std::string> spellingsOf(const OptionSpec& option) {
  std::vector<std::string> spellings;
  for (const std::string_view name : split(option.shortNames, ',')) {
    if (!name.empty()) spellings.push_back(spellingOf(name));
  }
  spellings.push_back("--" + option.name);
  return spellings;
}

std::optional<CommandLine> parseCommandLine(std::vector<std::string> words) {
  if (words.empty() || words[0] == "-h" || words[0] == "-H" || words[0] == "--help") {
    fmt::print("{}", overview(languageNamedIn(words)));
    return std::nullopt;
  }
  if (words[0].starts_with('-'))
    return parseOptions(*commandNamed(kDefaultCommand), std::move(words));
  const Command* command = commandNamed(words[0]);
  if (command == nullptr) {
    throw UsageError(tr("there is no command '{}'", "没有名为 '{}' 的命令", words[0]),
                     tr("see `rankscope --help`", "请查看 `rankscope --help`"));
  }
  words.erase(words.begin());
  return parseOptions(*command, std::move(words));
}

}  // namespace rankscope::cli
