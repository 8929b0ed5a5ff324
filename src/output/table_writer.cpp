#include "output/table_writer.hpp"

#include <algorithm>

namespace rankscope::output {

bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return name == pattern;
  return name.starts_with(pattern.substr(0, star)) &&
         name.substr(star).ends_with(pattern.substr(star + 1));
}

bool Owned::ownsTable(std::string_view name) const {
  return std::any_of(tables.begin(), tables.end(),
                     [&](const Schema& table) { return matches(table->name, name); });
}

}  // namespace rankscope::output
