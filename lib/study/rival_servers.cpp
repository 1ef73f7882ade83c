#include "study/rival_servers.hpp"

#include <fmt/format.h>
#include <cstdlib>
#include <filesystem>

#include "base/text.hpp"

namespace hello::study {

RivalServers::RivalServers(const std::vector<std::string>& commands, CommandLine load)
    : load_(std::move(load)) {
  require(commands.size() == 2, "--server: give it twice, for the old server and then for the new");
  std::vector<std::string> words = load_.operands();
  require(words.empty() || words.front().starts_with('/'),
          "--server names a server to start, so it cannot go with a URL; give just a path, such as /echo");
  for (const std::size_t side : {0, 1}) {
    PlannedRun& run = runs_[side];
    run.server = for_flag("server", [&] { return parse_server_command(commands[side]); });
    if (!words.empty()) run.path = words.front();
    run.tls = load_.given("tls") && parse_switch(load_.values("tls").back());
    for (const CommandLine::Setting& setting : load_.settings())
      run.flags.push_back({setting.name, setting.value});
  }
  if (runs_[0].server->name == "new" || runs_[1].server->name == "old") std::swap(runs_[0], runs_[1]);
  if (!words.empty()) load_ = load_.with_operands({words.begin() + 1, words.end()});

  std::string scratch = std::filesystem::temp_directory_path() / "performance-XXXXXX";
  if (::mkdtemp(scratch.data()) == nullptr)
    throw StartError("cannot make a temporary folder: " + errno_text(errno));
  context_.scratch = scratch;
  context_.certificate = make_certificate(scratch);
}

RivalServers::~RivalServers() {
  for (std::optional<ServerUnderTest>& server : servers_) server.reset();
  std::error_code ignored;
  std::filesystem::remove_all(context_.scratch, ignored);
}

bool RivalServers::restart() {
  for (std::optional<ServerUnderTest>& server : servers_) server.reset();
  // The one that starts first may get other memory, or another core.
  const std::size_t first = std::exchange(first_to_start_, 1 - first_to_start_);
  for (const std::size_t side : {first, 1 - first}) {
    try {
      servers_[side].emplace(runs_[side], context_, nullptr);
    } catch (const StartError& error) {
      throw StartError(fmt::format("{}: {}", printable(runs_[side].server->name), error.what()));
    } catch (const Interrupted&) {
      return false;
    }
  }
  return true;
}

CommandLine RivalServers::aim(std::size_t side) const {
  CommandLine aimed = load_;
  for (const auto& [name, value] : servers_[side]->target_flags()) {
    if (name != "server_pid") aimed = aimed.with(name, value);
  }
  return aimed;
}

std::array<pid_t, 2> RivalServers::pids() const {
  return {servers_[0]->pid(), servers_[1]->pid()};
}

}  // namespace hello::study
