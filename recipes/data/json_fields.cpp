#include "recipes/data/json_fields.hpp"

#include <nlohmann/json.hpp>

namespace rankscope::recipes {

JsonFields jsonFields(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  JsonFields fields;
  if (!document.is_object()) return fields;
  for (const auto& [name, value] : document.items()) {
    if (value.is_string()) fields.emplace(name, value.get<std::string>());
    if (value.is_number()) fields.emplace(name, value.dump());
  }
  return fields;
}

}  // namespace rankscope::recipes
