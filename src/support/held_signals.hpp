// Finishing what must not be left half done before the process is ended.
#pragma once

namespace rankscope {

/// While any exists, SIGINT, SIGTERM, SIGHUP and SIGQUIT wait, whichever thread they reach. When
/// the last goes, a signal that came takes its usual course.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();
};

}  // namespace rankscope
