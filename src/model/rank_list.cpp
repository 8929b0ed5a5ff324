#include "model/rank_list.hpp"

#include <algorithm>

#include "rankscope/options.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {

std::vector<int> parseRankList(std::string_view text, std::string_view option) {
  constexpr std::int64_t kRankLimit = 1 << 22;
  std::vector<std::pair<int, int>> ranges;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const auto first = parseInteger(trimmed(ends.front()));
    const auto last = parseInteger(trimmed(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= kRankLimit) {
      refuseOption(option, item,
                   tr("ranks and ranges below {}, as in 0-7,64",
                      "小于 {} 的 rank 或范围，如 0-7,64", kRankLimit));
    }
    ranges.emplace_back(*first, *last);
  }
  std::sort(ranges.begin(), ranges.end());
  std::vector<int> ranks;
  for (const auto& [first, last] : ranges) {
    for (int rank = ranks.empty() ? first : std::max(first, ranks.back() + 1); rank <= last;
         ++rank) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

Text describeRanks(std::span<const int> ranks) {
  const std::string list = rankRanges(ranks);
  return {(ranks.size() == 1 ? "rank " : "ranks ") + list, "rank " + list};
}

}  // namespace rankscope
