// Telling the user, or an agent, how a run ended.
#pragma once

#include "command.hpp"

namespace rankscope::cli {

struct Console {
  Language language = Language::English;
  bool isAgent = false;  ///< one JSON line on stdout, and everything else in a log file
  std::optional<Language> summaryLanguage{};  ///< of stdout, if not `language`
};

Console consoleOf(const Invocation& invocation);

/// Notices go to stderr and the summary to stdout. Returns the exit status.
int report(const Outcome& outcome, const Console& console);

using ProgressCallback = decltype(Request::onProgress);

/// Runs `work` with progress on a terminal, and reports its outcome.
int runAndReport(const Console& console,
                 const std::function<Outcome(const ProgressCallback&)>& work);

/// The same for `request`, whose verdict is printed as soon as it is known.
int runAndReport(const Console& console, Session& session, Request request);

/// `status` if all that was printed has reached stdout. Otherwise says so, and gives 1.
int afterFlushing(int status, Language language);

}  // namespace rankscope::cli
