#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/sha256.hpp"
#include "server/password_file.hpp"

namespace boost::asio {
class thread_pool;
}

namespace hello::server {

struct Credentials {
  std::string user;
  std::string password;
};

/// Checks passwords on a thread of its own, and remembers the answers, so that the same credentials are
/// hashed once. There is a queue for each source and user, served round robin, so a flood of guesses delays
/// only its own queue. Any thread may call any method.
class PasswordChecker {
 public:
  static constexpr std::size_t kMaxQueueLength = 64;
  static constexpr std::size_t kMaxWaiting = 1024;

  using Callback = std::function<void(bool is_valid)>;

  /// Throws a UsageError, also if the file has no user.
  explicit PasswordChecker(std::string path);
  ~PasswordChecker();

  /// The answer, if it is known without hashing.
  std::optional<bool> cached(const Credentials& credentials);

  /// Calls `done`, which must not call back, on the checker's thread or before it returns. `source` names
  /// the client; with the user, it picks the queue. Returns false, and never calls `done`, when the queue is
  /// full.
  bool check(const Credentials& credentials, const std::string& source, Callback done);

  /// Reads the file again and forgets every answer. If it throws, nothing has changed.
  void reload();

  /// Changes with each reload. An answer holds for the generation in which it was asked for.
  std::uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

  /// No callback runs after this.
  void stop();

 private:
  /// Salted, so that memory holds no password for long and comparing two leaks nothing.
  using Digest = Sha256::Hex;

  struct Check {
    Credentials credentials;
    std::vector<Callback> callbacks;
  };

  Digest digest_of(const Credentials& credentials) const;
  std::optional<bool> cached_locked(const Digest& digest) const;
  Digest pop_next();
  void check_next();

  const std::string path_;
  const std::string salt_;
  std::atomic<std::uint64_t> generation_ = 1;

  std::mutex mutex_;
  std::shared_ptr<const PasswordFile> file_;
  std::set<Digest> valid_;
  std::set<Digest> invalid_;  ///< A separate set, so that guesses cannot push out a valid entry.
  std::map<Digest, Check> checks_;
  std::map<std::string, std::deque<Digest>> queues_;
  std::deque<std::string> round_robin_;  ///< The keys of `queues_`, the next to be served first.
  std::unique_ptr<boost::asio::thread_pool> worker_;
};

}  // namespace hello::server
