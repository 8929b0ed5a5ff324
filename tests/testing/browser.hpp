// Testing a page in headless Chromium, with a script that uses tests/report/web/browser.js.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "testing/command.hpp"

namespace rankscope::testing {

/// Whether Node.js, the packages of package.json and Chromium are there. Throws if they are absent
/// in CI, where those tests are required.
bool hasBrowser();

/// Runs `script`, which is below tests/report/web.
::testing::AssertionResult passesInBrowser(const std::string& script, const Arguments& arguments);

}  // namespace rankscope::testing

#define REQUIRE_BROWSER() \
  if (!::rankscope::testing::hasBrowser()) GTEST_SKIP() << "install chromium and run `npm ci`"
