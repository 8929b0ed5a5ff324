// The cells of a notebook, made from the declarations of its tables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "output/shown_columns.hpp"
#include "output/topic.hpp"

namespace rankscope::output {

struct NotebookTable {
  Schema schema;
  std::string file;  ///< a CSV file
  std::vector<ShownColumn> columns;
};

/// The text of an .ipynb file that explains, shows and plots each table.
std::string notebookOf(const Topic& topic, std::span<const NotebookTable> tables);

}  // namespace rankscope::output
