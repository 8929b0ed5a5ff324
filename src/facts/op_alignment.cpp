#include "facts/op_alignment.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "facts/clocks.hpp"

namespace rankscope::matching {
namespace {

using Partners = std::vector<std::int32_t>;

constexpr int kSamples = 17;
/// Ends agree no better than this, in ns.
constexpr double kLeastScatter = 10'000;
/// Hosts that synchronise their clocks are no further apart, in ns.
constexpr double kUsualOffset = 200'000'000;

/// How steadily the ends of paired ops differ. A job repeats itself, so ops that are a step apart
/// differ by nearly the same time too; but its jitter adds up from one sample to the next.
struct Fit {
  int steps = -1;  ///< one less than the pairs that were sampled
  /// The mean logarithm of the change in that difference, in ns.
  double logScatter = 0;
  Ns offset = 0;
};

/// The log-odds of `rival` against `held`: by their scatter, and since small offsets are commoner.
double oddsOf(const Fit& rival, const Fit& held) {
  const auto surprise = [](const Fit& fit) {
    return std::log(kClockSlack + std::abs(static_cast<double>(fit.offset)));
  };
  return std::min(rival.steps, held.steps) * (held.logScatter - rival.logScatter) + surprise(held) -
         surprise(rival);
}

class Aligner {
 public:
  Aligner(std::span<const TimedOp> reference, std::span<const TimedOp> ops, Partners byName)
      : reference_(reference), ops_(ops), byName_(std::move(byName)) {}

  Alignment run(const ClockHints& hints) && {
    const auto named = ops_.size() - std::ranges::count(byName_, kNoPartner);
    for (const Ns offset : {hints.known.value_or(hints.likely), hints.known.value_or(0)}) {
      if (named == ops_.size() && namesEndTogether(offset)) return {std::move(byName_), offset};
    }
    const Fit names = fitOfNames(0, ops_.size());
    std::optional<Ns> other = hints.known;
    if (other && names.steps >= 0 && std::abs(*other - names.offset) <= kWidestSkew) other.reset();
    if (!hints.known) other = names.steps < 0 ? offsetWithoutNames() : offsetAgainst(names, named);
    if (!other && names.steps < 0) return {std::move(byName_), hints.likely};

    const Ns offset = other.value_or(names.offset);
    const std::size_t fitting = other ? 0 : namesThatFit(offset);
    if (fitting < std::min(ops_.size(), reference_.size())) {
      Partners byTime = pairByTime(offset);
      const auto paired = ops_.size() - std::ranges::count(byTime, kNoPartner);
      if (paired > fitting && 10 * paired >= 9 * recordedByBoth(offset))
        return {std::move(byTime), offset};
    }
    return {std::move(byName_), names.steps < 0 ? offset : names.offset};
  }

 private:
  /// Calls `visit(op)` for up to `kSamples` ops spread evenly over [first, last).
  static void forSamples(std::size_t first, std::size_t last, const auto& visit) {
    const std::size_t count = last - first;
    for (std::size_t i = 0; i < std::min<std::size_t>(count, kSamples); ++i)
      visit(first + (count <= kSamples ? i : i * (count - 1) / (kSamples - 1)));
  }

  Ns difference(std::size_t place, std::size_t op) const {
    return ops_[op].span.end - reference_[place].span.end;
  }
  /// Between their ends; the largest if there is no such op.
  Ns distance(std::size_t place, std::size_t op, Ns offset) const {
    if (place >= reference_.size() || op >= ops_.size()) return std::numeric_limits<Ns>::max();
    return std::abs(difference(place, op) - offset);
  }
  bool ranTogether(std::size_t place, std::size_t op, Ns offset) const {
    const Interval own = ops_[op].span;
    return overlap(reference_[place].span, {own.start - offset, own.end - offset}, kClockSlack);
  }

  /// Whether the sampled ops end nearer to their namesakes than to the ops beside those.
  bool namesEndTogether(Ns offset) const {
    bool together = true;
    forSamples(0, ops_.size(), [&](std::size_t op) {
      const auto place = static_cast<std::size_t>(byName_[op]);
      together = together && distance(place, op, offset) <=
                                 std::min({kWidestSkew, distance(place - 1, op, offset),
                                           distance(place + 1, op, offset)});
    });
    return together;
  }

