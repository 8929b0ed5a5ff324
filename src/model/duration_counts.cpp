#include "model/duration_counts.hpp"

#include <algorithm>
#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>

namespace rankscope {
namespace {

constexpr unsigned kDigitBits = 7;
constexpr std::uint64_t kMore = 1U << kDigitBits;

void sortDurations(std::vector<Ns>& durations) {
  if (std::ranges::is_sorted(durations)) return;
  boost::sort::spreadsort::integer_sort(durations.begin(), durations.end());
}

}  // namespace

// Gaps are unsigned and wrap around, so that a negative duration survives too.
void appendPacked(std::string& bytes, std::vector<Ns> durations) {
  sortDurations(durations);
  std::uint64_t previous = 0;
  for (const Ns duration : durations) {
    std::uint64_t gap = static_cast<std::uint64_t>(duration) - previous;
    previous += gap;
    for (; gap >= kMore; gap >>= kDigitBits) bytes += static_cast<char>(gap | kMore);
    bytes += static_cast<char>(gap);
  }
}

std::vector<Ns> unpackDurations(std::string_view bytes) {
  std::vector<Ns> durations;
  durations.reserve(bytes.size());
  std::uint64_t value = 0;
  unsigned shift = 0;
  for (const unsigned char byte : bytes) {
    value += (byte % kMore) << shift;
    shift = byte < kMore ? 0 : shift + kDigitBits;
    if (shift == 0) durations.push_back(static_cast<Ns>(value));
  }
  return durations;
}

void DurationCounts::add(std::span<const Ns> durations) {
  constexpr std::size_t kLeastBatch = 4096;
  pending_.insert(pending_.end(), durations.begin(), durations.end());
  // A merge passes over all runs, so it waits for as many durations.
  if (pending_.size() >= std::max(kLeastBatch, runs_.size())) mergePending();
}

void DurationCounts::mergePending() {
  sortDurations(pending_);
  std::vector<Run> merged;
  auto earlier = runs_.begin();
  for (const Ns value : pending_) {
    while (earlier != runs_.end() && earlier->value <= value) merged.push_back(*earlier++);
    if (merged.empty() || merged.back().value != value) merged.push_back({value});
    ++merged.back().count;
  }
  merged.insert(merged.end(), earlier, runs_.end());
  runs_ = std::move(merged);
  pending_.clear();
}

double DurationCounts::valueAt(std::uint64_t place) const {
  for (const auto [value, count] : runs_) {
    if (place < count) return static_cast<double>(value);
    place -= count;
  }
  return static_cast<double>(runs_.back().value);
}

Statistics DurationCounts::statistics() {
  if (runs_.empty()) {
    sortDurations(pending_);
    return summarize({pending_.begin(), pending_.end()});
  }
  mergePending();
  // One by one, as multiplying by the count would round differently.
  const auto sumOf = [&](auto term) {
    double sum = 0;
    for (const auto [value, count] : runs_) {
      for (std::uint64_t i = 0; i < count; ++i) sum += term(static_cast<double>(value));
    }
    return sum;
  };
  Statistics result;
  for (const Run& run : runs_) result.count += run.count;
  result.sum = sumOf([](double value) { return value; });
  result.mean = result.sum / static_cast<double>(result.count);
  result.squaredDeviations =
      sumOf([&](double value) { return (value - result.mean) * (value - result.mean); });

  const auto quantileAt = [&](double q) {
    const double position = q * static_cast<double>(result.count - 1);
    const auto below = static_cast<std::uint64_t>(position);
    return quantile(std::array{valueAt(below), valueAt(below + 1)},
                    position - static_cast<double>(below));
  };
  result.min = quantileAt(0);
  result.q1 = quantileAt(0.25);
  result.median = quantileAt(0.5);
  result.q3 = quantileAt(0.75);
  result.max = quantileAt(1);
  return result;
}

}  // namespace rankscope
