#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <optional>

#include "http/server/exchange.hpp"

namespace hello::http {

class Connection;
class ServerLoop;

/// An exchange as the codecs see it. It gathers a request within the limits, hands it to the handler, and
/// tells the connection when the response is due.
class ServerExchange final : public Exchange, public boost::intrusive::list_base_hook<> {
 public:
  using List = boost::intrusive::list<ServerExchange>;

  /// The codec's own notes.
  struct Transfer {
    Upload upload;
    std::int32_t stream_id = 0;
    bool header_sent = false;
    bool wants_continue = false;
    bool http10 = false;
    bool close_after = false;
  };

  explicit ServerExchange(ServerLoop& loop);

  // In this order, as the request arrives.
  void attach(Connection& connection);
  void set_method(std::string_view method);
  void set_target(std::string_view target);
  void add_field(std::string_view name, std::string_view value);
  void end_header(bool has_body, std::optional<std::uint64_t> declared_size);
  void add_body(std::string_view piece);
  void end_request();

  /// Refuses a request that is still arriving, unless it has been answered.
  void reject(int status, std::string_view cause);

  bool header_ended() const { return header_ended_; }
  bool request_ended() const { return request_ended_; }
  bool answered() const { return answered_; }
  bool due() const { return due_; }
  bool stalled() const { return due_ && response_.delivery == Response::Delivery::kStall; }
  std::uint64_t body_received() const { return body_received_; }

  /// Once it is due: counts the response, and sets up `transfer.upload` with what is to be sent of its body.
  void begin_response();

  /// The codec is done with it. It is reused once the handler is, too.
  void detach();

  Peer& peer() override;
  void respond() override;
  bool reserve(std::size_t bytes) override;

  Transfer transfer;

 private:
  bool claim(std::size_t body_capacity);
  void reject_as_too_large();
  void become_due();
  void recycle();

  ServerLoop& loop_;
  Connection* connection_ = nullptr;
  std::unique_ptr<Peer> orphaned_peer_;
  std::string method_;
  std::string target_;
  net::Buffer body_;
  MemoryBudget::Claim memory_;
  net::Timer delay_;
  std::uint64_t largest_body_ = 0;
  std::uint64_t body_received_ = 0;
  std::size_t header_size_ = 0;
  std::size_t reserved_ = 0;
  bool header_ended_ = false;
  bool request_ended_ = false;
  bool with_handler_ = false;
  bool answered_ = false;
  bool due_ = false;
};

}  // namespace hello::http
