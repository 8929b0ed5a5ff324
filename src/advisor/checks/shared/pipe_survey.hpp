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
  Ns exposed = 0;  ///< the part of it that no other kernel hides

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

/// A sheet with a row for each group: `Type`, `Description`, and its name, shapes and times.
class GroupSheet {
 public:
  explicit GroupSheet(const Text& title);

  /// `busiest` is null if no pipe was counted.
  void add(const KernelGroup& group, const Text& type, const Text& description, double stakeNs,
           const Pipe* busiest);
  Evidence take() && { return std::move(evidence_); }

 private:
  Evidence evidence_;
};

class PipeSurvey {
 public:
  PipeSurvey(const RankView& rank, SurveyRules rules) : rank_(rank), rules_(rules) {}

  /// `misalignment` is empty if the shapes are aligned. An aligned group without any counts, whose
  /// counters were lost, is left out.
  void add(const KernelGroup& group, std::span<const Pipe> pipes, const Text& misalignment = {});

  /// Absent if nothing was added. `family` names the kernels: "matmul".
  std::optional<Hit> finish(const Text& title, const Text& family, const Text& howToAlign) &&;

 private:
  enum State : std::uint8_t { Unaligned, Bound, HasHeadroom };
  struct Entry {
    const KernelGroup* group;
    State state;
    Text detail;
    double stakeNs;
    Pipe busiest;
  };

  std::size_t count(State state) const;
  Evidence list(const Text& title);

  const RankView& rank_;
  SurveyRules rules_;
  std::vector<Entry> entries_;
};

}  // namespace rankscope::advisor
