// A program that embeds the installed library: consumer DUMPS OUT.
#include <iostream>
#include <rankscope/run.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  rankscope::Session session;
  if (!session.isRoot()) return session.serve();
  const rankscope::Outcome outcome =
      session.run({.settings = {.input = argv[1], .output = argv[2]}, .failOnVerdict = true});
  for (const std::string& host : outcome.faultyHosts) std::cout << host << '\n';
  return static_cast<int>(outcome.status);
}
