#include "rankscope/phases.hpp"

#include <cstdint>

namespace rankscope::detail {
namespace {

/// The phase's place and the request's serial number, from 1.
using Heading = std::pair<std::uint64_t, std::uint64_t>;
constexpr std::size_t kHeadingBytes = 2 * sizeof(std::uint64_t);

}  // namespace

std::size_t Phase::placeIn(std::string_view request) {
  return unpack<Heading>(request).first;
}

Bytes Phase::heading() const {
  return pack(Heading(place_, ++requestsMade_));
}

std::shared_ptr<const void> Phase::unpackOnce(
    std::string_view request, std::shared_ptr<const void> (*unpackAll)(std::string_view)) const {
  const std::size_t serial = unpack<Heading>(request).second;
  const std::lock_guard lock(mutex_);
  if (serial != unpackedSerial_) {
    unpacked_ = unpackAll(request.substr(kHeadingBytes));
    unpackedSerial_ = serial;
  }
  return unpacked_;
}

Round::Round(Analysis& analysis)
    : number_(analysis.addRound([this](const Gathered& gathered, WorkerEmitter& out) {
        phases_.at(Phase::placeIn(gathered.request))(gathered, out);
      })) {}

std::size_t Round::add(Analysis::Combiner phase) {
  phases_.push_back(std::move(phase));
  return phases_.size() - 1;
}

}  // namespace rankscope::detail
