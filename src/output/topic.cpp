#include "output/topic.hpp"

#include <algorithm>

#include "output/table_writer.hpp"

namespace rankscope::output {

std::size_t Topic::placeOf(std::string_view table) const {
  const auto declares = [&](const Schema& declared) { return matches(declared->name, table); };
  return std::find_if(tables.begin(), tables.end(), declares) - tables.begin();
}

Topic topicOf(std::span<const Topic> topics, const std::string& table) {
  for (auto topic = topics.rbegin(); topic != topics.rend(); ++topic) {
    if (topic->placeOf(table) < topic->tables.size()) return *topic;
  }
  return {table};
}

}  // namespace rankscope::output
