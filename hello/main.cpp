#include <fmt/format.h>
#include <glog/logging.h>
#include <malloc.h>

#include <csignal>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "cli/handover.hpp"
#include "cli/program.hpp"
#include "flags.hpp"
#include "server/server.hpp"

namespace hello {
namespace {

void warn_of_clear_passwords(const Options& options, const net::Endpoint& endpoint) {
  const bool is_on_network = !endpoint.is_unix() && !endpoint.is_loopback();
  LOG_IF(WARNING, is_on_network && !options.server.auth_file.empty() && !options.server.http.tls)
      << "Without --tls_cert, passwords cross the network in clear text.";
}

/// Fixes glibc's thresholds. By default they grow until each thread keeps 64 MiB of freed memory, which
/// malloc_trim does not return.
void limit_idle_heap() {
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 4 * kMiB);
}

/// A SIGHUP that comes while flags and files are being read then waits, and is handled once the server runs.
/// SIGINT and SIGTERM still end a start that hangs.
void hold_back_hangups() {
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &hangup, nullptr);
}

int serve(const CommandLine& command_line) {
  const Options options = read_options(command_line);
  const Signals signals({SIGINT, SIGTERM, SIGHUP});
  raise_descriptor_limit();
  limit_idle_heap();
  server::Server server(options.server, server::make_services(options.server, options.services));
  LOG(INFO) << "Listening on " << server.url() << " with " << options.server.http.threads << " threads.";
  if (!command_line.given("address") && !command_line.given("unix_socket")) {
    LOG(WARNING) << "Only this machine can connect to " << server.url()
                 << ". To admit remote clients, use --address=0.0.0.0.";
  }
  warn_of_clear_passwords(options, server.endpoint());
  if (!options.port_file.empty())
    write_file(options.port_file, fmt::format("{}\n", server.endpoint().port()));

  while (signals.wait() == SIGHUP) server.reload();
  LOG(INFO) << "Finishing the requests in flight.";
  server.shut_down();
  return 0;
}

}  // namespace
}  // namespace hello

int main(int argc, char** argv) {
  const auto arguments = hello::program_arguments(argc, argv);
  hello::hold_back_hangups();
  hello::queue_log();
  const int status = hello::run_program(hello::command_spec(), arguments, 1, hello::serve);
  hello::flush_streams();
  return status;
}
