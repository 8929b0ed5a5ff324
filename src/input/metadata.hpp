// What the training job recorded about itself. The readers throw `Error`.
#pragma once

#include <optional>
#include <string>

#include "rankscope/rank_info.hpp"
#include "support/sqlite.hpp"

namespace rankscope::input {

/// `profiler_metadata.json`.
Metadata readMetadataFile(const std::string& path);

/// Adds the keys of the table `META_DATA` that `metadata` lacks.
void completeMetadata(const sqlite::Database& profilerDb, Metadata& metadata);

/// Adds the key `key`, whose value is the JSON `text` from the file `path`, unless it is there.
void completeMetadata(std::string_view key, std::string_view text, const std::string& path,
                      Metadata& metadata);

/// The global rank that `profiler_metadata.json` shows its dump to have.
std::optional<int> readRankFromMetadata(const std::string& path);

}  // namespace rankscope::input
