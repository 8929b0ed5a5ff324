#include "advisor/advisor_testing.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "report/headings.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

constexpr Ns kStep = 1'000'000'000;

void expectChinese(const Text& text) {
  // The first byte of a Han character.
  const auto isHan = [](unsigned char byte) { return byte >= 0xE4 && byte <= 0xE9; };
  EXPECT_TRUE(text.empty() || std::ranges::any_of(text.cn, isHan)) << "untranslated: " << text.cn;
}

void expectChinese(const Evidence& evidence) {
  expectChinese(report::titleOf(evidence.sheet));
  for (const Column& column : evidence.rows.schema().columns) {
    EXPECT_TRUE(report::headingOf(column.name)) << column.name << ": see report/headings.cpp";
  }
}

/// Of every report that a test asks for, so that no check's words reach the page in English alone.
void expectChinese(const Report& report) {
  for (const Advice& advice : report.findings) {
    for (const Text& text : {report::titleOf(advice.title), advice.problem, advice.distinction})
      expectChinese(text);
    for (const Evidence& evidence : advice.evidence) expectChinese(evidence);
  }
  for (const Overview& overview : report.overviews) expectChinese(overview.evidence);
}

Report reportIn(const Analysed& result) {
  if (!result.failure.empty()) throw std::runtime_error(result.failure);
  const Report& report = reportOf(Finding{.analysis = result.analysis});
  expectChinese(report);
  return report;
}

template <typename T>
std::vector<T> allOf(const std::vector<T>& items, std::string T::*key, std::string_view check) {
  std::vector<T> found;
  std::ranges::copy_if(items, std::back_inserter(found),
                       [&](const T& item) { return item.*key == check; });
  return found;
}

template <typename T>
T onlyOf(const std::vector<T>& items, std::string T::*key, std::string_view check) {
  std::vector<T> found = allOf(items, key, check);
  if (found.size() != 1) throw std::runtime_error(fmt::format("{} of {}", found.size(), check));
  return found[0];
}

}  // namespace

Rank::Rank(int id, int steps) {
  profile_.info.rank = id;
  for (int i = 0; i < steps; ++i) {
    profile_.stepWindows.push_back({i + 1, {i * kStep, (i + 1) * kStep}});
  }
}

Symbol Rank::symbol(const std::string& text) {
  return text.empty() ? Symbol() : profile_.strings.intern(text);
}

void Rank::place(auto& event, double start, double duration) {
  event.span = {nsFromUs(start), nsFromUs(start + duration)};
  event.step = event.span.start / kStep + 1;
}

Rank& Rank::kernel(double start, double duration, const KernelSpec& spec) {
  Kernel& kernel = profile_.kernels.emplace_back();
  place(kernel, start, duration);
  kernel.name = symbol(spec.name);
  kernel.type = symbol(spec.type);
  kernel.core = symbol(spec.core);
  kernel.state = symbol(spec.state);
  kernel.inputs = {symbol(spec.inputs), symbol(spec.dataTypes)};
  kernel.outputs = {symbol(spec.outputs)};
  kernel.blocks = spec.blocks;
  kernel.mixBlocks = spec.mixBlocks;
  kernel.frameworkCall = spec.call;

  std::vector<KernelCounter>& counters = profile_.kernelCounters;
  for (const auto& [name, value] : spec.counters) {
    if (profile_.counter(name) != nullptr) continue;
    counters.push_back({symbol(name)});
    std::ranges::sort(counters, {}, [](const KernelCounter& c) { return c.name.view(); });
  }
  for (KernelCounter& counter : counters) {
    counter.values.resize(profile_.kernels.size(), NAN);
    for (const auto& [name, value] : spec.counters) {
      if (counter.name.view() == name) counter.values.back() = value;
    }
  }
  return *this;
}

Rank& Rank::collective(double start, double duration, const std::string& name) {
  CommOp& op = profile_.commOps.emplace_back();
  place(op, start, duration);
  op.name = symbol(name);
  op.group = symbol("g");
  op.kind = opKind(name);
  return *this;
}

Rank& Rank::transfer(double start, double elapsedMs, Transport transport, double mb,
                     double transitMs, const std::string& name) {
  profile_.opSummaries.push_back(
      {.step = nsFromUs(start) / kStep + 1,
       .name = symbol(name),
       .group = symbol("g"),
       .kind = opKind(name),
       .start = nsFromUs(start),
       .elapsedMs = elapsedMs,
       .transitMs = transitMs,
       .firstTransfer = static_cast<std::uint32_t>(profile_.opTransfers.size()),
       .transferCount = 1});
  profile_.opTransfers.push_back({transport, mb, transitMs, mb / transitMs});
  return *this;
}

Rank& Rank::cann(double start, double duration, const std::string& name, CannLayer layer) {
  CannCall& call = profile_.cannCalls.emplace_back();
  place(call, start, duration);
  call.name = symbol(name);
  call.layer = layer;
  call.thread = 1;
  return *this;
}

Rank& Rank::call(double start, double duration, const std::string& name, const std::string& stack,
                 ThreadId thread) {
  FrameworkCall& call = profile_.frameworkCalls.emplace_back();
  place(call, start, duration);
  call.name = symbol(name);
  call.stack = symbol(stack);
  call.thread = thread;
  return *this;
}

Rank& Rank::gc(double start, double duration) {
  place(profile_.gcPauses.emplace_back(), start, duration);
  return *this;
}

Report advise(std::vector<RankProfile> ranks, const std::string& rules, Settings settings) {
  const TempDir folder;
  if (!rules.empty()) {
    putFile(folder / "rules.yaml", rules);
    settings.options.add("rules", folder / "rules.yaml");
  }
  settings.options = withEnvironment(settings.options);
  return reportIn(analyse(analysisFor(Scope::All), std::move(ranks), std::move(settings)));
}

Report advise(Rank& rank, const std::string& rules, Settings settings) {
  std::vector<RankProfile> ranks;
  ranks.push_back(rank.take());
  return advise(std::move(ranks), rules, std::move(settings));
}

Report adviseOnDumps(const std::string& folder, Scope scope, Settings settings) {
  return reportIn(analyseDumps(analysisFor(scope), folder, std::move(settings)));
}

std::vector<Advice> findingsOf(const Report& report, std::string_view check) {
  return allOf(report.findings, &Advice::check, check);
}

Advice findingOf(const Report& report, std::string_view check) {
  return onlyOf(report.findings, &Advice::check, check);
}

CheckStatus statusOf(const Report& report, std::string_view check) {
  return onlyOf(report.checks, &CheckStatus::name, check);
}

Overview overviewOf(const Report& report, std::string_view check) {
  return onlyOf(report.overviews, &Overview::check, check);
}

std::string outcomeOf(const Report& report, std::string_view check) {
  const CheckStatus status = statusOf(report, check);
  if (status.state != CheckState::Skipped) return nameOf(status.state).en;
  return status.skips.at(0).reason.en + "; " + status.skips.at(0).remedy.en;
}

std::vector<std::string> firedChecks(const Report& report) {
  std::vector<std::string> names;
  for (const CheckStatus& check : report.checks) {
    if (check.state == CheckState::Fired) names.push_back(check.name);
  }
  std::ranges::sort(names);
  return names;
}

std::string remediesOf(const Advice& advice) {
  std::string lines;
  for (const Text& remedy : advice.remedies) lines += remedy.en + '\n';
  return lines;
}

Rows evidenceOf(const Advice& advice, const ColumnNames& columns) {
  return rowsOf(advice.evidence.at(0).rows, columns);
}

}  // namespace rankscope::advisor
