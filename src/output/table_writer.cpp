#include "output/table_writer.hpp"

#include <algorithm>

namespace rankscope::output {

bool matches(std::string_view pattern, std::string_view name) {
  if (!pattern.ends_with('*')) return name == pattern;
  return name.starts_with(pattern.substr(0, pattern.size() - 1));
}

bool Owned::ownsTable(std::string_view name) const {
  return std::any_of(tables.begin(), tables.end(),
                     [&](const Schema& table) { return matches(table->name, name); });
}

}  // namespace rankscope::output
