// What the checks of cube, attention and vector kernels have in common: kernels of one name and
// shapes are unaligned, else bound by a pipe, else have headroom.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "advisor/check.hpp"

namespace rankscope::advisor {

struct KernelGroup {
  const Kernel* first = nullptr;
  std::vector<Row> rows{};
  Ns time = 0;

  double mean(const Counter& counter) const;
};

/// The kernels with shapes that `selects` takes, by name and shapes, in order of appearance. Throws
/// `Inapplicable` if no kernel has shapes.
std::vector<KernelGroup> groupKernels(const RankView& rank,
                                      const std::function<bool(const Kernel&)>& selects);

struct Pipe {
  const char* name;
  double busy;     ///< share of the kernel's time
  double boundAt;  ///< the share from which it limits the kernel
};

struct SurveyRules {
  std::size_t listed;
  double recoverable;

  explicit SurveyRules(const Rule& rules)
      : listed(rules["listed"].whole(1)), recoverable(rules["recoverable"].number()) {}
};

class PipeSurvey {
 public:
  PipeSurvey(const RankView& rank, SurveyRules rules) : rank_(rank), rules_(rules) {}

  void addUnaligned(const KernelGroup& group, const Text& why);
  /// A group without any counts, whose counters were lost, is left out.
  void addAligned(const KernelGroup& group, std::span<const Pipe> pipes);

  /// Absent if nothing was added. `family` names the kernels: "matmul".
  std::optional<Hit> finish(const Text& title, const Text& family, const Text& howToAlign) &&;

 private:
  struct Entry {
    const KernelGroup* group;
    double size;  ///< orders the entries of a class
    Text detail;
  };

  void count(const KernelGroup& group, double wastedShare);
  void list(std::vector<Entry>& entries, const Text& heading, Evidence& evidence) const;

  const RankView& rank_;
  SurveyRules rules_;
  std::vector<Entry> unaligned_;
  std::vector<Entry> bound_;
  std::vector<Entry> withHeadroom_;
  Hit hit_;
};

}  // namespace rankscope::advisor
