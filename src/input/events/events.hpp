// Reading a rank's events, from whichever files hold them.
#pragma once

#include <vector>

#include "input/dump.hpp"
#include "input/open_databases.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// Fills the members of `profile` from `stepWindows` on, as far as `parts` asks for them and the
/// dump has them. `profile.info` and `profile.metadata` must be filled, and its events empty.
///
/// The profiler database is read if there is a sound one, else the text files; MindSpore's trace
/// comes before its database. Of the text files, the
/// kernel table gives kernels and communication ops; without it, ops come from the communication
/// summary; the trace gives the rest, and is opened only then. A value never depends on the other
/// parts asked for, but one that is documented as "with Part::..." may be absent without that part.
///
/// A file that cannot be read adds one `Severity::Unreadable` notice and gives no event at all, as
/// half a timeline would pass for an idle device. Only `LimitError` is thrown.
void readEvents(const Dump& dump, OpenDatabases& databases, Parts parts, bool force,
                RankProfile& profile, std::vector<Notice>& notices);

}  // namespace rankscope::input
