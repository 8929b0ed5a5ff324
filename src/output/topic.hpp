// Which tables belong together.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope::output {

/// Tables that are read together, as one workbook or notebook: a recipe's, or the cluster modes'.
struct Topic {
  std::string name;
  std::string summary{};
  std::vector<Schema> tables{};

  /// Its index in `tables`, or their count if it is not among them.
  std::size_t placeOf(std::string_view table) const;
};

/// The last that declares `table`, or else one that holds it alone.
Topic topicOf(std::span<const Topic> topics, const std::string& table);

/// `tables`, which are by name, sorted into their topics in the order in which those declare them.
template <typename T>
std::vector<std::pair<Topic, std::vector<T>>> byTopic(std::span<const Topic> topics,
                                                      const std::map<std::string, T>& tables) {
  std::map<std::string, std::multimap<std::size_t, std::string>> names;
  for (const auto& table : tables) {
    const Topic topic = topicOf(topics, table.first);
    names[topic.name].emplace(topic.placeOf(table.first), table.first);
  }
  std::vector<std::pair<Topic, std::vector<T>>> sorted;
  for (const auto& topic : names) {
    sorted.push_back({topicOf(topics, topic.second.begin()->second), {}});
    for (const auto& name : topic.second) sorted.back().second.push_back(tables.at(name.second));
  }
  return sorted;
}

}  // namespace rankscope::output
