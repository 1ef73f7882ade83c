#include "http/server/http_server.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <future>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "http/server/server_loop.hpp"

namespace hello::http {
namespace {

std::uint64_t connection_limit(const ServerSettings& settings) {
  constexpr std::uint64_t kForLogsSinksAndCertificates = 23;
  const std::uint64_t set_aside =
      kForLogsSinksAndCertificates + net::SystemLoop::kOwnDescriptors * settings.threads;
  const std::uint64_t descriptors = descriptor_limit();
  const std::uint64_t needed = set_aside + std::max<std::uint64_t>(settings.max_connections, 1);
  if (descriptors < needed) {
    throw StartError(
        fmt::format("{} open files are needed, but the limit is {}; raise it with 'ulimit -n', or lower "
                    "--max_connections and --num_threads",
                    needed, descriptors));
  }
  return settings.max_connections != 0 ? settings.max_connections : descriptors - set_aside;
}

net::SystemLoop& system_loop_of(ServerLoop& loop) {
  return static_cast<net::SystemLoop&>(loop.events());
}

/// Of a name's addresses, the IPv4 one is the likeliest to be tried by every client.
net::Endpoint listening_endpoint(const ServerSettings& settings) {
  if (!settings.unix_socket.empty()) return net::Endpoint::of_unix_socket(settings.unix_socket);
  const auto endpoints = net::resolve(settings.address, settings.port);
  const auto v4 =
      std::find_if(endpoints.begin(), endpoints.end(), [](const auto& one) { return !one.is_v6(); });
  return v4 == endpoints.end() ? endpoints.front() : *v4;
}

}  // namespace

HttpServer::HttpServer(ServerSettings settings, const HandlerFactory& make_handler)
    : settings_(std::move(settings)), budget_(settings_.max_buffered_size - settings_.spare_buffer_size()) {
  settings_.max_connections = connection_limit(settings_);
  for (unsigned index = 0; index < settings_.threads; ++index) {
    loops_.push_back(
        std::make_unique<ServerLoop>(net::make_system_loop(), index, settings_, budget_, make_handler));
  }
  if (settings_.tls) {
    const net::TlsContext tls(*settings_.tls);
    for (const auto& loop : loops_) loop->set_tls(tls);
  }
  const auto has_room = [this] {
    if (open_connections() < settings_.max_connections) return true;
    LOG_EVERY_T(WARNING, 10) << "New connections must wait: " << settings_.max_connections
                             << " are open, the most that --max_connections and 'ulimit -n' allow.";
    return false;
  };
  listener_ = std::make_unique<net::Listener>(
      system_loop_of(*loops_.front()), listening_endpoint(settings_),
      net::Listener::Callbacks{has_room, [this](Descriptor socket, const net::Endpoint& peer) {
                                 hand_out(std::move(socket), peer);
                               }});
}

HttpServer::~HttpServer() {
  shut_down(Duration::zero());
}

void HttpServer::start() {
  const SignalsBlocked blocked;  // Signals are for the threads of whoever embeds us.
  running_ = true;
  for (const auto& loop : loops_) loop->events().run_in_background(nullptr);
}

void HttpServer::hand_out(Descriptor socket, const net::Endpoint& peer) {
  const auto fewer = [](const auto& a, const auto& b) { return a->open_connections < b->open_connections; };
  ServerLoop& loop = **std::min_element(loops_.begin(), loops_.end(), fewer);
  ++loop.open_connections;
  if (&loop == loops_.front().get()) return loop.adopt(system_loop_of(loop).adopt(std::move(socket)), peer);
  loop.events().post([&loop, peer, shared = std::make_shared<Descriptor>(std::move(socket))] {
    loop.adopt(system_loop_of(loop).adopt(std::move(*shared)), peer);
  });
}

std::uint64_t HttpServer::shut_down(Duration timeout) {
  if (!std::exchange(running_, false)) return 0;
  shutting_down_ = true;
  const TimePoint deadline = Clock::now() + timeout;
  std::promise<void> closed;
  loops_.front()->events().post([&] {
    listener_->close();
    closed.set_value();
  });
  closed.get_future().wait();
  for (const auto& loop : loops_) loop->events().post([&loop] { loop->begin_shutdown(); });
  while (open_connections() > 0 && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  for (const auto& loop : loops_) loop->events().stop();
  for (const auto& loop : loops_) loop->events().join();
  return open_connections();
}

void HttpServer::reload_tls() {
  if (!settings_.tls) return;
  const net::TlsContext tls(*settings_.tls);
  for (const auto& loop : loops_) loop->events().post([&loop, tls] { loop->set_tls(tls); });
}

std::uint64_t HttpServer::open_connections() const {
  std::uint64_t total = 0;
  for (const auto& loop : loops_) total += loop->open_connections;
  return total;
}

ServerFigures HttpServer::figures() const {
  ServerFigures figures{.open_connections = open_connections(), .buffered_bytes = budget_.used()};
  for (const auto& loop : loops_) {
    figures.accepted_connections += loop->accepted_connections.get();
    figures.timeouts += loop->timeouts.get();
    for (std::size_t i = 0; i < figures.responses.size(); ++i)
      figures.responses[i] += loop->responses[i].get();
  }
  return figures;
}

}  // namespace hello::http
