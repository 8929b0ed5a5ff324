#include "input/discovery/captures.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace rankscope::input {
namespace {

int rankOf(const Candidate* candidate) {
  return candidate->dump.rank;
}

/// A capture as far as it is known.
class Growing {
 public:
  void add(Candidate* dump) {
    byRank_.emplace(rankOf(dump), dump);
    facts_.insert(dump->traits.facts.begin(), dump->traits.facts.end());
    worldSize_ = std::max(worldSize_, dump->traits.worldSize);
  }

  bool agreesWith(const Candidate& dump) const {
    const int world = dump.traits.worldSize;
    if (world > 0 && worldSize_ > 0 && world != worldSize_) return false;
    const int known = std::max(world, worldSize_);
    if (known > 0 && std::max(dump.dump.rank, byRank_.rbegin()->first) >= known) return false;
    return std::ranges::all_of(dump.traits.facts, [&](const Fact& fact) {
      const auto found = facts_.find(fact.first);
      return found == facts_.end() || found->second == fact.second;
    });
  }

  /// The member of the nearest rank, which is the likeliest to share a host, its clock and folder.
  const Candidate& neighbourOf(int rank) const {
    const auto above = byRank_.lower_bound(rank);
    if (above == byRank_.begin()) return *above->second;
    const auto below = std::prev(above);
    const bool isAbove = above != byRank_.end() && above->first - rank < rank - below->first;
    return *(isAbove ? above : below)->second;
  }

  Members members() const {
    Members all;
    for (const auto& entry : byRank_) all.push_back(entry.second);
    return all;
  }

 private:
  std::map<int, Candidate*> byRank_;
  std::unordered_map<std::uint64_t, std::uint64_t> facts_;
  int worldSize_ = 0;
};

/// Deals the dumps of one rank to the captures so far.
class Dealing {
 public:
  Dealing(const Members& dumps, std::vector<Growing>& captures)
      : dumps_(dumps), captures_(captures) {
    for (const Growing& capture : captures)
      neighbours_.push_back(&capture.neighbourOf(rankOf(dumps[0])));
    for (std::size_t dump = 0; dump < dumps.size(); ++dump) {
      for (std::size_t capture = 0; capture < captures.size(); ++capture) {
        const auto distance =
            distanceBetween(*dumps[dump], *neighbours_[capture], dumps.size() > 1);
        if (distance && captures[capture].agreesWith(*dumps[dump]))
          links_.emplace(Link(dump, capture), *distance);
      }
    }
  }

  void deal() {
    std::vector<Link> chosen = likeliestLinks();
    keepOrderOfTime(chosen);
    std::vector<bool> isDealt(dumps_.size());
    for (const auto& [dump, capture] : chosen) {
      captures_[capture].add(dumps_[dump]);
      isDealt[dump] = true;
    }
    for (std::size_t dump = 0; dump < dumps_.size(); ++dump) {
      if (!isDealt[dump]) captures_.emplace_back().add(dumps_[dump]);
    }
  }

 private:
  using Link = std::pair<std::size_t, std::size_t>;  ///< a dump and a capture

  /// The time zone that finds the most dumps a capture, and the nearest of those.
  int likeliestZone() const {
    std::map<int, std::set<std::size_t>> dumpsByZone{{0, {}}};
    for (const auto& [link, distance] : links_) dumpsByZone[distance.time.zone].insert(link.first);
    const auto support = [](const auto& zone) {
      return std::pair(zone.second.size(), -std::abs(zone.first));
    };
    return std::ranges::max_element(dumpsByZone, {}, support)->first;
  }

  std::vector<Link> likeliestLinks() const {
    // Within this, time cannot tell apart what ran side by side, such as serving engines.
    constexpr Ns kJitter = 30 * kSecond;
    const auto doubt = [&, zone = likeliestZone()](const auto* entry) {
      const auto& [link, d] = *entry;
      const Candidate& dump = *dumps_[link.first];
      return std::tuple(d.folders, d.steps, d.otherSettings, d.time.zone != zone, d.otherPlacement,
                        std::max(d.time.gap, kJitter), d.workerFields, d.pids, d.time.gap,
                        !dump.traits.isReadable, d.path,
                        dump.dump.path.size() + neighbours_[link.second]->dump.path.size());
    };
    std::vector<const decltype(links_)::value_type*> all;
    for (const auto& entry : links_) all.push_back(&entry);
    std::ranges::stable_sort(all, {}, doubt);

    std::vector<Link> chosen;
    std::vector<bool> isDealt(dumps_.size());
    std::vector<bool> isServed(captures_.size());
    for (const auto* entry : all) {
      const auto [dump, capture] = entry->first;
      if (isDealt[dump] || isServed[capture]) continue;
      isDealt[dump] = isServed[capture] = true;
      chosen.push_back(entry->first);
    }
    return chosen;
  }

