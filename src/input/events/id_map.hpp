// A map from the ids in a dump.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "rankscope/events.hpp"

namespace rankscope::input::events {

/// Ids come in runs that share their low bits, which an identity hash would pile up.
struct IdHash {
  std::size_t operator()(std::int64_t id) const noexcept {
    const std::uint64_t mixed = static_cast<std::uint64_t>(id) * 0x9E3779B97F4A7C15U;
    return mixed ^ (mixed >> 32);
  }
};

/// From an id to a row. Most ids count up from 0 and cost one array access; any other is hashed.
class RowsById {
 public:
  /// Expects about `count` ids.
  explicit RowsById(std::size_t count) : denseLimit_(8 * count + 4096) {}

  Row find(std::int64_t id) const {
    const auto index = static_cast<std::uint64_t>(id);
    if (index < dense_.size()) return dense_[index];
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? kNoRow : found->second;
  }

  /// `kNoRow` at first. Valid until the next id is added.
  Row& operator[](std::int64_t id) {
    const auto index = static_cast<std::uint64_t>(id);
    if (index >= denseLimit_) return sparse_.try_emplace(id, kNoRow).first.value();
    if (index >= dense_.size()) dense_.resize(std::min(2 * index + 64, denseLimit_), kNoRow);
    return dense_[index];
  }

 private:
  std::uint64_t denseLimit_;
  std::vector<Row> dense_;
  tsl::robin_map<std::int64_t, Row, IdHash> sparse_;
};

/// The row that the next element of `rows` will have.
Row nextRow(const auto& rows) {
  return static_cast<Row>(rows.size());
}

}  // namespace rankscope::input::events
