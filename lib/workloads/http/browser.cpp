#include "workloads/http/browser.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engine/session.hpp"
#include "workloads/http/transcript.hpp"

namespace hello::load {
namespace {

bool is_redirect(int status) {
  return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

/// A check that asks for a redirect, and would not take the page behind it, gets to see it.
bool is_wanted(int status, const Expectation& expectation) {
  return expectation.statuses.contains(status) && !expectation.statuses.contains(200);
}

bool describes_body(std::string_view name) {
  return iequals(name.substr(0, 8), "Content-");
}

/// A short secret counts only as the whole value, since it could be part of any by chance.
bool carries(std::string_view value, std::string_view secret) {
  return secret.size() < 6 ? value == secret : value.find(secret) != std::string_view::npos;
}

std::string_view host_without_port(std::string_view authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

thread_local std::vector<std::unique_ptr<Fetch>> spare_fetches;

}  // namespace

void Browser::send(Session& session, const PreparedRequest& prepared, TimePoint now) {
  session_ = &session;
  if (spare_fetches.empty()) spare_fetches.push_back(std::make_unique<Fetch>());
  fetch_ = std::move(spare_fetches.back());
  spare_fetches.pop_back();
  Fetch& fetch = *fetch_;
  fetch.first = prepared;
  fetch.request = *prepared.request;
  fetch.origin = prepared.origin;
  fetch.redirects = 0;
  fetch.has_lost_body = false;
  send_hop(now);
}

/// Each hop starts from the first request's headers, so a chain that comes home has its credentials again.
void Browser::copy_headers() {
  Fetch& fetch = *fetch_;
  const http::Headers& given = fetch.first.request->headers;
  const bool has_left_origin = fetch.origin != fetch.first.origin;
  http::Headers& headers = fetch.request.headers;
  headers.clear();
  fetch.cookies.clear();
  if (has_left_origin) headers.add("Host", basis_.origins.host_header(fetch.origin));
  std::optional<std::vector<std::string>> secrets;  // Costly to find, and most hops have no need of them.
  const auto stays_behind = [&](std::string_view name, std::string_view value) {
    if (!may_leave_origin(name, value)) return true;
    if (describes_body(name) || iequals(name, "User-Agent")) return false;
    if (!secrets) secrets = sender_.secrets();
    return std::ranges::any_of(*secrets, [&](const std::string& secret) { return carries(value, secret); });
  };
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto [name, value] = given[i];
    if (fetch.has_lost_body && describes_body(name)) continue;
    if (has_left_origin && stays_behind(name, value)) continue;
    if (basis_.browser.keeps_cookies && iequals(name, "Cookie")) {
      fetch.cookies.append(fetch.cookies.empty() ? "" : "; ").append(value);
    } else {
      headers.add(name, value);
    }
  }
}

void Browser::add_own_headers(TimePoint now) {
  Fetch& fetch = *fetch_;
  http::Headers& headers = fetch.request.headers;
  if (basis_.browser.decodes && !headers.find("Accept-Encoding"))
    headers.add("Accept-Encoding", http::ContentDecoder::kAccepted);
  if (!basis_.browser.keeps_cookies) return;
  const http::Url& origin = basis_.origins[fetch.origin];
  // Both strings stay where they are while the hop lasts, which `headers` would not.
  const std::optional<std::string_view> host = fetch.origin == fetch.first.origin
                                                   ? fetch.first.request->headers.find("Host")
                                                   : basis_.origins.host_header(fetch.origin);
  fetch.cookie_place = {host ? host_without_port(*host) : origin.host, http::path_of(fetch.request.target),
                        origin.tls};
  jar().append_to(fetch.cookies, fetch.cookie_place, now);
  if (!fetch.cookies.empty()) headers.add("Cookie", fetch.cookies);
}

void Browser::send_hop(TimePoint now) {
  Fetch& fetch = *fetch_;
  if (fetch.redirects > 0 || fetch.request.headers.find("Cookie")) {
    copy_headers();
  } else {
    fetch.cookies.clear();
  }
  add_own_headers(now);
  fetch.redirect_status = 0;
  channel_ = fetch.first.first_channel + fetch.origin;
  if (basis_.transcript != nullptr)
    basis_.transcript->on_request(basis_.origins[fetch.origin], fetch.request);
  session_->send(channel(), *this, fetch.request);
}

void Browser::send_next_hop_soon() {
  if (!next_hop_) {
    next_hop_ = std::make_unique<net::Timer>(session_->loop(), [this] {
      send_hop(session_->loop().now());
      session_->channel(channel()).flush();
    });
  }
  next_hop_->start_soon();
}

void Browser::cancel() {
  // Between two hops no socket has the request, so none would say that the session has room again.
  next_hop_ && next_hop_->pending() ? session_->look_again_soon()
                                    : session_->channel(channel()).cancel(*this);
  forget_request();
}

void Browser::forget_request() {
  if (!fetch_) return;
  if (next_hop_) next_hop_->cancel();
  spare_fetches.push_back(std::move(fetch_));
}

void Browser::on_status(int status, TimePoint first_byte) {
  Fetch& fetch = *fetch_;
  if (basis_.transcript != nullptr) basis_.transcript->on_status(status);
  fetch.first_byte = first_byte;
  fetch.decoder.begin();
  if (fetch.first.follows_redirects.value_or(basis_.browser.follows_redirects) && is_redirect(status) &&
      !is_wanted(status, *fetch.first.expectation)) {
    fetch.redirect_status = status;
    fetch.location.reset();
  } else {
    receiver_.on_status(status, first_byte);
  }
}

void Browser::on_field(std::string_view name, std::string_view value) {
  Fetch& fetch = *fetch_;
  if (basis_.transcript != nullptr) basis_.transcript->on_field(name, value);
  const bool sets_cookie = iequals(name, "Set-Cookie");
  if (sets_cookie && basis_.browser.keeps_cookies) jar().store(value, fetch.cookie_place, fetch.first_byte);
  if (fetch.redirect_status != 0) {
    if (!fetch.location && iequals(name, "Location")) fetch.location = value;
    // A step may capture the cookie that its login's redirect set, and the server's times add up.
    if (!sets_cookie && !iequals(name, ResponseClues::kServerTiming)) return;
  } else if (basis_.browser.decodes && iequals(name, "Content-Encoding")) {
    fetch.decoder.add_coding(value);
  }
  receiver_.on_field(name, value);
}

void Browser::on_body(std::string_view piece) {
  if (fetch_->redirect_status != 0) return;
  const auto pass_on = [this](std::string_view decoded) {
    if (basis_.transcript != nullptr && !fetch_->first.outlasts_attempt) basis_.transcript->on_body(decoded);
    receiver_.on_body(decoded);
  };
  if (!fetch_->decoder.is_encoded()) return pass_on(piece);
  fetch_->decoder.decode(piece, pass_on);
}

void Browser::on_trailer(std::string_view name, std::string_view value) {
  if (basis_.transcript != nullptr && !fetch_->first.outlasts_attempt)
    basis_.transcript->on_field(name, value);
  if (fetch_->redirect_status == 0) receiver_.on_trailer(name, value);
}

std::string Browser::follow_redirect() {
  Fetch& fetch = *fetch_;
  http::ClientRequest& request = fetch.request;
  if (!fetch.location) return fmt::format("status {} without a Location", fetch.redirect_status);
  if (++fetch.redirects > kMostRedirects)
    return fmt::format("more than {} redirects, the last to {}", kMostRedirects, printable(*fetch.location));
  http::Url url;
  try {
    url = basis_.origins.resolve_anywhere({fetch.origin, request.target}, *fetch.location);
  } catch (const UsageError&) {
    return fmt::format("a redirect to '{}', which is no http or https URL", printable(*fetch.location));
  }
  const bool stays = url.tls == basis_.origins[fetch.origin].tls &&
                     is_named_by(url, request.headers.find("Host").value_or(""));
  const std::optional<std::size_t> origin = stays ? fetch.origin : basis_.origins.find(url);
  if (!origin) {
    return fmt::format("a redirect to {0}, which is followed only with --allow_origin={0}",
                       printable(origin_text(url)));
  }
  const int status = fetch.redirect_status;
  if ((status == 303 && !request.is("HEAD")) || (status <= 302 && request.is("POST"))) {
    request = {};
    fetch.has_lost_body = true;
  } else if (request.stream != nullptr) {
    return "a redirect that asks again for a body which was streamed";
  }
  fetch.origin = *origin;
  request.target = url.target;
  sender_.on_redirected(*origin, url.target);
  return {};
}

void Browser::on_complete(const http::Completion& completion) {
  Fetch& fetch = *fetch_;
  // A redirect may come before the server has taken the body, which is then sent again or not wanted.
  if (!fetch.has_lost_body) fetch.body_sent = completion.body_sent;
  if (fetch.redirect_status != 0) {
    std::string problem = follow_redirect();
    if (problem.empty()) return send_next_hop_soon();
    receiver_.on_status(fetch.redirect_status, fetch.first_byte);
    return on_failure({"redirect", std::move(problem)});
  }
  if (fetch.decoder.is_encoded()) {
    if (std::string fault = fetch.decoder.fault(); !fault.empty())
      return on_failure({"malformed", std::move(fault)});
  }
  const http::Completion whole{completion.time, fetch.body_sent};
  forget_request();
  receiver_.on_complete(whole);
}

void Browser::on_failure(const http::Failure& failure) {
  forget_request();
  receiver_.on_failure(failure);
}

}  // namespace hello::load
