// Random numbers that are the same on every platform, which those of <random> are not.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

namespace rankscope::simulation {

/// Each source has streams of its own, so that a change to one leaves the others' draws alone.
enum class Source : std::uint8_t {
  Scenario,
  Step,
  Start,
  Sequence,
  Expert,
  Device,
  Host,
  Clock,
  Process,
  Link,
  Transfer,
  Plane,
  Fault,
  Counter,
  IdleClock,
  Documents,
  Jitter,
  Tail,
  Stall,
  Burst,
  Turn,
  Sample,
};

/// A SplitMix64 stream, named by a seed, a source and any number of integer keys.
class Noise {
 public:
  template <typename... Keys>
  Noise(std::uint64_t seed, Source source, Keys... keys) : state_(seed) {
    absorb(static_cast<std::uint64_t>(source));
    (absorb(static_cast<std::uint64_t>(keys)), ...);
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double between(double low, double high) { return low + (high - low) * uniform(); }
  /// In [0, count).
  int below(std::uint64_t count) { return static_cast<int>(bits() % count); }
  bool chance(double probability) { return uniform() < probability; }

  template <typename Value>
  Value oneOf(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  /// Bell-shaped about 1, and within 3.5 deviations of it: the sum of four uniform draws.
  double around1(double deviation) {
    constexpr double kDeviationOfSum = 65536 / 1.7320508;
    const std::uint64_t draws = bits();
    const auto sum = static_cast<double>((draws & 0xffff) + (draws >> 16 & 0xffff) +
                                         (draws >> 32 & 0xffff) + (draws >> 48));
    return 1 + deviation * (sum - 2 * 65535) / kDeviationOfSum;
  }

  /// 1, except with that `probability`: then up to `most`, by a Pareto law of index 2 whose excess
  /// has the mean `scale`.
  double heavyTail(double probability, double scale, double most) {
    if (probability == 0 || !chance(probability)) return 1;
    return std::min(most, 1 + scale * (1 / std::sqrt(1 - uniform()) - 1));
  }

 private:
  void absorb(std::uint64_t key) { state_ = bits() ^ key; }

  std::uint64_t state_;
};

}  // namespace rankscope::simulation
