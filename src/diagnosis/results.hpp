// The diagnosis as verdict.json and as tables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "diagnosis/captures/captures.hpp"
#include "diagnosis/step/report.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::diagnosis {

inline constexpr const char* kVerdictFile = "verdict.json";

std::vector<Schema> resultSchemas();

/// On one line if `indent` is negative.
std::string toJson(const Diagnosis& diagnosis, const std::vector<CaptureVerdict>& captures,
                   Language language, int indent);

Table verdictTable(const Diagnosis& diagnosis, Language language);
Table waitingTable(const std::map<StepId, StepReport>& steps);

}  // namespace rankscope::diagnosis
