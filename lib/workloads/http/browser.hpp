#pragma once

#include <memory>
#include <vector>

#include "http/client/client_connection.hpp"
#include "http/client/content_decoder.hpp"
#include "http/client/cookie_jar.hpp"
#include "workloads/http/origins.hpp"
#include "workloads/http/request.hpp"

namespace hello::load {

class Session;

/// What a browser needs only while a request is under way. A thread's browsers take turns with these, so a
/// user that thinks holds none.
struct Fetch {
  PreparedRequest first;
  http::ClientRequest request;  ///< Of the current hop.
  std::size_t origin = 0;
  http::CookieJar::Place cookie_place;
  std::string cookies;
  int redirects = 0;
  bool has_lost_body = false;  ///< A redirect has made it a GET.
  std::uint64_t body_sent = 0;

  // Of the current hop's response.
  int redirect_status = 0;  ///< 0 unless it is to be followed.
  TimePoint first_byte;
  std::optional<std::string> location;
  http::ContentDecoder decoder;
};

/// Stands between a request and its session: it keeps cookies, follows redirects, decodes bodies and
/// reaches other origins. To its receiver, a chain of redirects is one call with the last response. A run
/// that needs none of this has no browsers.
class Browser final : public http::Call {
 public:
  static constexpr int kMostRedirects = 10;

  /// All arguments outlive the browser.
  Browser(const RequestBasis& basis, http::Call& receiver, Sender& sender)
      : basis_(basis), receiver_(receiver), sender_(sender) {}

  /// A request to the target is written when its connection is flushed, and any other at once.
  void send(Session& session, const PreparedRequest& prepared, TimePoint now);
  /// Gives up on the request, with no callback.
  void cancel();
  /// The same, when its connection has been closed already.
  void forget_request();

  /// Of the hop that is under way, or else of the last.
  std::size_t channel() const { return channel_; }
  std::vector<std::string> cookie_values() const { return jar().values(); }

 private:
  void on_status(int status, TimePoint first_byte) override;
  void on_field(std::string_view name, std::string_view value) override;
  void on_head_end() override {
    if (fetch_->redirect_status == 0) receiver_.on_head_end();
  }
  void on_body(std::string_view piece) override;
  void on_trailer(std::string_view name, std::string_view value) override;
  void on_alive() override { receiver_.on_alive(); }
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;

  http::CookieJar& jar() const {
    http::CookieJar* shared = sender_.cookie_jar();
    return shared != nullptr ? *shared : jar_;
  }
  void copy_headers();
  void add_own_headers(TimePoint now);
  void send_hop(TimePoint now);
  void send_next_hop_soon();
  /// Prepares the next hop, or returns why there can be none.
  std::string follow_redirect();

  const RequestBasis& basis_;
  Session* session_ = nullptr;
  std::size_t channel_ = 0;
  http::Call& receiver_;
  Sender& sender_;
  mutable http::CookieJar jar_;
  std::unique_ptr<Fetch> fetch_;
  /// The callbacks of `Call` may not send, so that is left to the loop.
  std::unique_ptr<net::Timer> next_hop_;
};

}  // namespace hello::load
