#include "model/disjoint_sets.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/property_map.hpp>
#include <map>

namespace rankscope {

auto DisjointSets::forest() {
  return boost::disjoint_sets(boost::make_assoc_property_map(heights_),
                              boost::make_assoc_property_map(parents_));
}

void DisjointSets::join(std::span<const int> items) {
  for (const int item : items) join(items.front(), item);
}

void DisjointSets::join(int a, int b) {
  const int lowest = std::min(find(a), find(b));
  forest().union_set(a, b);
  lowest_[forest().find_set(a)] = lowest;
}

int DisjointSets::find(int item) {
  if (lowest_.try_emplace(item, item).second) forest().make_set(item);
  return lowest_[forest().find_set(item)];
}

std::vector<std::vector<int>> DisjointSets::classes() {
  std::map<int, std::vector<int>> byLowest;
  for (const auto& entry : parents_) byLowest[find(entry.first)].push_back(entry.first);
  std::vector<std::vector<int>> result;
  result.reserve(byLowest.size());
  for (auto& entry : byLowest) std::ranges::sort(result.emplace_back(std::move(entry.second)));
  return result;
}

}  // namespace rankscope