  Fit fitOf(std::size_t first, std::size_t last, const auto& partnerOf) const {
    constexpr double kScatterOfOtherKinds = 1e9;
    Fit fit;
    double product = 1;
    double steadiest = std::numeric_limits<double>::max();
    double previous = 0;
    bool kindsAgreed = true;
    forSamples(first, last, [&](std::size_t op) {
      const std::ptrdiff_t place = partnerOf(op);
      if (place == kNoPartner) return;
      const auto current = static_cast<double>(difference(place, op));
      const double change = std::abs(current - std::exchange(previous, current));
      const bool kindsAgree = reference_[place].kind == ops_[op].kind;
      const bool isComparable = std::exchange(kindsAgreed, kindsAgree) && kindsAgree;
      if (++fit.steps > 0)
        product *= kLeastScatter + (isComparable ? change : kScatterOfOtherKinds);
      if (fit.steps > 0 && !(isComparable && change < steadiest)) return;
      if (fit.steps > 0) steadiest = change;
      fit.offset = difference(place, op);
    });
    fit.logScatter = std::log(product) / std::max(fit.steps, 1);
    return fit;
  }

  /// The same from several interleaved sets of samples, where there are ops enough.
  Fit closerFitOf(std::size_t first, std::size_t last, const auto& partnerOf) const {
    const std::size_t sets = std::clamp<std::size_t>((last - first) / kSamples, 1, 4);
    const std::size_t apart = (last - first) / (kSamples * sets);
    Fit pooled = fitOf(first, last - (sets - 1) * apart, partnerOf);
    for (std::size_t set = 1; set < sets; ++set) {
      const Fit fit = fitOf(first + set * apart, last - (sets - 1 - set) * apart, partnerOf);
      if (fit.steps <= 0) continue;
      pooled.steps += fit.steps;
      pooled.logScatter += (fit.logScatter - pooled.logScatter) * fit.steps / pooled.steps;
    }
    return pooled;
  }

  Fit fitOfNames(std::size_t first, std::size_t last) const {
    while (first < last && byName_[first] == kNoPartner) ++first;
    while (first < last && byName_[last - 1] == kNoPartner) --last;
    return closerFitOf(first, last, [&](std::size_t op) { return byName_[op]; });
  }

  /// The ops from `first` to `last`, paired in order with a stretch of the reference.
  struct Shift {
    Fit fit{};
    std::size_t first = 0;
    std::size_t last = 0;
    std::ptrdiff_t by = 0;
  };

  /// Of those that pair at least half of the shorter list.
  Shift bestShiftAgainst(const Fit& held) const {
    const std::ptrdiff_t least = (std::min(std::ssize(ops_), std::ssize(reference_)) + 1) / 2;
    Shift best;
    double bestOdds = std::numeric_limits<double>::lowest();
    for (auto shift = least - std::ssize(ops_); shift <= std::ssize(reference_) - least; ++shift) {
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
      const std::ptrdiff_t last = std::min(std::ssize(ops_), std::ssize(reference_) - shift);
      const Fit fit = fitOf(first, last, [&](std::ptrdiff_t op) { return op + shift; });
      const double odds = oddsOf(fit, held);
      if (odds <= bestOdds) continue;
      bestOdds = odds;
      best = {fit, static_cast<std::size_t>(first), static_cast<std::size_t>(last), shift};
    }
    best.fit = closerFitOf(best.first, best.last, [&](std::ptrdiff_t op) { return op + best.by; });
    return best;
  }

