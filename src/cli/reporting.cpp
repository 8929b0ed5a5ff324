#include "reporting.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "model/dump_kinds.hpp"
#include "output/database_writer.hpp"
#include "output/terminal.hpp"
#include "rankscope/strings.hpp"
#include "support/json_writer.hpp"

namespace rankscope::cli {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Text whatWasRead(const std::vector<RankInfo>& infos) {
  std::vector<int> ranks;
  std::set<std::string> hosts;
  std::set<int> steps;
  for (const RankInfo& rank : infos) {
    ranks.push_back(rank.rank);
    if (!rank.hostName.empty()) hosts.insert(rank.hostName);
    steps.insert(rank.steps.begin(), rank.steps.end());
  }
  Text line = tr("Read {0} rank{1} ({2})", "已读取 {0} 个 rank（{2}）{1:.0}", ranks.size(),
                 ranks.size() == 1 ? "" : "s", rankRanges(ranks));
  if (hosts.size() > 1) line += tr(" on {} hosts", "，{} 台主机", hosts.size());
  line += tr(": {}", "：{}", fmt::to_string(fmt::join(kindsOf(infos), ", ")));
  if (steps.empty()) return line + tr("; no step marks.", "；无迭代标记。");
  return line + tr("; step{0} {1}.", "；迭代 {1}。{0:.0}", steps.size() == 1 ? "" : "s",
                   rankRanges(std::vector(steps.begin(), steps.end())));
}

/// What a run has printed before its end.
struct Printed {
  std::set<std::string> notices{};
  std::optional<std::size_t> summaryLines{};
};

Printed printOutcome(const Outcome& outcome, const Console& console, std::FILE* out, std::FILE* err,
                     Printed printed = {}) {
  // msprof-analyze's setting: WARNING hides notes, ERROR and CRITICAL warnings too.
  const std::string level = lowerCase(environment("MSPROF_ANALYZE_LOG_LEVEL"));
  for (const std::string& line : output::noticeLines(outcome.notices, console.language)) {
    if (level == "error" || level == "critical") break;
    if (!printed.notices.insert(line).second) continue;
    if (level != "warning" || !line.starts_with("note")) output::printLine(err, line);
  }
  if (!outcome.hasResult()) {
    output::printLine(err, "error: " + describe(outcome.failure, console.language));
    return printed;
  }
  const Language language = console.summaryLanguage.value_or(console.language);
  if (!printed.summaryLines) output::printLine(out, whatWasRead(outcome.ranks).in(language));
  for (const Text& line : std::span(outcome.summary).subspan(printed.summaryLines.value_or(0)))
    output::printLine(out, output::readable(line.in(language)));
  printed.summaryLines = outcome.summary.size();
  if (!outcome.files.empty()) {
    // A recipe's folder stands for its files, of which there may be one for each rank.
    std::vector<std::string> named;
    for (const std::string& file : outcome.files) {
      const std::size_t slash = file.find('/');
      const std::string name = slash == std::string::npos ? file : file.substr(0, slash + 1);
      if (named.empty() || named.back() != name) named.push_back(name);
    }
    output::printLine(out, "");
    output::printLine(out, tr("Results in {}:", "结果位于 {}：", outcome.folder).in(language));
    output::printLine(out, fmt::format("  {}", fmt::join(named, ", ")));
  }
  return printed;
}

/// Returns the log's path, or nothing if it cannot be written and stderr took its place.
std::string writeLog(const Outcome& outcome, const Console& console) {
  std::string path = environment("MSPROF_ANALYZE_LOG_FILE");
  std::FILE* log = nullptr;
  if (path.empty()) {
    std::error_code ignored;
    path = std::filesystem::temp_directory_path(ignored) / "rankscope_XXXXXX.log";
    log = fdopen(mkstemps(path.data(), 4), "w");
  } else {
    log = std::fopen(path.c_str(), "a");
  }
  printOutcome(outcome, console, log ? log : stderr, log ? log : stderr);
  if (log == nullptr) return {};
  std::fclose(log);
  return path;
}

void printForAgent(const Outcome& outcome, const Console& console) {
  const Language language = console.language;
  JsonWriter json;
  json.beginObject()
      .member("status", outcome.hasResult() ? "success" : "error")
      .member("code", static_cast<int>(outcome.status))
      .key("message")
      .beginObject();
  std::string suggestion = outcome.failure.remedy.in(language);
  if (outcome.hasResult()) {
    if (!outcome.tables.empty()) {
      json.member("db_path", fmt::format("{}/{}", outcome.folder, output::kDatabaseFile));
      json.key("tables").array(outcome.tables);
    }
    json.member("output_path", outcome.folder).key("files").array(outcome.files);
    for (const auto& [key, text] : outcome.agentMessage)
      json.anyKey(key).value(JsonWriter::Raw{text});
    for (const Text& line : outcome.summary)
      suggestion += line.in(console.summaryLanguage.value_or(language)) + "\n";
  } else {
    json.member("err", describe(outcome.failure, language));
  }
  json.key("warnings").array(output::noticeLines(outcome.notices, language)).endObject();
  json.member("suggestion", trimmed(suggestion)).member("log_path", writeLog(outcome, console));
  std::puts(json.endObject().text().c_str());
}

}  // namespace

Console consoleOf(const Invocation& invocation) {
  return {invocation.language, invocation.options.flag("agent")};
}

int report(const Outcome& outcome, const Console& console) {
  if (console.isAgent) {
    printForAgent(outcome, console);
  } else {
    printOutcome(outcome, console, stdout, stderr);
  }
  return static_cast<int>(outcome.status);
}

int afterFlushing(int status, Language language) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  const Notice failure{
      .cause = tr("cannot write to standard output: {}", "无法写入标准输出：{}",
                  std::generic_category().message(errno)),
      .remedy = tr("send it to a place that has room", "请将其重定向到有剩余空间的位置")};
  // A reader that has had enough, such as `head`, needs no telling.
  if (errno != EPIPE) output::printLine(stderr, "error: " + describe(failure, language));
  return static_cast<int>(ExitStatus::NoResult);
}

int runAndReport(const Console& console,
                 const std::function<Outcome(const ProgressCallback&)>& work) {
  Outcome outcome;
  {
    output::Progress progress(console.language);
    outcome = work([&](std::size_t done, std::size_t total) {
      if (!console.isAgent) progress.show(done, total);
    });
  }
  return report(outcome, console);
}

int runAndReport(const Console& console, Session& session, Request request) {
  if (console.isAgent) return report(session.run(request), console);
  output::Progress progress(console.language);
  Printed printed;
  request.onProgress = [&](std::size_t done, std::size_t total) { progress.show(done, total); };
  request.onVerdict = [&](const Outcome& soFar) {
    progress.erase();
    printed = printOutcome(soFar, console, stdout, stderr);
    std::fflush(stdout);
  };
  const Outcome outcome = session.run(request);
  progress.erase();
  printOutcome(outcome, console, stdout, stderr, printed);
  return static_cast<int>(outcome.status);
}

}  // namespace rankscope::cli
