#include "http/server/server_loop.hpp"

#include <malloc.h>

#include "http/date.hpp"

namespace hello::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSweepPeriod = 200ms;
constexpr Duration kSweepPeriodAtShutdown = 20ms;

/// A request that was already on its way when shutdown began has this long to arrive.
constexpr Duration kShutdownGrace = 100ms;

constexpr std::size_t kMostSpareExchanges = 2048;

/// After this many connections and exchanges have gone, the heap is worth compacting.
constexpr std::size_t kObjectsWorthTrimming = 200;

}  // namespace

ServerLoop::ServerLoop(std::unique_ptr<net::EventLoop> events, unsigned index, const ServerSettings& settings,
                       MemoryBudget& budget, const HandlerFactory& make_handler)
    : settings_(settings),
      events_(std::move(events)),
      memory_(budget),
      handler_(make_handler({index, *events_, memory_})),
      sweep_(*events_, [this] { sweep(); }),
      destroy_retired_(*events_, [this] {
        open_connections -= retired_.size();
        retired_.clear_and_dispose(std::default_delete<ServerConnection>());
      }) {
  events_->batch_timers();
  events_->buffers().keep_at_most(settings.spare_buffer_size() / settings.threads);
  sweep();
}

ServerLoop::~ServerLoop() {
  connections_.clear_and_dispose(std::default_delete<ServerConnection>());
  retired_.clear_and_dispose(std::default_delete<ServerConnection>());
  handler_.reset();
  orphans_.clear_and_dispose(std::default_delete<ServerExchange>());
  spare_exchanges_.clear_and_dispose(std::default_delete<ServerExchange>());
}

void ServerLoop::adopt(std::unique_ptr<net::Socket> socket, const net::Endpoint& peer) {
  accepted_connections.add();
  connections_.push_back(*new ServerConnection(*this, std::move(socket), peer, tls_ ? &*tls_ : nullptr));
}

void ServerLoop::retire(ServerConnection& connection) {
  retired_.splice(retired_.end(), connections_, connections_.iterator_to(connection));
  if (!destroy_retired_.pending()) destroy_retired_.start_soon();
}

void ServerLoop::begin_shutdown() {
  shutting_down_ = true;
  for (auto next = connections_.begin(); next != connections_.end();) (next++)->announce_shutdown();
  sweep_.start_after(kShutdownGrace);
}

ServerExchange& ServerLoop::new_exchange(ServerConnection& connection, void* codec_state) {
  if (spare_exchanges_.empty()) spare_exchanges_.push_back(*new ServerExchange(*this));
  ServerExchange& exchange = spare_exchanges_.back();
  spare_exchanges_.pop_back();
  ++exchanges_in_use_;
  exchange.attach(connection, codec_state);
  return exchange;
}

void ServerLoop::recycle(ServerExchange& exchange) {
  if (exchange.is_linked()) orphans_.erase(orphans_.iterator_to(exchange));
  --exchanges_in_use_;
  spare_exchanges_.push_back(exchange);
}

void ServerLoop::sweep() {
  const TimePoint now = events_->now();
  update_date();
  // Either call may retire the connection, which takes it off the list.
  for (auto next = connections_.begin(); next != connections_.end();) {
    ServerConnection& connection = *next++;
    connection.check_deadline(now);
    if (shutting_down() && connection.transport().is_open()) connection.finish_shutdown();
  }
  most_objects_ = std::max(most_objects_, connections_.size() + exchanges_in_use_);
  if (now >= next_trim_) {
    next_trim_ = now + 1s;
    return_spare_memory();
  }
  sweep_.start_at(now + (shutting_down() ? kSweepPeriodAtShutdown : kSweepPeriod));
}

void ServerLoop::update_date() {
  current_date().copy(date_.data(), kDateSize);
}

void ServerLoop::return_spare_memory() {
  while (spare_exchanges_.size() > std::max(kMostSpareExchanges, exchanges_in_use_)) {
    spare_exchanges_.pop_front_and_dispose(std::default_delete<ServerExchange>());
  }
  const std::size_t freed = events_->buffers().trim();
  memory_.settle();
  const std::size_t objects = connections_.size() + exchanges_in_use_;
  if (freed > 4 * kMiB || most_objects_ > 2 * objects + kObjectsWorthTrimming) {
    most_objects_ = objects;
    malloc_trim(0);
  }
}

}  // namespace hello::http
