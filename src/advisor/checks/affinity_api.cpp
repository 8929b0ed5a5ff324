// Sequences of PyTorch ops, and optimizers, for which torch_npu has one fused API.
#include <map>
#include <unordered_set>
#include "advisor/check.hpp"
#include "advisor/checks/shared/call_stacks.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "advisor/checks/shared/sequence_matcher.hpp"
#include "advisor/lacking.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Affinity API Issues", "亲和API接口"};

constexpr std::string_view kAten = "aten::";
constexpr std::string_view kOptimizer = "Optimizer.step#";

using Matchers = std::vector<SequenceMatcher>;
using Apis = std::map<std::string_view, const Matchers*>;

/// Calls that followed each other on a thread.
struct Sequence {
  std::vector<Row> calls;
  std::vector<Vocabulary::Word> words;

  void add(Row call, Vocabulary::Word word) {
    calls.push_back(call);
    words.push_back(word);
  }
};

/// Each thread's outermost aten ops, and each optimizer step by itself.
std::vector<Sequence> sequencesOf(const RankView& rank, const Vocabulary& vocabulary) {
  BySymbol wordOf(rank->strings, [&](std::string_view name) {
    return vocabulary.find(
        name.substr(name.starts_with(kAten) ? kAten.size() : name.find('#') + 1));
  });
  BySymbol isAten(rank->strings, [](std::string_view name) { return name.starts_with(kAten); });
  const std::vector<Row>& callers = rank.callers();
  std::vector<char> inAten(callers.size());
  std::map<ThreadId, Sequence> threads;
  std::vector<Sequence> sequences;
  for (Row row = 0; row < std::ssize(callers); ++row) {
    const FrameworkCall& call = rank->frameworkCalls[row];
    const bool isNested = callers[row] != kNoRow && inAten[callers[row]] != 0;
    inAten[row] = isNested || isAten(call.name) ? 1 : 0;
    if (isNested) continue;
    if (inAten[row] != 0) {
      threads[call.thread].add(row, wordOf(call.name));
    } else if (call.name.view().starts_with(kOptimizer)) {
      sequences.emplace_back().add(row, wordOf(call.name));
    }
  }
  for (auto& [thread, sequence] : threads) sequences.push_back(std::move(sequence));
  return sequences;
}

/// The longest matches, from the left, that do not overlap.
std::vector<std::span<const Row>> matchesOf(const Matchers& matchers,
                                            const std::vector<Sequence>& sequences) {
  std::vector<std::span<const Row>> matches;
  for (const Sequence& sequence : sequences) {
    for (std::size_t start = 0; start < sequence.words.size(); ++start) {
      if (sequence.words[start] == 0) continue;
      std::size_t length = 0;
      for (const SequenceMatcher& matcher : matchers) {
        length = std::max(length, matcher.match(std::span(sequence.words).subspan(start)));
      }
      if (length == 0) continue;
      matches.push_back(std::span(sequence.calls).subspan(start, length));
      start += length - 1;
    }
  }
  return matches;
}

/// What fusing the marked calls could shorten: the host time in which the device idles, and the
/// kernels that they launch, except those of the cube, whose work remains.
double costOf(const RankView& rank, std::vector<char> marked) {
  const std::vector<Row>& callers = rank.callers();
  std::vector<Interval> spans;
  for (Row row = 0; row < std::ssize(callers); ++row) {
    if (marked[row] != 0) spans.push_back(rank->frameworkCalls[row].span);
    if (callers[row] != kNoRow && marked[callers[row]] != 0) marked[row] = 1;
  }
  double cost = idleForDispatch(rank, std::move(spans));
  const auto isCube = rank.is("AI_CORE");
  const auto isMixed = rank.is("MIX_AIC");
  for (const Kernel& kernel : rank->kernels) {
    if (kernel.frameworkCall == kNoRow || isCube(kernel.core) || isMixed(kernel.core)) continue;
    if (marked[kernel.frameworkCall] != 0 && rank.computes(kernel)) cost += rank.exposed(kernel);
  }
  return cost;
}

