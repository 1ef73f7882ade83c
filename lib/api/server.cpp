#include "hello/server.hpp"

#include "conversions.hpp"
#include "handlers.hpp"
#include "http/url.hpp"
#include "server/control.hpp"
#include "server/server.hpp"
#include "service_table/service_table.hpp"

namespace hello {
namespace {

Duration checked_lag(const std::string& name, std::chrono::microseconds lag) {
  if (lag.count() < 0 || lag > std::chrono::floor<std::chrono::microseconds>(server::Lag::kLongest))
    throw Error(name + " must be from 0 to " + format_duration(server::Lag::kLongest));
  return lag;
}

server::Settings settings_for(const ServerOptions& options) {
  if (options.num_threads < 1 || options.num_threads > 1024)
    throw Error("num_threads must be from 1 to 1024");
  if (options.tls_cert.empty() != options.tls_key.empty()) throw Error("tls_cert and tls_key go together");
  server::Settings settings{
      .http = {.address = options.address, .port = options.port, .threads = options.num_threads},
      .drain_timeout = std::chrono::seconds(1),
      .lag = {.mean = checked_lag("echo_request_lag", options.echo_request_lag)},
      .faults = server::parse_faults(options.fault),
      .seed = options.seed,
      .controlled = options.control ? server::Controlled::kOverHttp : server::Controlled::kInProcess};
  if (!options.tls_cert.empty())
    settings.http.tls = {.certificate_file = options.tls_cert, .key_file = options.tls_key};
  return settings;
}

}  // namespace

std::optional<std::string> ReceivedRequest::header(std::string_view name) const {
  return find_header(headers, name);
}

std::optional<std::string> ReceivedRequest::query_parameter(std::string_view name) const {
  for (std::string_view parameter : split(query, '&')) {
    if (http::form_decoded(take_until(parameter, '=')) == name) return http::form_decoded(parameter);
  }
  return std::nullopt;
}

struct __attribute__((visibility("hidden"))) Server::Impl {
  Impl(const server::Settings& settings, const ServerOptions& options)
      : server(settings,
               server::make_services(
                   settings, {.stubs = options.stubs,
                              .collector = {.sink = sink::parse_sink(options.sink)},
                              .add_own_routes = std::bind_front(&api::Handlers::attach, &handlers)})) {}
  ~Impl() { server.shut_down(); }

  api::Handlers handlers;
  server::Server server;
};

Server::Server(const ServerOptions& options)
    : impl_(with_public_errors([&] { return std::make_unique<Impl>(settings_for(options), options); })) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

std::uint16_t Server::port() const {
  return impl_->server.endpoint().port();
}

std::string Server::url() const {
  return impl_->server.url();
}

void Server::handle(std::string_view method, std::string_view pattern, Handler handler) {
  impl_->handlers.add(method, pattern, std::move(handler));
}

void Server::set_lag(std::chrono::microseconds mean, std::string_view distribution) {
  const server::Lag lag{checked_lag("the lag", mean),
                        with_public_errors([&] { return server::parse_lag_distribution(distribution); })};
  impl_->server.control()->change([&](server::Behaviour& behaviour) { behaviour.lag = lag; });
}

void Server::set_message_interval(std::chrono::microseconds interval) {
  const Duration checked = checked_lag("the interval", interval);
  impl_->server.control()->change(
      [&](server::Behaviour& behaviour) { behaviour.message_interval = checked; });
}

void Server::set_fault(std::string_view fault) {
  const server::FaultRates rates = with_public_errors([&] { return server::parse_faults(fault); });
  impl_->server.control()->change([&](server::Behaviour& behaviour) { behaviour.faults = rates; });
}

std::vector<ReceivedRequest> Server::requests() const {
  const server::RequestLog::Contents contents = impl_->server.control()->requests().contents();
  std::vector<ReceivedRequest> received;
  received.reserve(contents.requests.size());
  for (const auto& request : contents.requests) {
    received.push_back({.method = request->method,
                        .path = request->path,
                        .query = request->query,
                        .headers = to_header_list(request->headers),
                        .body = request->body,
                        .body_size = request->body_size});
  }
  return received;
}

std::uint64_t Server::request_count() const {
  return impl_->server.control()->requests().contents().total;
}

void Server::clear_requests() {
  impl_->server.control()->requests().clear();
}

}  // namespace hello
