#pragma once

#include <functional>

#include "http/body.hpp"
#include "http/headers.hpp"
#include "net/transport.hpp"

namespace hello::http {

/// A body whose size is not known in advance. A writer adds pieces at one end, and a codec takes them from
/// the other as fast as the peer reads.
class BodyStream {
 public:
  /// `on_room` is called from the loop when the codec is ready for the first piece, and again whenever the
  /// stream has been full and is empty again.
  BodyStream(net::EventLoop& loop, std::function<void()> on_room)
      : pending_(loop.buffers()), room_(loop, std::move(on_room)) {}

  // The writer's end.
  void write(std::string_view piece) {
    pending_.append(piece);
    if (pending_.size() >= net::Transport::kFullOutput) state_ = State::kFull;
  }
  void finish(const Headers& trailers) {
    trailers_ = trailers;
    state_ = State::kFinished;
    room_.cancel();
  }
  /// The writer should wait for `on_room`.
  bool is_full() const { return state_ == State::kFull; }
  std::size_t memory_size() const { return pending_.capacity(); }

  // The codec's end.
  void start() {
    if (state_ == State::kOpen) room_.start_soon();
  }
  std::string_view pending() const { return pending_.view(); }
  void consume(std::size_t size) {
    pending_.consume(size);
    if (!pending_.empty() || state_ != State::kFull) return;
    state_ = State::kOpen;
    room_.start_soon();
  }
  /// Nothing follows what is pending, except the trailers.
  bool is_finished() const { return state_ == State::kFinished; }
  const Headers& trailers() const { return trailers_; }

 private:
  enum class State { kOpen, kFull, kFinished };

  net::Buffer pending_;
  Headers trailers_;
  net::Timer room_;
  State state_ = State::kOpen;
};

/// A body on its way out, whole or as a stream, and how far it has got.
struct OutgoingBody {
  Body whole;
  std::uint64_t size = 0;        ///< How much of `whole` to send.
  BodyStream* stream = nullptr;  ///< Set until all of a streamed body has been sent.
  std::uint64_t sent = 0;
  const Headers* trailers = nullptr;  ///< Set if any follow `whole`.

  bool done() const { return sent >= size && stream == nullptr; }
};

}  // namespace hello::http
