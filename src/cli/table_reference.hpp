// The reference of all tables, as Markdown made from their declarations.
#pragma once

#include <string>

#include "output/topic.hpp"

namespace rankscope::cli {

std::string describeTables(const output::Topic& topic);

/// The text of docs/tables.md.
std::string tableReference();

}  // namespace rankscope::cli