  /// The offset of a shift that fits clearly better than the names, of which `named` are shared.
  std::optional<Ns> offsetAgainst(const Fit& names, std::size_t named) const {
    // Ranks that start apart seldom end up with the very same names.
    const double oddsOfNames = named == ops_.size() && named == reference_.size() ? 7 : 4;
    const auto beats = [&](const Fit& rival, const Fit& held) {
      // The logarithm of a ratio of two samples of one noise has a deviation of about 1.2.
      const double chance = 3 * 1.2 * std::sqrt(std::min(rival.steps, held.steps));
      return oddsOf(rival, held) > oddsOfNames + chance;
    };
    if (!beats({names.steps, std::log(kLeastScatter), 0}, names)) return std::nullopt;
    const Shift best = bestShiftAgainst(names);
    // Some kinds of op end further apart than others, so the same ones are sampled for both.
    const Fit same = fitOfNames(best.first, best.last);
    const bool isBetter = beats(best.fit, names) && (same.steps < 0 || beats(best.fit, same));
    return isBetter ? std::optional(best.fit.offset) : std::nullopt;
  }

  /// The two may also have recorded different steps: clocks far apart need ends that agree closely.
  std::optional<Ns> offsetWithoutNames() const {
    const Fit best = bestShiftAgainst({kSamples, std::log(kWidestSkew), 0}).fit;
    const bool isSteady = best.steps >= 3 && best.logScatter < std::log(10 * kLeastScatter);
    if (!isSteady && std::abs(static_cast<double>(best.offset)) > kUsualOffset) return std::nullopt;
    return best.offset;
  }

  /// Clocks drift, so the offset follows the pairs.
  void follow(std::size_t place, std::size_t op, Ns& offset) const {
    if (!endsTogether(ops_[op].kind)) return;
    offset += std::clamp(difference(place, op) - offset, -kClockSlack, kClockSlack) / 8;
  }

  std::size_t namesThatFit(Ns offset) const {
    std::size_t fitting = 0;
    for (std::size_t op = 0; op < ops_.size(); ++op) {
      if (byName_[op] == kNoPartner) continue;
      if (endsTogether(ops_[op].kind) && !ranTogether(byName_[op], op, offset)) continue;
      follow(byName_[op], op, offset);
      ++fitting;
    }
    return fitting;
  }

  /// Walks both lists in step, and passes over an op that the other rank lacks.
  Partners pairByTime(Ns offset) const {
    Partners partners(ops_.size(), kNoPartner);
    bool isInStep = false;
    for (std::size_t place = 0, op = 0; place < reference_.size() && op < ops_.size();) {
      // Ops may follow each other faster than the ends of one agree, so one pair proves nothing.
      const auto isNearer = [&](std::size_t otherPlace, std::size_t otherOp) {
        return distance(otherPlace, otherOp, offset) < distance(place, op, offset) &&
               distance(otherPlace + 1, otherOp + 1, offset) <= distance(place + 1, op + 1, offset);
      };
      const OpKind kind = ops_[op].kind;
      isInStep = kind == reference_[place].kind &&
                 ((isInStep && !endsTogether(kind)) ||
                  (ranTogether(place, op, offset) && !isNearer(place + 1, op) &&
                   !isNearer(place, op + 1)));
      if (isInStep) {
        follow(place, op, offset);
        partners[op++] = static_cast<std::int32_t>(place++);
      } else {
        ++(difference(place, op) > offset ? place : op);
      }
    }
    return partners;
  }

  /// How many ops ended while both ranks were recording, by the list that has fewer.
  std::size_t recordedByBoth(Ns offset) const {
    const auto countIn = [](std::span<const TimedOp> list, std::span<const TimedOp> other, Ns by) {
      const Interval window{other.front().span.end + by, other.back().span.end + by};
      return std::ranges::count_if(list,
                                   [&](const TimedOp& op) { return window.holds(op.span.end); });
    };
    return std::min(countIn(ops_, reference_, offset), countIn(reference_, ops_, -offset));
  }

  std::span<const TimedOp> reference_;
  std::span<const TimedOp> ops_;
  Partners byName_;
};

}  // namespace

Alignment align(std::span<const TimedOp> reference, std::span<const TimedOp> ops,
                std::vector<std::int32_t> byName, const ClockHints& hints) {
  if (reference.empty() || ops.empty()) return {std::move(byName), hints.known.value_or(0)};
  return Aligner(reference, ops, std::move(byName)).run(hints);
}

}  // namespace rankscope::matching
