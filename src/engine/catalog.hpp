// The dumps of an input by capture, each with the processes that can read it.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/scheduler.hpp"
#include "input/dump.hpp"
#include "model/capture_label.hpp"

namespace rankscope::engine {

struct CatalogEntry {
  input::Dump dump;
  Candidates readers;
};

/// The selected ranks' dumps, ascending.
using Catalog = std::vector<CatalogEntry>;

struct CatalogedCapture {
  CaptureLabel label;
  Catalog catalog;  ///< empty if it is unparsed, or has none of the selected ranks
  std::vector<Notice> notices;
};

struct Captures {
  std::vector<CatalogedCapture> all;  ///< oldest first
  std::size_t chosen = 0;             ///< the one whose tables are written

  const Catalog& chosenCatalog() const { return all[chosen].catalog; }
};

/// See `Engine::findCaptures`.
Captures catalogInput(Scheduler& scheduler, const Settings& settings, std::vector<Notice>& notices);

}  // namespace rankscope::engine
