// The captures and their repeat offenders in verdict.json, in tables and on the terminal.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "diagnosis/captures/captures.hpp"

namespace rankscope::diagnosis {

/// Adds `captures` and `repeat_offenders`, and makes `outcome` cover them all. Does nothing if
/// there are none. `jsonOf` writes a verdict.
void addCaptures(const std::vector<CaptureVerdict>& captures,
                 const std::function<nlohmann::ordered_json(const Verdict&)>& jsonOf,
                 nlohmann::ordered_json& verdictFile);

const Schema& capturesSchema();
const Schema& offendersSchema();

/// Emits those tables and says a line for each capture and offender, if there are any.
void listCaptures(const std::vector<CaptureVerdict>& captures, Language language, Cluster& cluster);

}  // namespace rankscope::diagnosis
