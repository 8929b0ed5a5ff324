#include "engine/survey.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace rankscope::engine {
namespace {

using input::Listing;
using Paths = std::set<std::string, std::less<>>;

/// The processes that share one view.
struct Viewers {
  std::vector<int> all;
  std::vector<std::vector<int>> bySite;  ///< the first site is that of the first process
  Paths branches;
};

/// The group of `key`, which is added at the end if it is new.
template <typename Group>
Group& groupOf(const std::string& key, std::map<std::string, std::size_t>& places,
               std::vector<Group>& groups) {
  const auto [place, isNew] = places.emplace(key, groups.size());
  return isNew ? groups.emplace_back() : groups[place->second];
}

std::vector<Viewers> findViews(Scheduler& scheduler, const std::string& path) {
  std::vector<Viewers> views;
  std::map<std::string, std::size_t> viewPlaces;
  std::map<std::string, std::map<std::string, std::size_t>> sitePlaces;
  const std::vector<Bytes> answers = scheduler.askAll({.work = Work::Identify, .request = path});
  for (int process = 0; process < scheduler.processCount(); ++process) {
    const auto [threads, seen] = unpack<Identity>(answers[process]);
    scheduler.setThreads(process, threads);
    if (seen.view.empty()) continue;
    Viewers& viewers = groupOf(seen.view, viewPlaces, views);
    viewers.all.push_back(process);
    groupOf(seen.site, sitePlaces[seen.view], viewers.bySite).push_back(process);
    viewers.branches.insert(seen.mounts.begin(), seen.mounts.end());
  }
  return views;
}

bool isOnBranch(std::string_view path, const Paths& branches) {
  for (; !path.empty(); path = path.substr(0, path.rfind('/'))) {
    if (branches.contains(path)) return true;
  }
  return false;
}

/// Moves the dumps that lie on `branches` to a listing of their own.
Listing takeBranches(Listing& whole, const Paths& branches) {
  Listing taken;
  const auto rest = std::stable_partition(
      whole.dumps.begin(), whole.dumps.end(),
      [&](const input::Dump& dump) { return !isOnBranch(dump.path, branches); });
  std::move(rest, whole.dumps.end(), std::back_inserter(taken.dumps));
  whole.dumps.erase(rest, whole.dumps.end());
  return taken;
}

/// A link that leads nowhere on one node is no fault if it leads to dumps on another.
void dropWhatOthersFound(Listing& listing, std::span<const Listing> others) {
  Paths found;  // each with a slash, so that those in one folder follow each other
  for (const Listing& other : others) {
    for (const input::Dump& dump : other.dumps) found.insert(dump.path + '/');
  }
  const auto wasFound = [&](const std::string& path) {
    const auto first = found.lower_bound(path + '/');
    return first != found.end() && isWithin(*first, path);
  };
  std::erase_if(listing.notices, [&](const Notice& notice) { return wasFound(notice.file); });
  std::erase_if(listing.unparsed, [&](const input::Dump& dump) { return wasFound(dump.path); });
}

void addView(Scheduler& scheduler, const std::string& path, Viewers viewers, Sight sight,
             Survey& survey) {
  const auto add = [&](Listing listing, std::vector<int> processes) {
    survey.listings.push_back(std::move(listing));
    survey.viewers.push_back(std::move(processes));
  };
  for (const Branch& branch : sight.branches) viewers.branches.insert(branch.path);
  if (!viewers.branches.empty() && viewers.bySite.size() > 1) {
    add(takeBranches(sight.listing, viewers.branches), viewers.bySite.front());
    std::vector<int> walkers;
    for (const std::vector<int>& site : std::span(viewers.bySite).subspan(1)) {
      walkers.push_back(site.front());
    }
    const Phase phase{.work = Work::ListBranches, .request = pack(std::pair(path, sight.branches))};
    for (std::size_t site = 1; const Bytes& answer : scheduler.ask(phase, walkers)) {
      add(unpack<Listing>(answer), std::move(viewers.bySite[site++]));
    }
    dropWhatOthersFound(sight.listing, std::span(survey.listings).last(walkers.size()));
  }
  add(std::move(sight.listing), std::move(viewers.all));
}

}  // namespace

Survey surveyInput(Scheduler& scheduler, const std::string& path) {
  std::vector<Viewers> views = findViews(scheduler, path);
  std::vector<int> walkers;
  walkers.reserve(views.size());
  for (const Viewers& viewers : views) walkers.push_back(viewers.all.front());
  const std::vector<Bytes> sights = scheduler.ask({.work = Work::List, .request = path}, walkers);

  Survey survey;
  for (std::size_t i = 0; i < views.size(); ++i) {
    addView(scheduler, path, std::move(views[i]), unpack<Sight>(sights[i]), survey);
  }
  return survey;
}

}  // namespace rankscope::engine
