#include <malloc.h>

#include <algorithm>
#include <csignal>

#include "command_line.hpp"
#include "engine/engine.hpp"
#include "reporting.hpp"
#include "run/steps.hpp"
#include "timings.hpp"

int main(int argc, char** argv) {
  using namespace rankscope;

  // Past a limit on file size, a write should fail and be reported, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Each rank reuses the memory of the last. Mapping it anew takes a third of the time to read one.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif

  const std::vector<std::string> words(argv + 1, argv + argc);
  cli::Console console{.isAgent = std::count(words.begin(), words.end(), "--agent") > 0};
  // For errors in the command line itself.
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "cn" && (words[i - 1] == "-l" || words[i - 1] == "--language")) {
      console.language = Language::Chinese;
    }
  }
  std::optional<Session> session;
  try {
    session.emplace();
    if (!session->isRoot()) return session->serve();
    const std::optional<cli::CommandLine> line = cli::parseCommandLine(words);
    if (!line) return 0;
    if (line->options.text("language") == "cn") console.language = Language::Chinese;
    const int status = line->command->run({line->options, console.language, *session});
    if (line->options.flag("timings")) cli::printTimings(session->engine().timings());
    return status;
  } catch (const std::exception& failure) {
    // A worker that left quietly would keep the root waiting; this makes the launcher end the job.
    if (session && !session->isRoot()) std::terminate();
    return cli::report(failedOutcome(failure), console);
  }
}
