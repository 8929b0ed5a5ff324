// The small JSON objects in MSTX messages and metadata.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace rankscope::recipes {

using JsonFields = std::map<std::string, std::string, std::less<>>;

/// The members that are strings or numbers, as text. Empty unless `json` is an object.
JsonFields jsonFields(std::string_view json);

}  // namespace rankscope::recipes
