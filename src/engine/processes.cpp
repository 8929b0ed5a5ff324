#include "engine/processes.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <thread>

#include "engine/launch.hpp"
#include "engine/transport.hpp"
#include "support/module.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::engine {
namespace {

std::unique_ptr<Transport> loadTransport(const Launch& launch) {
  // The module then finds this one loaded. A program that has an MPI of its own keeps that.
  if (!launch.mpiLibrary.empty() && dlopen(kOpenMpiLibrary, RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
    dlopen(launch.mpiLibrary.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  const Text remedy = tr(
      "use Open MPI 4 or 5 and put its lib folder on LD_LIBRARY_PATH, or start rankscope without a "
      "launcher",
      "请使用 Open MPI 4 或 5 并将其 lib 目录加入 LD_LIBRARY_PATH，或不使用启动器运行 rankscope");
  const auto newTransport = reinterpret_cast<decltype(&rankscopeNewTransport)>(
      loadModule("mpi", "rankscopeNewTransport", remedy));
  std::unique_ptr<Transport> transport(newTransport());
  // Open MPI would start a job of its own in each process, or abort.
  if (launch.byHydra && transport->isOpenMpi()) refuseHydra();
  return transport;
}

}  // namespace

Processes::Processes() : threads_(usableCores()) {
  const Launch launch = howLaunched();
  remark_ = launch.remark;
  Transport::Place place;
  if (launch.offersMpi) {
    preferSharedMemory();
    transport_ = loadTransport(launch);
    place = transport_->join();
  }
  if (place.count == 1) transport_.reset();
  if (place.count < launch.processes) refuseUnjoined(launch);
  if (!transport_) return;
  self_ = place.self;
  count_ = place.count;
  const int nodeCores = static_cast<int>(std::thread::hardware_concurrency());
  threads_ = std::clamp(nodeCores / place.onThisNode, 1, threads_);
}

Processes::~Processes() = default;

void Processes::send(int to, Bytes frame) {
  transport_->send(to, std::move(frame));
}

std::optional<Bytes> Processes::poll() {
  return transport_ ? transport_->poll() : std::nullopt;
}

}  // namespace rankscope::engine
