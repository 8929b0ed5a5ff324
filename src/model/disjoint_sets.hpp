// Merging ranks into classes.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

namespace rankscope {

class DisjointSets {
 public:
  /// Adds `items` and puts them in one class.
  void join(std::span<const int> items);
  void join(int a, int b);
  bool contains(int item) const { return parents_.contains(item); }
  /// The lowest item of its class. Adds an unknown item as a class of its own.
  int find(int item);
  /// Each ascending, and ordered by their lowest items.
  std::vector<std::vector<int>> classes();

 private:
  auto forest();

  std::unordered_map<int, int> parents_;
  std::unordered_map<int, int> heights_;
  std::unordered_map<int, int> lowest_;  ///< by the root of each class
};

}  // namespace rankscope
