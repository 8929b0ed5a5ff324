// Choosing the few that matter most. Ties keep their order, so a choice is the same in every run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace rankscope {

/// The first `count`, or all if there are fewer; by default as many as a summary shows.
auto leading(auto& items, std::size_t count = 3) {
  return std::span(items).first(std::min(count, items.size()));
}

/// Orders `items` by rising `key` and keeps the first `limit`.
template <typename T, typename Key>
void keepFirst(std::vector<T>& items, std::size_t limit, const Key& key) {
  std::vector<std::pair<std::decay_t<std::invoke_result_t<Key, const T&>>, std::size_t>> order;
  order.reserve(items.size());
  for (const T& item : items) order.emplace_back(std::invoke(key, item), order.size());
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(limit, order.size()));
  std::nth_element(order.begin(), end, order.end());
  std::sort(order.begin(), end);

  std::vector<T> kept;
  kept.reserve(end - order.begin());
  for (auto place = order.begin(); place != end; ++place) {
    kept.push_back(std::move(items[place->second]));
  }
  items = std::move(kept);
}

/// The same by falling `size`, which is a number.
template <typename T>
void keepLargest(std::vector<T>& items, std::size_t limit, const auto& size) {
  keepFirst(items, limit,
            [&](const T& item) { return -static_cast<double>(std::invoke(size, item)); });
}

}  // namespace rankscope
