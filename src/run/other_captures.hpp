// Diagnosing the captures whose tables are not written.
#pragma once

#include <memory>
#include <vector>

#include "diagnosis/captures/captures.hpp"
#include "engine/engine.hpp"
#include "rankscope/run.hpp"

namespace rankscope {

/// One after another, so that they take the memory of one. A capture that fails is inconclusive.
/// Adds their notices, each under its capture's name.
std::shared_ptr<const diagnosis::OtherCaptures> diagnoseOtherCaptures(
    engine::Engine& engine, const engine::Captures& captures, const Request& request,
    std::vector<Notice>& notices);

}  // namespace rankscope
