// The analyses that make up `-m all`, `communication_time` and `communication_matrix`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankscope/settings.hpp"

namespace rankscope::cluster {

inline constexpr const char* kJobInfo = "job_info";
inline constexpr const char* kGroupTable = "group_table";
inline constexpr const char* kGroupDocument = "group_document";
inline constexpr const char* kTimeTables = "time_tables";
inline constexpr const char* kTimeDocument = "time_document";
inline constexpr const char* kMatrixTable = "matrix_table";
inline constexpr const char* kMatrixDocument = "matrix_document";

bool isMode(std::string_view name);

/// Whether any format other than text is written.
bool exportsTables(const Settings& settings);

/// The text export holds the communication results as JSON documents, all others as tables.
std::vector<std::string> analysesOf(std::string_view mode, const Settings& settings);

}  // namespace rankscope::cluster
