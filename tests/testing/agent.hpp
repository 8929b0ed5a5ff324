// Running the program as an agent does.
#pragma once

#include <nlohmann/json.hpp>

#include "testing/command.hpp"

namespace rankscope::testing {

using Json = nlohmann::json;

/// What the program prints for `arguments` and `--agent`, with `variables` (`NAME=value`) set.
Json askAgent(const Arguments& arguments, const Arguments& variables = {});

/// The row of `sheet`, a `{headers, data}`, that holds `key`, by heading. Null if there is none.
Json rowWith(const Json& sheet, const Json& key);

}  // namespace rankscope::testing
