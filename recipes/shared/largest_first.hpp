// Rows of all ranks in one descending order, though no process holds them all: each band of
// scores is sorted by its owner, and the bands follow each other as their keys do.
//
// A row type has `double score() const` and `serialize`. Equal scores stay in rank order.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <vector>

#include "rankscope/phases.hpp"

namespace rankscope::recipes {

/// From `map`.
template <typename Scored>
void sendByScore(std::vector<Scored> rows, const Channel<std::vector<Scored>>& channel,
                 WorkerEmitter& out) {
  // Positive doubles order as their bits do; the exponent and one bit more make half an octave.
  constexpr int kBandShift = 51;
  constexpr std::uint64_t kLastBand = 0xFFF;
  std::map<std::uint64_t, std::vector<Scored>> bands;
  for (Scored& row : rows) {
    const double score = row.score() > 0 ? row.score() : 0;
    bands[kLastBand - (std::bit_cast<std::uint64_t>(score) >> kBandShift)].push_back(
        std::move(row));
  }
  for (const auto& [band, members] : bands) channel.send(fmt::format("{:04}", band), members, out);
}

/// In a `Combine`: one band, the largest score first.
template <typename Scored>
std::vector<Scored> largestFirst(const Received<std::vector<Scored>>& band) {
  std::vector<Scored> rows;
  for (std::size_t i = 0; i < band.size(); ++i) {
    std::vector<Scored> more = band.value(i);
    std::move(more.begin(), more.end(), std::back_inserter(rows));
  }
  std::ranges::stable_sort(rows, std::greater(), &Scored::score);
  return rows;
}

}  // namespace rankscope::recipes
