#include "server/request_log.hpp"

#include "base/text.hpp"

namespace hello::server {
namespace {

std::size_t size_of(const LoggedRequest& request) {
  return request.method.size() + request.path.size() + request.query.size() + request.headers.memory_size() +
         request.body.size();
}

http::Headers without_authorization(const http::Headers& headers) {
  http::Headers shown;
  for (const auto [name, value] : headers) {
    shown.add(name, iequals(name, "Authorization") ? "(hidden)" : value);
  }
  return shown;
}

}  // namespace

void RequestLog::add(const http::Request& request, const std::string& peer) {
  auto logged = std::make_shared<const LoggedRequest>(LoggedRequest{
      .received_at = std::chrono::system_clock::now(),
      .peer = peer,
      .method = std::string(request.method),
      .path = std::string(request.path),
      .query = std::string(request.query),
      .headers = hides_authorization_ ? without_authorization(request.headers) : request.headers,
      .body = std::string(request.body.substr(0, kLongestBody)),
      .body_size = request.body.size()});
  const std::lock_guard lock(mutex_);
  ++total_;
  bytes_ += size_of(*logged);
  requests_.push_back(std::move(logged));
  while (requests_.size() > kMostRequests || bytes_ > kMostBytes) {
    bytes_ -= size_of(*requests_.front());
    requests_.pop_front();
  }
}

RequestLog::Contents RequestLog::contents() const {
  const std::lock_guard lock(mutex_);
  return {{requests_.begin(), requests_.end()}, total_};
}

void RequestLog::clear() {
  const std::lock_guard lock(mutex_);
  requests_.clear();
  bytes_ = total_ = 0;
}

}  // namespace hello::server
