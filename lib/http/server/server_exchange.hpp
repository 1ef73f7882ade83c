#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <optional>

#include "http/body_stream.hpp"
#include "http/server/exchange.hpp"

namespace hello::http {

class ServerConnection;
class ServerLoop;

/// An exchange as the codecs see it. It gathers a request within the limits, hands it to the handler, and
/// tells the connection when there is something to send. Exchanges are pooled and reused.
class ServerExchange final : public Exchange, public boost::intrusive::list_base_hook<> {
 public:
  using List = boost::intrusive::list<ServerExchange>;

  explicit ServerExchange(ServerLoop& loop);

  // In this order, as the request arrives.
  void attach(ServerConnection& connection, void* codec_state);
  void set_method(std::string_view method);
  void set_target(std::string_view target);
  void add_field(std::string_view name, std::string_view value);
  /// Counts bytes towards the header's limit that the three calls above do not show.
  void count_header_bytes(std::size_t bytes) { header_size_ += bytes; }
  void end_header(bool has_body, std::optional<std::uint64_t> declared_size);
  void add_body(std::string_view piece);
  void add_trailer(std::string_view name, std::string_view value);
  void end_request();
  void add_upgraded_bytes(std::string_view bytes);
  void end_upgraded_bytes();

  /// Refuses a request that is still arriving. If a response in pieces has begun, that is cancelled instead.
  void reject(int status, std::string_view cause);

  /// Null once the peer has gone.
  ServerConnection* connection() const { return connection_; }
  void* codec_state() const { return codec_state_; }
  bool header_ended() const { return request_stage_ >= RequestStage::kBody; }
  bool request_ended() const { return request_stage_ == RequestStage::kComplete; }
  /// Whether more of the request's body is of use. After an early answer it is not.
  bool takes_body() const { return !answered() || (is_streamed() && streaming_->takes_body); }
  std::uint64_t body_received() const { return body_received_; }

  bool answered() const { return response_stage_ >= ResponseStage::kDelayed; }
  bool due() const { return response_stage_ == ResponseStage::kDue; }
  bool stalled() const { return due() && response_.delivery == Response::Delivery::kStall; }
  bool is_streamed() const { return streaming_ && streaming_->body; }
  /// Whether the route has written more pieces than the peer is taking.
  bool is_backed_up() const { return is_streamed() && streaming_->body->is_full(); }

  /// Once it is due: counts the response, and returns what is to be sent of its body.
  OutgoingBody begin_response();

  /// The codec is done with it. It is reused once the handler is, too.
  void detach();

  Peer& peer() override;
  void respond() override;
  void stream(std::unique_ptr<StreamHandler> handler, bool respond_in_pieces) override;
  bool write(std::string_view piece) override;
  void finish(const Headers& trailers) override;
  void cancel() override;
  bool reserve(std::size_t bytes) override;

 private:
  enum class RequestStage : std::uint8_t { kHeader, kBody, kComplete };
  enum class ResponseStage : std::uint8_t { kNotAsked, kWithHandler, kDelayed, kDue };

  /// What only an exchange in pieces needs.
  struct Streaming {
    explicit Streaming(MemoryBudget::Share& share) : memory(share) {}

    std::optional<BodyStream> body;  ///< Empty if the response is sent whole.
    MemoryBudget::Claim memory;
    bool takes_body = false;  ///< The handler came before the request's body.
    std::unique_ptr<StreamHandler> handler;
  };

  template <typename Action>
  void call_handler(const Action& action);
  bool claim(std::size_t body_capacity);
  void reject_as_too_large();
  void become_due();
  void recycle();

  ServerLoop& loop_;
  ServerConnection* connection_ = nullptr;
  void* codec_state_ = nullptr;
  std::unique_ptr<Peer> orphaned_peer_;
  std::unique_ptr<Streaming> streaming_;
  std::string method_;
  std::string target_;
  net::Buffer body_;
  MemoryBudget::Claim memory_;
  net::Timer delay_;
  std::uint64_t largest_body_ = 0;
  std::uint64_t body_received_ = 0;
  std::size_t header_size_ = 0;
  std::size_t reserved_ = 0;
  RequestStage request_stage_ = RequestStage::kHeader;
  ResponseStage response_stage_ = ResponseStage::kNotAsked;
};

}  // namespace hello::http
