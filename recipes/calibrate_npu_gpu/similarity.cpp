#include "recipes/calibrate_npu_gpu/similarity.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace rankscope::recipes {
namespace {

struct CommonRun {
  std::size_t inA = 0;
  std::size_t inB = 0;
  std::size_t length = 0;
};

/// Of equally long ones, the first in `a`, then in `b`.
CommonRun longestCommonRun(std::string_view a, std::string_view b) {
  CommonRun best;
  std::vector<std::uint32_t> before(b.size() + 1);  // the runs that end at the previous byte of a
  std::vector<std::uint32_t> now(b.size() + 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t length = now[j + 1] = a[i] == b[j] ? before[j] + 1 : 0;
      if (length > best.length) best = {i + 1 - length, j + 1 - length, length};
    }
    before.swap(now);
  }
  return best;
}

double share(std::size_t matched, std::string_view a, std::string_view b) {
  const std::size_t total = a.size() + b.size();
  return total == 0 ? 1 : 2.0 * static_cast<double>(matched) / static_cast<double>(total);
}

/// The similarity if order did not count: cheap, and never lower.
double upperBound(std::string_view a, std::string_view b) {
  std::array<int, 256> spare{};
  for (const unsigned char byte : a) ++spare[byte];
  std::size_t matched = 0;
  for (const unsigned char byte : b) matched += spare[byte]-- > 0 ? 1 : 0;
  return share(matched, a, b);
}

}  // namespace

double similarity(std::string_view a, std::string_view b) {
  std::size_t matched = 0;
  std::vector<std::pair<std::string_view, std::string_view>> pending{{a, b}};
  while (!pending.empty()) {
    const auto [left, right] = pending.back();
    pending.pop_back();
    const CommonRun run = longestCommonRun(left, right);
    if (run.length == 0) continue;
    matched += run.length;
    pending.emplace_back(left.substr(0, run.inA), right.substr(0, run.inB));
    pending.emplace_back(left.substr(run.inA + run.length), right.substr(run.inB + run.length));
  }
  return share(matched, a, b);
}

std::optional<std::string_view> mostSimilar(std::string_view name,
                                            std::span<const std::string_view> candidates,
                                            double threshold) {
  using Scored = std::pair<double, std::string_view>;
  std::vector<Scored> hopefuls;
  for (const std::string_view candidate : candidates) {
    const double bound = upperBound(candidate, name);
    if (bound >= threshold) hopefuls.emplace_back(bound, candidate);
  }
  std::ranges::sort(hopefuls, std::greater());
  std::optional<Scored> best;
  for (const Scored& hopeful : hopefuls) {
    if (best > hopeful) break;
    const Scored actual{similarity(hopeful.second, name), hopeful.second};
    if (actual.first >= threshold && best < actual) best = actual;
  }
  return best ? std::optional(best->second) : std::nullopt;
}

}  // namespace rankscope::recipes
