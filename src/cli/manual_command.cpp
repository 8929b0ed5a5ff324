// The man page, written from the commands' declarations.
#include <fmt/format.h>

#include "command_line.hpp"
#include "rankscope/strings.hpp"
#include "recipe_options.hpp"
#include "run/selection.hpp"

namespace rankscope::cli {
namespace {

constexpr std::string_view kOpening = R"(.SH NAME
rankscope \- find the slow rank, host or link in profiler dumps of Ascend NPU clusters
.SH SYNOPSIS
.RB [ mpirun " | " "srun \-\-mpi=pmix" "] " rankscope
.RI [ COMMAND "] " OPTIONS
.SH DESCRIPTION
Started plainly, rankscope uses all cores of one machine.
Under a launcher, each process reads the dumps that it can see, on shared storage or on its own node.
The command is \fBcluster\fR if none is named.
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.IP 0
Done.
.IP 1
No result; the message names the cause and the remedy.
.IP 2
Wrong usage.
.IP 3
A result was written, but some files were unreadable; each is named.
.IP 4
With \fB\-\-fail\-on\-verdict\fR only: a fault was found. It takes precedence over 3.
.SH ENVIRONMENT
.TP
.B RANKSCOPE_MPI
1 to join the other tasks of a launcher whatever started this process; 0 to run alone.
.TP
.B MSPROF_ANALYZE_LOG_LEVEL
WARNING hides notes; ERROR hides warnings too.
.TP
.B MSPROF_ANALYZE_LOG_FILE
The log of a run with \fB\-\-agent\fR.
.SH SEE ALSO
.BR mpirun (1),
.BR sbatch (1)
)";

/// `text` as lines that roff takes literally.
std::string literal(std::string_view text) {
  std::string roff;
  for (const std::string_view line : split(text, '\n')) {
    roff += roff.empty() ? "\\&" : ".br\n\\&";
    for (const char c : line) roff += c == '\\' ? "\\e" : c == '-' ? "\\-" : std::string(1, c);
    roff += '\n';
  }
  return roff;
}

std::string entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B\n{}{}", literal(term), literal(meaning));
}

std::string sectionOn(const Command& command) {
  std::string roff = ".SS\n" + literal(command.name) + literal(command.summary + '.');
  if (command.argument) roff += entry(command.argument->name, fullHelp(*command.argument));
  for (const OptionSpec& option : optionsOf(command)) {
    roff += entry(fmt::format("{}{}", fmt::join(spellingsOf(option), ", "),
                              option.type == OptionType::Flag ? "" : " VALUE"),
                  fullHelp(option));
  }
  if (!command.examples.empty()) roff += ".PP\n" + literal(command.examples);
  return roff;
}

int runManual(const Invocation& /*invocation*/) {
  fmt::print(".TH RANKSCOPE 1 \"\" \"rankscope {}\"\n.nh\n.ad l\n{}.SH COMMANDS\n", version(),
             kOpening);
  for (const Command& command : commands()) fmt::print("{}", sectionOn(command));
  fmt::print(".SH RECIPES\n");
  for (const AnalysisInfo* info : allRecipes()) fmt::print("{}", entry(info->name, info->summary));
  fmt::print("{}", kClosing);
  return 0;
}

const CommandRegistration registration({
    .name = "manual",
    .summary = "Print the man page",
    .examples = "Example:\n  rankscope manual | man -l -",
    .run = runManual,
});

}  // namespace
}  // namespace rankscope::cli
