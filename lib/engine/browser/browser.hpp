#pragma once

#include <memory>
#include <vector>

#include "engine/browser/browser_settings.hpp"
#include "engine/origins.hpp"
#include "engine/user.hpp"
#include "http/client/client_connection.hpp"
#include "http/client/content_decoder.hpp"
#include "http/client/cookie_jar.hpp"

namespace hello::load {

class Browser;
class Connection;
class Transcript;

/// What a browser needs only while a request is under way. A thread's browsers take turns with these, so a
/// user that thinks holds none.
struct Fetch {
  explicit Fetch(net::EventLoop& loop);

  Browser* browser = nullptr;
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

  net::Timer next_hop;  ///< The callbacks of `Call` may not send, so that is left to the loop.
};

/// What the browsers of one thread share.
struct BrowserContext {
  BrowserSettings settings;
  const Origins& origins;
  Transcript* transcript = nullptr;
  std::vector<std::unique_ptr<Fetch>> spare_fetches;
};

/// Stands between one user and its connection: it keeps cookies, follows redirects, decodes bodies and
/// reaches other origins. To its receiver, a chain of redirects is one call with the last response. A run
/// that needs none of this has no browsers.
class Browser final : public http::Call {
 public:
  static constexpr int kMostRedirects = 10;

  /// All arguments outlive the browser.
  Browser(BrowserContext& context, Connection& connection, http::Call& receiver, User& user)
      : context_(context), connection_(connection), receiver_(receiver), user_(user) {}

  /// A request to the target is written when its connection is flushed, and any other at once.
  void send(const PreparedRequest& prepared, TimePoint now);
  /// Gives up on the request, with no callback.
  void cancel();
  /// The same, when its connection has been closed already.
  void forget_request();

  std::vector<std::string> cookie_values() const { return jar_.values(); }

 private:
  friend Fetch;

  void on_status(int status, TimePoint first_byte) override;
  void on_field(std::string_view name, std::string_view value) override;
  void on_body(std::string_view piece) override;
  void on_trailer(std::string_view name, std::string_view value) override;
  void on_complete(const http::Completion& completion) override;
  void on_failure(const http::Failure& failure) override;

  void copy_headers();
  void add_own_headers(TimePoint now);
  void send_hop(TimePoint now);
  /// Prepares the next hop, or returns why there can be none.
  std::string follow_redirect();

  BrowserContext& context_;
  Connection& connection_;
  http::Call& receiver_;
  User& user_;
  http::CookieJar jar_;
  std::unique_ptr<Fetch> fetch_;
};

}  // namespace hello::load
