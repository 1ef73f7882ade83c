#include "support/notifications.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"

namespace hello::e2e {

std::string notification(std::uint64_t id, const std::string& encoding, const std::string& text) {
  const std::string number = std::to_string(id);
  if (encoding == "xml") {
    return R"(<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0"><eventTime>)" +
           kEventTime + R"(</eventTime><alarm xmlns="urn:example:m"><id>)" + number + "</id><text>" + text +
           "</text></alarm></notification>";
  }
  std::string json = R"({"ietf-https-notif:notification":{"eventTime":")" + kEventTime +
                     R"(","m:alarm":{"id":")" + number + R"(","text":")" + text + R"("}}})";
  if (encoding == "json") return json;
  const std::vector<std::uint8_t> cbor = nlohmann::json::to_cbor(nlohmann::json::parse(json));
  return {cbor.begin(), cbor.end()};
}

CurlResponse relay(const HelloServer& server, const std::string& body, const std::string& encoding,
                   const Arguments& options) {
  return server.curl("/relay-notification",
                     Arguments{"-H", "Content-Type: application/" + encoding} + options, body);
}

std::vector<nlohmann::json> parse_records(std::string_view lines) {
  if (!lines.empty() && !lines.ends_with('\n')) throw std::runtime_error("the last line is torn");
  std::vector<nlohmann::json> records;
  while (!lines.empty()) records.push_back(nlohmann::json::parse(take_until(lines, '\n')));
  return records;
}

std::multiset<std::uint64_t> stored_ids(std::string_view lines) {
  const nlohmann::json::json_pointer id("/payload/ietf-https-notif:notification/m:alarm/id");
  std::multiset<std::uint64_t> ids;
  for (const nlohmann::json& record : parse_records(lines))
    ids.insert(std::stoull(record.at(id).get<std::string>()));
  return ids;
}

void Publishers::start(const HelloServer& server, int connections) {
  stopping_ = false;
  for (int i = 0; i < connections; ++i) threads_.emplace_back(&Publishers::publish, this, server.connect());
}

void Publishers::stop() {
  stopping_ = true;
  threads_.clear();
}

bool Publishers::get_acknowledged(std::size_t more) {
  const std::size_t goal = count_ + more;
  return eventually([&] { return count_ >= goal; }, 90s);
}

std::set<std::uint64_t> Publishers::acknowledged() const {
  const std::lock_guard lock(mutex_);
  return acknowledged_;
}

void Publishers::publish(RawSocket socket) {
  while (!stopping_) {
    const std::uint64_t id = next_id_++;
    const std::string encoding = std::array{"json", "xml", "cbor"}[id % 3];
    const std::string body = notification(id, encoding);
    socket.send(
        fmt::format("POST /relay-notification HTTP/1.1\r\nHost: test\r\nContent-Type: "
                    "application/{}\r\nContent-Length: {}\r\n\r\n{}",
                    encoding, body.size(), body));
    const RawResponse response = socket.read_message();
    if (response.status == 0) return;
    if (response.status == 204) {
      const std::lock_guard lock(mutex_);
      acknowledged_.insert(id);
      ++count_;
    } else {
      ASSERT_EQ(response.status, 503) << response.body;
      ASSERT_THAT(to_lower(response.header), testing::HasSubstr("retry-after: "));
      ++deferred_;
      std::this_thread::sleep_for(20ms);
    }
  }
}

}  // namespace hello::e2e
