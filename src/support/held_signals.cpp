#include "support/held_signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace rankscope {
namespace {

// A signal mask would not do: it is a thread's own, and libraries start threads too.
constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::mutex mutex;
int holders = 0;
std::array<struct sigaction, kSignals.size()> usualActions;
std::atomic<int> waiting = 0;  ///< a bit for each signal number

void putOff(int signal) {
  waiting |= 1 << signal;
}

}  // namespace

HeldSignals::HeldSignals() {
  const std::lock_guard lock(mutex);
  if (holders++ > 0) return;
  struct sigaction action {};
  action.sa_handler = putOff;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i)
    sigaction(kSignals[i], &action, &usualActions[i]);
}

HeldSignals::~HeldSignals() {
  const std::lock_guard lock(mutex);
  if (--holders > 0) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i)
    sigaction(kSignals[i], &usualActions[i], nullptr);
  const int came = waiting.exchange(0);
  for (const int signal : kSignals) {
    if ((came & (1 << signal)) != 0) kill(getpid(), signal);
  }
}

}  // namespace rankscope
