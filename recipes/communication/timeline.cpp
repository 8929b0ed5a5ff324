#include "recipes/communication/timeline.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "rankscope/kernel_work.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::recipes {
namespace {

/// In the order of `CannLayer`.
constexpr std::array<std::string_view, 6> kLayerPrefixes{"acl@",  "model@",   "node@",
                                                         "hccl@", "runtime@", "other@"};

class TimelineBuilder {
 public:
  TimelineBuilder(std::string level, const RankProfile& rank, Ns until)
      : timeline_{std::move(level)}, until_(until), symbolCount_(rank.strings.size() + 1) {}

  /// Events of one `family` and `symbol` share their name, which `nameOf` is asked for once. An
  /// empty name leaves them out.
  void add(Interval span, std::size_t family, Symbol symbol, const auto& nameOf) {
    if (span.end > until_) return;
    if (family >= names_.size()) names_.resize(family + 1);
    if (names_[family].empty()) names_[family].resize(symbolCount_, kUnseen);
    std::size_t& name = names_[family][symbol.index()];
    if (name == kUnseen) {
      std::string text(nameOf());
      name = text.empty() ? kLeftOut : timeline_.names.size();
      if (name != kLeftOut) timeline_.names.push_back(std::move(text));
    }
    if (name != kLeftOut) timeline_.entries.push_back({span, name});
  }

  Timeline finish() { return std::move(timeline_); }

 private:
  static constexpr std::size_t kUnseen = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t kLeftOut = kUnseen - 1;

  Timeline timeline_;
  Ns until_;
  std::size_t symbolCount_;
  std::vector<std::vector<std::size_t>> names_;  ///< by family and symbol
};

constexpr auto kStartOf = [](const Timeline::Entry& entry) { return entry.span.start; };

std::size_t countStartedBy(const Timeline& timeline, Ns time) {
  return std::ranges::upper_bound(timeline.entries, time, {}, kStartOf) - timeline.entries.begin();
}

void keepLarger(Difference& largest, const std::string& name, Ns amount) {
  if (largest.name.empty() || amount > largest.amount) largest = {name, amount};
}

}  // namespace

Timeline deviceTimeline(const RankProfile& rank, Ns until) {
  TimelineBuilder builder("Device", rank, until);
  for (const Kernel& kernel : rank.kernels) {
    const std::string_view name = kernel.name.view();
    if (!isCommunicationTwin(name)) builder.add(kernel.span, 0, kernel.name, [&] { return name; });
  }
  for (const CommOp& op : rank.commOps)
    builder.add(op.span, 0, op.name, [&] { return op.name.view(); });
  for (const Task& task : rank.tasks) {
    builder.add(task.span, 1, task.type, [&] {
      return containsIgnoringCase(task.type.view(), "memcpy") ? task.type.view() : "";
    });
  }
  Timeline timeline = builder.finish();
  std::ranges::stable_sort(timeline.entries, {}, kStartOf);
  return timeline;
}

Timeline frameworkTimeline(const RankProfile& rank, Ns until) {
  TimelineBuilder builder("PyTorch", rank, until);
  for (const FrameworkCall& call : rank.frameworkCalls) {
    builder.add(call.span, 0, call.name, [name = call.name.view()] {
      return name.find("::") == std::string_view::npos ? "" : name;
    });
  }
  return builder.finish();
}

Timeline cannTimeline(const RankProfile& rank, Ns until) {
  TimelineBuilder builder("CANN", rank, until);
  for (const CannCall& call : rank.cannCalls) {
    const auto layer = static_cast<std::size_t>(call.layer);
    builder.add(call.span, layer, call.name,
                [&] { return std::string(kLayerPrefixes.at(layer)).append(call.name.view()); });
  }
  return builder.finish();
}

TimelinePair::TimelinePair(const Timeline& slow, const Timeline& fast)
    : slow_(slow), fast_(fast), fastEntries_(slow.names.size()) {
  std::unordered_map<std::string_view, std::size_t> slowNames;
  for (std::size_t name = 0; name < slow.names.size(); ++name) slowNames[slow.names[name]] = name;
  std::vector<std::vector<std::size_t>*> lists;  // by the fast rank's name
  lists.reserve(fast.names.size());
  for (const std::string& name : fast.names) {
    const auto found = slowNames.find(name);
    lists.push_back(found == slowNames.end() ? nullptr : &fastEntries_[found->second]);
  }
  for (std::size_t entry = 0; entry < fast.entries.size(); ++entry) {
    if (auto* list = lists[fast.entries[entry].name]) list->push_back(entry);
  }
}

std::optional<std::size_t> TimelinePair::counterpart(std::size_t slowName, std::size_t limit,
                                                     Ns until) const {
  const std::vector<std::size_t>& entries = fastEntries_[slowName];
  for (auto after = std::ranges::lower_bound(entries, limit); after != entries.begin(); --after) {
    if (fast_.entries[after[-1]].span.end <= until) return after[-1];
  }
  return std::nullopt;
}

std::optional<Divergence> TimelinePair::walkBack(Ns slowStart, Ns fastStart, Ns clockShift,
                                                 Ns aligned) const {
  Divergence largest;
  std::size_t limit = countStartedBy(fast_, fastStart);
  for (std::size_t next = countStartedBy(slow_, slowStart); next > 0 && limit > 0; --next) {
    const auto& [span, name] = slow_.entries[next - 1];
    if (span.end > slowStart) continue;
    const std::optional<std::size_t> match = counterpart(name, limit, fastStart);
    if (!match) continue;
    limit = *match;
    const Interval other = fast_.entries[limit].span;
    const Ns behind = span.start - other.start + clockShift;
    keepLarger(largest.duration, slow_.names[name], span.length() - other.length());
    keepLarger(largest.start, slow_.names[name], behind);
    if (behind < aligned) return largest;
  }
  return std::nullopt;
}

}  // namespace rankscope::recipes
