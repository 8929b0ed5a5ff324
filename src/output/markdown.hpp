// A table's declaration as Markdown, for the reference and for notebooks.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "output/shown_columns.hpp"

namespace rankscope::output {

/// `text` as code, on one line, whatever it holds.
std::string codeSpan(std::string_view text);

/// A Markdown table with each column's heading, type, unit and meaning.
std::string describeColumns(const TableSchema& schema, std::span<const ShownColumn> columns);

}  // namespace rankscope::output
