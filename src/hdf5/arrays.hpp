// Tables that are also written as two-dimensional arrays.
#pragma once

#include <span>

#include "objects.hpp"
#include "output/table_spool.hpp"

namespace rankscope::hdf5 {

struct ArrayView {
  const char* name;   ///< of its group
  const char* table;  ///< that it is made of
  void (*write)(hid_t group, const output::TableStream& table);
};

std::span<const ArrayView> arrayViews();

}  // namespace rankscope::hdf5
