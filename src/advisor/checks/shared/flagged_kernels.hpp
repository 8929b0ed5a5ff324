// What the checks that list single kernels have in common.
#pragma once

#include <vector>

#include "advisor/check.hpp"

namespace rankscope::advisor {

/// A hit that counts the kernels in `rows`, and adds their time and the costliest of them to
/// `problem`. Leaves in `rows` those to list, longest first.
Hit hitOfKernels(const RankView& rank, std::vector<Row>& rows, const Text& problem);

/// Adds the remedy of AOE tuning, and the names for its file. `rows` are the longest first.
void adviseTuning(const RankView& rank, const std::vector<Row>& rows, Hit& hit);

/// Shapes, data types and formats of the inputs, then of the outputs.
Columns tensorColumns();

/// Appends a row: `before`, the cells of `tensorColumns`, then `after`.
void addKernelRow(Table& table, std::initializer_list<Cell> before, const Kernel& kernel,
                  std::initializer_list<Cell> after = {});

}  // namespace rankscope::advisor