  /// A host whose clock is ahead is nearest to the next capture. But on every clock the captures
  /// follow each other in the same order.
  void keepOrderOfTime(std::vector<Link>& chosen) const {
    const auto isAsGood = [&](Link present, std::size_t capture) {
      const auto other = links_.find({present.first, capture});
      return other != links_.end() && other->second.timeless() == links_.at(present).timeless() &&
             other->second.time.zone == links_.at(present).time.zone;
    };
    bool hasChanged = true;
    for (std::size_t pass = 0; hasChanged && pass < chosen.size(); ++pass) {
      hasChanged = false;
      for (Link& a : chosen) {
        for (Link& b : chosen) {
          const bool cross = timeOrder(*dumps_[a.first], *dumps_[b.first]) < 0 &&
                             timeOrder(*neighbours_[a.second], *neighbours_[b.second]) > 0;
          if (!cross || !isAsGood(a, b.second) || !isAsGood(b, a.second)) continue;
          std::swap(a.second, b.second);
          hasChanged = true;
        }
      }
    }
  }

  const Members& dumps_;
  std::vector<Growing>& captures_;
  std::vector<const Candidate*> neighbours_;  ///< one in each capture
  std::map<Link, Distance> links_;            ///< all that are possible
};

}  // namespace

std::vector<Members> sortIntoCaptures(const Members& dumps) {
  std::map<int, Members> byRank;
  for (Candidate* dump : dumps) byRank[rankOf(dump)].push_back(dump);
  std::vector<Members> ranks;
  ranks.reserve(byRank.size());
  for (auto& entry : byRank) ranks.push_back(std::move(entry.second));
  // The rank with the most dumps shows the most captures, before any can be taken for another.
  std::ranges::stable_sort(ranks, std::greater(), &Members::size);

  std::vector<Growing> growing;
  for (const Members& own : ranks) Dealing(own, growing).deal();
  std::vector<Members> captures(growing.size());
  std::ranges::transform(growing, captures.begin(), &Growing::members);
  return captures;
}

Members witnessesOf(const Members& dumps) {
  constexpr std::size_t kQuarters = 4;
  constexpr Ns kTogether = 10 * kSecond;
  std::set<Candidate*> witnesses;
  for (std::size_t i = 0; i <= kQuarters; ++i)
    witnesses.insert(dumps[(dumps.size() - 1) * i / kQuarters]);

  const auto moment = [](const Candidate* each) {
    const Capture& times = each->dump.capture;
    return std::pair(each->dump.producer, times.endedAt != 0 ? times.endedAt : times.namedAt);
  };
  const auto areApart = [&](const Candidate* a, const Candidate* b) {
    return moment(a).first != moment(b).first || moment(b).second - moment(a).second > kTogether;
  };
  Members byTime = dumps;
  std::ranges::stable_sort(byTime, {}, moment);
  for (auto first = byTime.begin(); first != byTime.end();) {
    auto end = std::adjacent_find(first, byTime.end(), areApart);
    if (end != byTime.end()) ++end;
    const auto [lowest, highest] = std::ranges::minmax_element(first, end, {}, rankOf);
    witnesses.insert({*lowest, *highest});
    first = end;
  }
  Members ascending(witnesses.begin(), witnesses.end());
  std::ranges::sort(ascending, {}, rankOf);
  return ascending;
}

std::vector<Members> takeCopies(std::vector<Members>& captures) {
  const auto worth = [](const Members& capture) {
    const auto readable = std::ranges::count_if(
        capture, [](const Candidate* each) { return each->isParsed && each->traits.isReadable; });
    return std::tuple(-readable, -std::ssize(capture), capture[0]->dump.format,
                      capture[0]->dump.path.size());
  };
  std::ranges::stable_sort(captures, {}, worth);
  std::map<int, Members> kept;
  const auto isKnown = [&](const Candidate* dump) {
    return std::ranges::any_of(kept[rankOf(dump)],
                               [&](const Candidate* other) { return areCopies(*dump, *other); });
  };
  std::vector<Members> copies;
  for (Members& capture : std::exchange(captures, {})) {
    const bool isCopy = std::ranges::all_of(capture, isKnown);
    if (!isCopy) {
      for (Candidate* dump : capture) kept[rankOf(dump)].push_back(dump);
    }
    (isCopy ? copies : captures).push_back(std::move(capture));
  }
  return copies;
}

}  // namespace rankscope::input
