#include "advisor/compare/detail/alignment.hpp"

#include <algorithm>
#include <map>

namespace rankscope::advisor {
namespace {

using Keys = std::span<const std::uint32_t>;

/// Past this many searches that hardly shorten it, a stretch longer than `kShort` is halved.
constexpr int kMostSearches = 24;
constexpr Row kShort = 256;

struct Run {
  Row base = 0;
  Row comparison = 0;
  Row length = 0;
};

/// Recognises every run of a sequence, in linear time and space (Blumer et al., 1985).
class SuffixAutomaton {
 public:
  explicit SuffixAutomaton(Keys keys) : states_(1) {
    states_.reserve(2 * keys.size() + 1);
    Row last = 0;
    for (const std::uint32_t key : keys) last = extend(last, key);
  }

  /// `base` is a place in `other`.
  Run longestRunIn(Keys other) const {
    Run best;
    Row state = 0;
    Row length = 0;
    for (Row place = 0; place < std::ssize(other); ++place) {
      while (state != 0 && !states_[state].next.contains(other[place])) {
        state = states_[state].link;
        length = states_[state].length;
      }
      const auto next = states_[state].next.find(other[place]);
      if (next == states_[state].next.end()) continue;
      state = next->second;
      if (++length > best.length)
        best = {place + 1 - length, states_[state].firstEnd - length, length};
    }
    return best;
  }

 private:
  struct State {
    Row length = 0;
    Row firstEnd = 0;
    Row link = kNoRow;
    std::map<std::uint32_t, Row> next{};
  };

  Row add(State state) {
    states_.push_back(std::move(state));
    return static_cast<Row>(states_.size()) - 1;
  }

  Row extend(Row last, std::uint32_t key) {
    const Row added = add({states_[last].length + 1, states_[last].length + 1, 0});
    Row state = last;
    while (state != kNoRow && states_[state].next.try_emplace(key, added).second) {
      state = states_[state].link;
    }
    if (state == kNoRow) return added;
    const Row target = states_[state].next[key];
    states_[added].link = target;
    if (states_[target].length == states_[state].length + 1) return added;

    const Row clone = add(states_[target]);
    states_[clone].length = states_[state].length + 1;
    for (; state != kNoRow && states_[state].next[key] == target; state = states_[state].link) {
      states_[state].next[key] = clone;
    }
    states_[target].link = states_[added].link = clone;
    return added;
  }

  std::vector<State> states_;
};

class Aligner {
 public:
  void align(Keys base, Keys comparison, int searches) {
    if (std::ranges::equal(base, comparison)) return addRun(base.size());
    const bool isLong = std::ssize(base) > kShort && std::ssize(comparison) > kShort;
    const Run run =
        isLong && searches >= kMostSearches
            ? Run{static_cast<Row>(base.size() / 2), static_cast<Row>(comparison.size() / 2)}
            : SuffixAutomaton(comparison).longestRunIn(base);
    if (run.length == 0 && run.base == 0) {
      for (std::size_t i = 0; i < base.size(); ++i) matches.push_back({base_++, kNoRow});
      for (std::size_t i = 0; i < comparison.size(); ++i)
        matches.push_back({kNoRow, comparison_++});
      return;
    }
    const auto alignPart = [&](Keys ofBase, Keys ofComparison) {
      const bool isMuchShorter = 3 * ofBase.size() < 2 * base.size();
      align(ofBase, ofComparison, isMuchShorter && run.length > 0 ? searches : searches + 1);
    };
    alignPart(base.first(run.base), comparison.first(run.comparison));
    addRun(run.length);
    alignPart(base.subspan(run.base + run.length), comparison.subspan(run.comparison + run.length));
  }

  std::vector<Match> matches;

 private:
  void addRun(std::size_t length) {
    for (std::size_t i = 0; i < length; ++i) matches.push_back({base_++, comparison_++});
  }

  Row base_ = 0;
  Row comparison_ = 0;
};

}  // namespace

std::vector<Match> align(Keys base, Keys comparison) {
  Aligner aligner;
  aligner.align(base, comparison, 0);
  return std::move(aligner.matches);
}

}  // namespace rankscope::advisor
