#include "hello/server.hpp"

#include "public_errors.hpp"
#include "server/server.hpp"

namespace hello {
namespace {

server::Settings settings_for(const ServerOptions& options) {
  if (options.num_threads < 1 || options.num_threads > 1024)
    throw Error("num_threads must be from 1 to 1024");
  if (options.echo_request_lag.count() < 0 ||
      options.echo_request_lag > std::chrono::floor<std::chrono::microseconds>(server::Lag::kLongest)) {
    throw Error("echo_request_lag must be from 0 to " + format_duration(server::Lag::kLongest));
  }
  if (options.tls_cert.empty() != options.tls_key.empty()) throw Error("tls_cert and tls_key go together");
  server::Settings settings{
      .http = {.address = options.address, .port = options.port, .threads = options.num_threads},
      .drain_timeout = std::chrono::seconds(1),
      .lag = {.mean = options.echo_request_lag},
      .faults = server::parse_faults(options.fault),
      .seed = options.seed,
      .collector = {.sink = sink::parse_sink(options.sink)}};
  if (!options.tls_cert.empty())
    settings.http.tls = {.certificate_file = options.tls_cert, .key_file = options.tls_key};
  return settings;
}

}  // namespace

struct __attribute__((visibility("hidden"))) Server::Impl {
  explicit Impl(const ServerOptions& options) : server(settings_for(options)) {}
  ~Impl() { server.shut_down(); }

  server::Server server;
};

Server::Server(const ServerOptions& options)
    : impl_(with_public_errors([&] { return std::make_unique<Impl>(options); })) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

std::uint16_t Server::port() const {
  return impl_->server.endpoint().port();
}

std::string Server::url() const {
  return impl_->server.url();
}

}  // namespace hello
