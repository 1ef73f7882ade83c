#include "server/password_checker.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <random>

#include "base/errors.hpp"
#include "server/thread_priority.hpp"

namespace hello::server {
namespace {

constexpr std::size_t kMaxCached = 16384;
constexpr int kWorkerNiceness = 10;

std::string random_salt() {
  std::random_device device;
  std::string salt;
  for (int word = 0; word < 4; ++word) salt += std::to_string(device());
  return salt;
}

}  // namespace

PasswordChecker::PasswordChecker(std::string path)
    : path_(std::move(path)), salt_(random_salt()), file_(std::make_shared<PasswordFile>(path_)) {
  if (file_->empty()) throw UsageError(path_ + " has no user; add one with 'htpasswd -B'");
  worker_ = std::make_unique<boost::asio::thread_pool>(1);
  // On a busy core, the clients that are already admitted come first.
  boost::asio::post(*worker_, [] { lower_thread_priority(kWorkerNiceness); });
}

PasswordChecker::~PasswordChecker() {
  stop();
}

PasswordChecker::Digest PasswordChecker::digest_of(const Credentials& credentials) const {
  thread_local Sha256 hash;
  hash.update(salt_);
  hash.update(credentials.user);
  hash.update(":");
  hash.update(credentials.password);
  return hash.finish();
}

std::optional<bool> PasswordChecker::cached_locked(const Digest& digest) const {
  if (valid_.contains(digest)) return true;
  if (invalid_.contains(digest)) return false;
  return std::nullopt;
}

std::optional<bool> PasswordChecker::cached(const Credentials& credentials) {
  const Digest digest = digest_of(credentials);
  const std::lock_guard lock(mutex_);
  return cached_locked(digest);
}

bool PasswordChecker::check(const Credentials& credentials, const std::string& source, Callback done) {
  const Digest digest = digest_of(credentials);
  std::unique_lock lock(mutex_);
  if (const std::optional<bool> known = cached_locked(digest)) {
    lock.unlock();
    done(*known);
    return true;
  }
  if (!checks_.contains(digest)) {
    if (checks_.size() >= kMaxWaiting) return false;
    // Unknown users share one queue, or a client could get more than its share by inventing names.
    const std::string name = source + " " + (file_->has_user(credentials.user) ? credentials.user : "");
    std::deque<Digest>& queue = queues_[name];
    if (queue.size() >= kMaxQueueLength) return false;
    if (queue.empty()) round_robin_.push_back(name);
    queue.push_back(digest);
    checks_[digest].credentials = credentials;
    boost::asio::post(*worker_, [this] { check_next(); });
  }
  checks_[digest].callbacks.push_back(std::move(done));
  return true;
}

void PasswordChecker::reload() {
  auto file = std::make_shared<PasswordFile>(path_);
  const std::lock_guard lock(mutex_);
  file_ = std::move(file);
  valid_.clear();
  invalid_.clear();
  ++generation_;
}

void PasswordChecker::stop() {
  worker_->stop();
  worker_->join();
}

PasswordChecker::Digest PasswordChecker::pop_next() {
  const auto queue = queues_.find(round_robin_.front());
  round_robin_.pop_front();
  const Digest digest = queue->second.front();
  queue->second.pop_front();
  if (queue->second.empty()) {
    queues_.erase(queue);
  } else {
    round_robin_.push_back(queue->first);
  }
  return digest;
}

void PasswordChecker::check_next() {
  std::unique_lock lock(mutex_);
  const Digest digest = pop_next();
  const Credentials& credentials = checks_.at(digest).credentials;
  bool is_valid = false;
  // Once more if the file was reloaded meanwhile.
  for (std::shared_ptr<const PasswordFile> file; file != file_;) {
    file = file_;
    lock.unlock();
    is_valid = file->matches(credentials.user, credentials.password);
    lock.lock();
  }
  std::set<Digest>& answers = is_valid ? valid_ : invalid_;
  if (answers.size() >= kMaxCached) answers.clear();
  answers.insert(digest);
  for (const Callback& done : checks_.at(digest).callbacks) done(is_valid);
  checks_.erase(digest);
}

}  // namespace hello::server
