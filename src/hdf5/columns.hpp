// A table as a group with a dataset for each column.
#pragma once

#include "objects.hpp"
#include "output/table_spool.hpp"

namespace rankscope::hdf5 {

void writeColumns(hid_t parent, const output::TableStream& table);

}  // namespace rankscope::hdf5