class AffinityApi final : public Check {
 public:
  explicit AffinityApi(const Rule& rules) : recoverable_(rules["recoverable"].number()) {
    for (const Rule& version : rules["sequence_table"].entries()) {
      for (const Rule& api : version.entries()) {
        Matchers& matchers = apis_[Version::ofKey(version)][api.key];
        for (const Pattern& pattern : patternsOf(api)) matchers.emplace_back(pattern, vocabulary_);
      }
    }
    for (const Rule& limit : rules["torch_table"].entries()) {
      const std::optional<Version> torch = Version::parse(limit.text());
      if (!torch) limit.refuse(tr("a version", "版本号"));
      newestTorch_[Version::ofKey(limit)] = *torch;
    }
  }

  std::optional<Hit> examine(const RankView& rank) const override {
    const Apis apis = apisOf(rank.versions());
    const std::vector<Sequence> sequences = sequencesOf(rank, vocabulary_);
    if (sequences.empty()) {
      throw Inapplicable(tr("the dump has no aten ops", "数据中没有 aten 算子"),
                         settingIfOff(Part::FrameworkCalls, rank.profile()));
    }
    Hit hit;
    Evidence evidence =
        sheetOf(kTitle, {{"Affinity API"}, {"Code stacks"}, integerColumn("Stack called counts")});
    std::vector<char> matched(rank->frameworkCalls.size());
    std::size_t distinctStacks = 0;
    std::unordered_set<Symbol> sites;
    for (const auto& [api, matchers] : apis) {
      std::vector<Symbol> stacks;
      for (const std::span<const Row> match : matchesOf(*matchers, sequences)) {
        const FrameworkCall& first = rank->frameworkCalls[match.front()];
        hit.found.add(first.step, rank->frameworkCalls[match.back()].span.end - first.span.start);
        stacks.push_back(rank.stackOf(match.front()));
        sites.insert(stacks.back());
        for (const Row row : match) matched[row] = 1;
      }
      if (stacks.empty()) continue;
      appendItem(hit.kind, api);
      distinctStacks += addStackCounts(evidence.rows, api, stacks, rank.evidenceRows());
    }
    if (hit.found.count == 0) return std::nullopt;

    hit.stakeNs = recoverable_ * costOf(rank, std::move(matched));
    hit.problem =
        tr("One fused API could replace what the script calls {}{}: {}.",
           "有 {} 次调用{}可以替换为融合的亲和 API：{}。", counted(hit.found.count, "time"),
           sites.contains({})
               ? Text()
               : tr(", from {}", "（来自 {} 处代码）", counted(std::ssize(sites), "place")),
           hit.kind);
    hit.problem += stacksListed(evidence.rows, distinctStacks);
    hit.remedies = {
        tr("Call those APIs instead, and check that the results stay the same: the match "
           "goes by operator names alone.",
           "请改用这些 API，并确认结果不变：匹配仅依据算子名称。")};
    adviseStacks(rank, hit);
    hit.evidence.push_back(std::move(evidence));
    return hit;
  }

 private:
  Apis apisOf(const Versions& versions) const {
    Apis apis;
    bool suitsTorch = true;
    for (const auto& [since, added] : apis_) {
      if (!versions.hasCann(since)) break;
      for (const auto& [name, matchers] : added) apis[name] = &matchers;
      const auto limit = newestTorch_.find(since);
      suitsTorch =
          limit == newestTorch_.end() || !(limit->second < versions.torch.value_or(limit->second));
    }
    if (!apis.empty() && suitsTorch) return apis;
    throw Inapplicable(tr("no rules apply to these versions of CANN and PyTorch",
                          "没有适用于该 CANN 和 PyTorch 版本的规则"),
                       tr("check -cv and -tv", "请检查 -cv 和 -tv"));
  }

  double recoverable_;
  Vocabulary vocabulary_;
  std::map<Version, std::map<std::string, Matchers>> apis_;
  std::map<Version, Version> newestTorch_;
};

const CheckRegistration<AffinityApi> registration({
    .name = "affinity_api",
    .dimension = Dimension::Schedule,
    .title = kTitle,
    .needs = Part::FrameworkCalls,
    .wants = kHostParts | Part::CallStacks,
    .appliesToMindSpore = false,
});

}  // namespace
}  // namespace rankscope::advisor
