#pragma once

#include <functional>

#include "http/server/exchange.hpp"

namespace hello::server {

class PasswordChecker;

/// Decides whether a request's sender may be served. For one event loop.
class Guard {
 public:
  enum class Verdict : std::uint8_t {
    kAdmitted,
    kNoCertificate,
    kNoCredentials,
    kWrongCredentials,
    kUnchecked
  };

  /// `passwords` is null if none are required. It must be stopped before this is destroyed.
  Guard(bool needs_certificate, PasswordChecker* passwords, net::EventLoop& loop)
      : needs_certificate_(needs_certificate), passwords_(passwords), loop_(loop) {}

  /// Judges a request by its header, without blocking. kUnchecked means that its password must be hashed
  /// first.
  Verdict screen(http::Exchange& exchange) const {
    if (needs_certificate_ && !exchange.peer().has_certificate) return Verdict::kNoCertificate;
    return passwords_ == nullptr ? Verdict::kAdmitted : screen_credentials(exchange);
  }

  /// Answers a request for which `screen` said neither kAdmitted nor kUnchecked.
  static void refuse(http::Exchange& exchange, Verdict verdict);

  /// For kUnchecked: has the password hashed, then calls `admitted` or answers with a refusal. If the
  /// exchange may be gone by then, `is_waiting` must tell whether it is still there.
  void check(http::Exchange& exchange, std::function<void()> admitted,
             std::function<bool()> is_waiting = {}) const;

 private:
  Verdict screen_credentials(http::Exchange& exchange) const;

  bool needs_certificate_;
  PasswordChecker* passwords_;
  net::EventLoop& loop_;
};

}  // namespace hello::server
