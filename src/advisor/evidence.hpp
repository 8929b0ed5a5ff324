// Building the tables and sentences of findings.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "advisor/advice.hpp"
#include "rankscope/columns.hpp"

namespace rankscope::advisor {

/// The summaries' milliseconds. What no capture could hold is cut to a year.
inline Ns nsOfMs(double milliseconds) {
  return std::llround(std::clamp(milliseconds, 0.0, 3e10) * 1e6);
}

inline Column integerColumn(std::string name) {
  return {std::move(name), ColumnType::Integer};
}

inline Column realColumn(std::string name) {
  return {std::move(name), ColumnType::Real};
}

/// Null for a capture without step marks.
inline Cell stepCell(StepId step) {
  return step == kNoStep ? Cell() : Cell(step);
}

/// Without rows yet.
Evidence sheetOf(Text name, Columns columns);

/// `1 kernel` or `2 kernels`; in Chinese the number alone.
Text counted(std::int64_t count, std::string_view noun, std::string_view plural = "s");

/// Says so if only `listed` of `found` are in the evidence; else empty. Begins with a space.
Text listedOf(std::size_t listed, std::size_t found);

/// For a sentence: `MatMulV3 [4096,1024;1024,512]`.
std::string nameAndShapes(const Kernel& kernel);

/// Adds `item` to a list such as `a, b`.
void appendItem(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace rankscope::advisor
