#include "server/guard.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include "base/text.hpp"
#include "server/connection_state.hpp"
#include "server/password_checker.hpp"

namespace hello::server {
namespace {

/// Room for the longest password that crypt takes.
constexpr std::size_t kMaxAuthorizationSize = 1024;

std::string_view authorization_of(const http::Exchange& exchange) {
  return exchange.request().headers.find("Authorization").value_or("");
}

std::optional<Credentials> parse_basic(std::string_view authorization) {
  if (authorization.size() > kMaxAuthorizationSize || !iequals(take_until(authorization, ' '), "Basic")) {
    return std::nullopt;
  }
  const std::string pair = from_base64(trim(authorization)).value_or("");
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return Credentials{pair.substr(0, colon), pair.substr(colon + 1)};
}

/// Behind a proxy many clients share a connection, so timing must not reveal another client's credentials.
bool equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

Guard::Verdict Guard::screen_credentials(http::Exchange& exchange) const {
  const std::string_view authorization = authorization_of(exchange);
  if (authorization.empty()) return Verdict::kNoCredentials;
  ConnectionState& connection = ConnectionState::of(exchange);
  const std::uint64_t generation = passwords_->generation();
  if (connection.valid_generation == generation &&
      equal_in_constant_time(connection.valid_authorization, authorization)) {
    return Verdict::kAdmitted;
  }

  const std::optional<Credentials> credentials = parse_basic(authorization);
  if (!credentials) return Verdict::kNoCredentials;
  const std::optional<bool> is_valid = passwords_->cached(*credentials);
  if (!is_valid) return Verdict::kUnchecked;
  if (!*is_valid) return Verdict::kWrongCredentials;
  connection.valid_authorization = authorization;
  connection.valid_generation = generation;
  return Verdict::kAdmitted;
}

void Guard::refuse(http::Exchange& exchange, Verdict verdict) {
  if (verdict == Verdict::kNoCertificate) return exchange.refuse(403, "a client certificate is required");
  exchange.response().headers.add("WWW-Authenticate", R"(Basic realm="hello", charset="UTF-8")");
  exchange.refuse(401, verdict == Verdict::kNoCredentials ? "Basic credentials are required"
                                                          : "the user or the password is wrong");
}

void Guard::check(http::Exchange& exchange, std::function<void()> admitted,
                  std::function<bool()> is_waiting) const {
  // A connection that keeps guessing must not hold up a first attempt from the same address.
  const bool has_tried = std::exchange(ConnectionState::of(exchange).has_tried_password, true);
  const std::string source = exchange.peer().address + (has_tried ? " again" : " first");
  const auto on_checked = [&loop = loop_, &exchange, admitted = std::move(admitted),
                           is_waiting = std::move(is_waiting)](bool is_valid) {
    loop.post([&exchange, admitted, is_waiting, is_valid] {
      if (is_waiting && !is_waiting()) return;
      is_valid ? admitted() : refuse(exchange, Verdict::kWrongCredentials);
    });
  };
  if (!passwords_->check(parse_basic(authorization_of(exchange)).value(), source, on_checked)) {
    exchange.refuse(503,
                    fmt::format("too many passwords wait to be checked (the limit is {} for an address and "
                                "user, and {} in all); try again",
                                PasswordChecker::kMaxQueueLength, PasswordChecker::kMaxWaiting));
  }
}

}  // namespace hello::server
