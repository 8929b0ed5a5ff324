// What the user asked of a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rankscope/options.hpp"
#include "rankscope/rank_info.hpp"
#include "rankscope/text.hpp"

namespace rankscope {

enum class Export : std::uint8_t { Db, Text, Notebook, Hdf5, Xlsx };

/// The options by which the user chose an input. Those of a baseline have other names.
struct OptionNames {
  std::string input = "-d";
  std::string ranks = "--rank_list";
  std::string step = "--step_id";

  void serialize(auto& archive) { archive(input, ranks, step); }
};

struct Settings {
  std::string input{};   ///< each process resolves it against its own working folder
  std::string output{};  ///< the parent of `cluster_analysis_output`; empty for the input folder
  std::vector<int> ranks{};  ///< ascending; empty for all
  std::optional<StepId> step{};
  /// Empty to follow the input: Db if any rank has database files, else Text. Analyses see the
  /// formats that were chosen.
  std::vector<Export> exports{};
  bool force = false;  ///< lifts the limits on file size
  Language language = Language::English;
  Options options{};  ///< the analyses' own; each sees them with its defaults filled in
  /// The analyses whose results this run writes. The engine fills it in.
  std::vector<std::string> selected{};
  std::vector<std::string> moreInputs{};  ///< searched together with `input`
  /// The name or number of one of the input's captures. All are diagnosed; the other results are
  /// of this one or, if it is empty, of the newest.
  std::string capture{};
  OptionNames optionNames{};  ///< for messages

  /// `input`, then `moreInputs`.
  std::vector<std::string> inputs() const;
  bool exportsAs(Export format) const;
  bool selects(int rank) const;

  void serialize(auto& archive) {
    archive(input, output, ranks, step, exports, force, language, options, selected, moreInputs,
            capture, optionNames);
  }
};

}  // namespace rankscope
