// Accounting for the whole of the mean rank's step.
#pragma once

#include "diagnosis/budget/sample.hpp"
#include "diagnosis/judge/pricing.hpp"

namespace rankscope::diagnosis {

/// It takes the coverage and the imbalances from `diagnosis`.
Budget budgetOf(const Job& job, const Sample& sample, const Prices& prices,
                const Diagnosis& diagnosis);

/// Absent unless every stage's kernels were read, with their shapes, and the chip is known.
std::optional<FlopUtilisation> utilisationOf(const Job& job, const Sample& sample, double stepUs);

}  // namespace rankscope::diagnosis
