#include "output/topic.hpp"

#include <algorithm>

#include "output/table_writer.hpp"

namespace rankscope::output {

std::size_t Topic::placeOf(std::string_view table) const {
  const auto declares = [&](const Schema& declared) { return matches(declared->name, table); };
  return std::find_if(tables.begin(), tables.end(), declares) - tables.begin();
}

Topic topicOf(std::span<const Topic> topics, const std::string& table) {
  const auto declares = [&](const Topic& t) { return t.placeOf(table) < t.tables.size(); };
  const auto found = std::find_if(topics.rbegin(), topics.rend(), declares);
  return found == topics.rend() ? Topic{table} : *found;
}

}  // namespace rankscope::output
