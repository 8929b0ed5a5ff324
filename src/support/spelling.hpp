// How values are spelled in the CSV and JSON files that are too large to build as documents.
#pragma once

#include <string>
#include <string_view>

namespace rankscope {

/// The shortest digits that read back as `value`, whole numbers with `.0`, as Python prints them.
void appendReal(std::string& out, double value);

/// In quotes only if it needs them.
void appendCsvField(std::string& out, std::string_view text);

/// In quotes. Bytes that are not UTF-8 become U+FFFD.
void appendJsonString(std::string& out, std::string_view text);

}  // namespace rankscope
