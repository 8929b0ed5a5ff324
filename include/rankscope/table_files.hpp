// Tables as files of an analysis's own, at a path from `Emitter::stageFile`. The functions follow
// the columns' text headings, divisors and hiding, throw `Error`, and may run on many threads.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "rankscope/table.hpp"

namespace rankscope {

void writeCsv(const std::string& path, const Table& table);

/// Passes one or more batches of a table to its argument, so that the whole is never in memory.
using Batches = std::function<void(const std::function<void(const Table&)>&)>;
void writeCsv(const std::string& path, const Batches& batches);

/// A sheet for each table, under its name: cut to Excel's 31 characters and made unique.
void writeWorkbook(const std::string& path, std::span<const Table> sheets);

}  // namespace rankscope
