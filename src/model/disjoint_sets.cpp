#include "model/disjoint_sets.hpp"

#include <algorithm>

namespace rankscope {

void DisjointSets::join(std::span<const int> items) {
  for (const int item : items) join(items.front(), item);
}

void DisjointSets::join(int a, int b) {
  const int first = find(a);
  const int second = find(b);
  parents_[std::max(first, second)] = std::min(first, second);
}

int DisjointSets::find(int item) {
  auto node = parents_.try_emplace(item, item).first;
  while (node->second != node->first) {
    node->second = parents_[node->second];
    node = parents_.find(node->second);
  }
  return node->first;
}

std::vector<std::vector<int>> DisjointSets::classes() {
  std::map<int, std::vector<int>> byLowest;
  for (const auto& entry : parents_) byLowest[find(entry.first)].push_back(entry.first);
  std::vector<std::vector<int>> result;
  result.reserve(byLowest.size());
  for (auto& entry : byLowest) result.push_back(std::move(entry.second));
  return result;
}

}  // namespace rankscope
