

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "command_line.hpp"
#include "engine/engine.hpp"
#include "reporting.hpp"
#include "run/steps.hpp"
#include "timings.hpp"

namespace {

std::terminate_handler usualTerminate = nullptr;

/// Memory can run out where nothing can report it, such as in the handler of that very failure.
[[noreturn]] void terminateWithCause() {
  try {
    if (std::current_exception()) std::rethrow_exception(std::current_exception());
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory; give the run more memory or nodes\n", stderr);
    std::_Exit(1);
  } catch (...) {
    usualTerminate();
  }
  usualTerminate();
  std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  using namespace rankscope;

  usualTerminate = std::set_terminate(terminateWithCause);
  // Past a limit on file size, or into a closed pipe, a write should fail and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);

  const std::vector<std::string> words(argv + 1, argv + argc);
  cli::Console console{.isAgent = std::count(words.begin(), words.end(), "--agent") > 0};
  console.language = cli::languageNamedIn(words);
  std::optional<Session> session;
  try {
    session.emplace();
    if (!session->isRoot()) return session->serve();
    const std::optional<cli::CommandLine> line = cli::parseCommandLine(words);
    if (!line) return cli::afterFlushing(0, console.language);
    if (line->options.text("language") == "cn") console.language = Language::Chinese;
    const int status = cli::afterFlushing(
        line->command->run({line->options, console.language, *session}), console.language);
    if (line->options.flag("timings")) cli::printTimings(session->engine().timings());
    return status;
  } catch (const std::exception& failure) {
    // A worker that left quietly would keep the root waiting; this makes the launcher end the job.
    if (session && !session->isRoot()) std::terminate();
    if (std::ferror(stdout) != 0) return cli::afterFlushing(1, console.language);
    return cli::afterFlushing(cli::report(failedOutcome(failure), console), console.language);
  }
}
