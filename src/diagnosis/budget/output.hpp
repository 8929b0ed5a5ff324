// The budget and the opportunities in `verdict.json` and as tables.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "diagnosis/verdict.hpp"
#include "rankscope/table.hpp"

namespace rankscope::diagnosis {

const Schema& budgetSchema();
const Schema& opportunitiesSchema();
Table budgetTable(const Diagnosis& diagnosis);
Table opportunitiesTable(const Diagnosis& diagnosis, Language language);

nlohmann::ordered_json jsonOf(const Budget& budget);
/// Adds `budget`, `mfu` and `opportunities`.
void addBudget(const Diagnosis& diagnosis, Language language, nlohmann::ordered_json& json);

}  // namespace rankscope::diagnosis
