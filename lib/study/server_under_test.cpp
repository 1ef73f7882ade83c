#include "study/one_run.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fstream>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/handover.hpp"
#include "cli/secrets.hpp"
#include "study/shell.hpp"

namespace hello::study {
namespace {

constexpr std::chrono::seconds kStartLimit(30);

std::uint16_t free_port() {
  namespace ip = boost::asio::ip;
  boost::asio::io_context context;
  return ip::tcp::acceptor(context, {ip::address_v4::loopback(), 0}).local_endpoint().port();
}

/// Asks the kernel, which works across namespaces and costs the server no connection.
bool is_listening(pid_t server, std::uint64_t port) {
  constexpr std::string_view kListen = "0A";
  const std::string suffix = fmt::format(":{:04X}", port);
  for (const char* table : {"tcp", "tcp6"}) {
    std::ifstream file(fmt::format("/proc/{}/net/{}", server, table));
    for (std::string line; std::getline(file, line);) {
      const auto fields = split(trim(line), ' ');
      if (fields.size() > 3 && fields[1].ends_with(suffix) && fields[3] == kListen) return true;
    }
  }
  return false;
}

}  // namespace

ServerUnderTest::ServerUnderTest(const PlannedRun& run, const RunContext& context, const ShapedLink* link)
    : run_(run),
      context_(context),
      address_(link != nullptr ? ShapedLink::kServerAddress : "127.0.0.1"),
      room_{.shared_cores = usable_cores()} {
  const std::string port_file = context.scratch + "/port";
  ::unlink(port_file.c_str());
  Command command = run.server ? shell_command() : hello_command(port_file);
  command.contained = true;
  if (link != nullptr) command.namespaces = link->server();
  process_.emplace(command);
  for (const TimePoint deadline = Clock::now() + kStartLimit;; context.interruption.pause()) {
    if (run.server ? is_listening(process_->command_pid(), port_) : !!(std::ifstream(port_file) >> port_))
      return;
    if (const auto how = ending()) throw StartError(*how);
    if (Clock::now() > deadline) {
      throw StartError(fmt::format("the server did not listen on its port within {} s. {}",
                                   kStartLimit.count(), without_secrets(process_->last_words())));
    }
  }
}

Command ServerUnderTest::hello_command(const std::string& port_file) {
  // The generator takes the other half of the cores.
  Flags flags{{"address", address_},    {"port", "0"},
              {"port_file", port_file}, {"minloglevel", "1"},
              {"sink", "discard"},      {"num_threads", std::to_string(usable_cores() - usable_cores() / 2)}};
  if (run_.tls) {
    flags.push_back({"tls_cert", context_.certificate.cert_path});
    flags.push_back({"tls_key", context_.certificate.key_path});
  }
  flags.insert(flags.end(), run_.hello_flags.begin(), run_.hello_flags.end());
  const double threads = to_double(*value_of(flags, "num_threads")).value_or(0);
  room_.threads = threads > 0 ? threads : usable_cores();
  return {{context_.hello}, hand_over(as_arguments(flags), context_.files_read_log)};
}

Command ServerUnderTest::shell_command() {
  port_ = free_port();
  // The command may hold a secret, as in `TOKEN=x ./serve`, so it is no argument of the shell.
  Command command{{"/bin/sh", "-c", R"(eval "unset HELLO_STUDY_SERVER; $HELLO_STUDY_SERVER")"}};
  command.environment["HELLO_STUDY_SERVER"] =
      fill_command(run_.server->command, {{"address", address_},
                                          {"port", std::to_string(port_)},
                                          {"cert", context_.certificate.cert_path},
                                          {"key", context_.certificate.key_path}});
  return command;
}

Flags ServerUnderTest::target_flags() const {
  Flags flags{{"server_pid", std::to_string(process_->command_pid())}};
  if (run_.path.empty()) {
    flags.push_back({"target_host", address_});
    flags.push_back({"target_port", std::to_string(port_)});
    if (run_.tls) flags.push_back({"tls", "true"});
  } else {
    flags.push_back(
        {"url", fmt::format("{}://{}:{}{}", run_.tls ? "https" : "http", address_, port_, run_.path)});
  }
  if (run_.tls && !value_of(run_.flags, "ca_cert") && !value_of(run_.flags, "insecure")) {
    flags.push_back({"ca_cert", context_.certificate.cert_path});
  }
  return flags;
}

std::optional<std::string> ServerUnderTest::ending() {
  const auto status = process_->status();
  if (!status) return std::nullopt;
  const std::string words = without_secrets(process_->last_words());
  return fmt::format("the server ended with status {}{}{}", *status, words.empty() ? "" : ": ", words);
}

}  // namespace hello::study
