#include <tsl/robin_map.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "facts/op_alignment.hpp"

namespace rankscope {
namespace {

using namespace matching;

/// Takes a group's members one at a time, and aligns each with all that those before it recorded.
class Collectives {
 public:
  explicit Collectives(std::span<const Member> members) : members_(members) {}

  std::vector<std::vector<OpRef>> match() && {
    for (std::uint32_t member = 0; member < members_.size(); ++member) add(member);
    return std::move(instances_);
  }

 private:
  void add(std::uint32_t index) {
    const Member& member = members_[index];
    std::vector<TimedOp> ops;
    std::vector<std::uint32_t> rows;
    ops.reserve(member.ops.size());
    rows.reserve(member.ops.size());
    for (std::uint32_t row = 0; row < member.ops.size(); ++row) {
      if (isPointToPoint(member.ops[row].kind)) continue;
      ops.push_back(member.ops[row]);
      rows.push_back(row);
    }
    if (ops.empty()) return;
    if (reference_.empty()) referenceClock_ = member.clockOffset;
    ClockHints hints{.likely = lastOffset_};
    if (referenceClock_ && member.clockOffset) hints.known = *member.clockOffset - *referenceClock_;
    const auto [partners, offset] = align(reference_, ops, namesakesOf(ops), hints);
    lastOffset_ = offset;

    const std::size_t before = reference_.size();
    for (std::size_t op = 0; op < ops.size(); ++op) {
      if (partners[op] != kNoPartner) {
        instances_[instanceAt_[partners[op]]].push_back({index, rows[op]});
        continue;
      }
      const Interval span = ops[op].span;
      reference_.push_back({{span.start - offset, span.end - offset}, ops[op].name, ops[op].kind});
      instanceAt_.push_back(instances_.size());
      instances_.emplace_back().reserve(std::min<std::size_t>(members_.size() - index, 64));
      instances_.back().push_back({index, rows[op]});
    }
    if (before > 0 && reference_.size() > before) sortReference();
  }

  /// Their places in the reference. The k-th op of a name takes the k-th place of that name.
  std::vector<std::int32_t> namesakesOf(std::span<const TimedOp> ops) const {
    std::vector<std::int32_t> places(ops.size(), kNoPartner);
    if (std::ranges::equal(ops, reference_, {}, &TimedOp::name, &TimedOp::name)) {
      std::iota(places.begin(), places.end(), 0);
      return places;
    }
    tsl::robin_map<std::uint64_t, std::int32_t> firstFree(2 * reference_.size());
    std::vector<std::int32_t> next(reference_.size());
    for (auto place = static_cast<std::int32_t>(reference_.size()) - 1; place >= 0; --place) {
      const auto entry = firstFree.try_emplace(reference_[place].name, kNoPartner).first;
      next[place] = std::exchange(entry.value(), place);
    }
    for (std::size_t op = 0; op < ops.size(); ++op) {
      const auto entry = firstFree.find(ops[op].name);
      if (entry == firstFree.end() || entry->second == kNoPartner) continue;
      places[op] = std::exchange(entry.value(), next[entry->second]);
    }
    return places;
  }

  void sortReference() {
    std::vector<std::pair<TimedOp, std::size_t>> both;
    both.reserve(reference_.size());
    for (std::size_t i = 0; i < reference_.size(); ++i)
      both.emplace_back(reference_[i], instanceAt_[i]);
    std::ranges::stable_sort(both, {}, [](const auto& entry) { return entry.first.span.start; });
    for (std::size_t i = 0; i < both.size(); ++i) std::tie(reference_[i], instanceAt_[i]) = both[i];
  }

  std::span<const Member> members_;
  std::vector<std::vector<OpRef>> instances_;
  /// The first op of each instance, by start, on the clock of the first member that has any.
  std::vector<TimedOp> reference_;
  std::vector<std::size_t> instanceAt_;  ///< parallel to `reference_`
  std::optional<Ns> referenceClock_;
  Ns lastOffset_ = 0;
};

}  // namespace

std::uint64_t nameKey(std::string_view opName) {
  return std::hash<std::string_view>{}(opName);
}

std::vector<std::vector<OpRef>> matchCollectives(std::span<const Member> members) {
  return Collectives(members).match();
}

}  // namespace rankscope
