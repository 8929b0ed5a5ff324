// A map that keeps its keys in the order in which they came.
#pragma once

#include <map>
#include <utility>
#include <vector>

namespace rankscope::advisor {

template <typename Key, typename Value>
class OrderedMap {
 public:
  /// Valid until the next key is added.
  Value& operator[](const Key& key) {
    const auto [place, isNew] = places_.try_emplace(key, entries_.size());
    if (isNew) entries_.emplace_back(key, Value{});
    return entries_[place->second].second;
  }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::map<Key, std::size_t> places_;
  std::vector<std::pair<Key, Value>> entries_;
};

}  // namespace rankscope::advisor
