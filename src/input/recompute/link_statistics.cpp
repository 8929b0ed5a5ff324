#include <algorithm>
#include <map>
#include <tuple>

#include "input/recompute/recompute.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// The word that comes first in the name, so that reduceScatter files under `reduce`, as it does in
/// the profiler's own summaries.
std::string_view familyOf(std::string_view opName) {
  const std::string name = lowerCase(opName);
  std::string_view family = opName.substr(0, opName.find("__"));
  std::size_t earliest = std::string::npos;
  for (const std::string_view word : {"send", "receive", "batchsendrecv", "reduce", "allreduce",
                                      "broadcast", "allgather", "scatter", "alltoall", "invalid"}) {
    if (const std::size_t position = name.find(word); position < earliest) {
      earliest = position;
      family = word;
    }
  }
  return family;
}

void addStatistics(std::string_view family, std::vector<Link>& ops, StringPool& strings,
                   std::vector<Link>& statistics) {
  const auto add = [&](std::string_view statistic, Link link, bool isTotal = false) {
    link.opName = isTotal ? Symbol() : link.name;
    link.name = strings.intern(fmt::format("{}-{}", family, statistic));
    link.additive = isTotal;
    statistics.push_back(link);
  };
  std::ranges::stable_sort(ops, std::greater(),
                           [](const Link& link) { return ratio(link.sizeMb, link.timeMs); });
  add("top1", ops.front());
  add("middle", ops[ops.size() / 2]);
  for (std::size_t place = 1; place <= std::min<std::size_t>(3, ops.size()); ++place) {
    add(fmt::format("bottom{}", place), ops[ops.size() - place]);
  }
  Link total = ops.front();
  for (const Link& op : std::span(ops).subspan(1)) {
    total.sizeMb += op.sizeMb;
    total.timeMs += op.timeMs;
  }
  add("total", total, /*isTotal=*/true);
}

}  // namespace

std::vector<Link> linkStatistics(std::span<const Link> linksOfOps, StringPool& strings) {
  using Key = std::tuple<StepId, std::string_view, std::string_view, std::int32_t, std::int32_t>;
  std::map<Key, std::vector<Link>> families;
  for (const Link& link : linksOfOps) {
    const std::string_view family = familyOf(link.name.view());
    families[{link.step, family, link.group.view(), link.source, link.destination}].push_back(link);
  }
  std::vector<Link> statistics;
  for (auto& [key, ops] : families) addStatistics(std::get<1>(key), ops, strings, statistics);
  return statistics;
}

}  // namespace rankscope::input
