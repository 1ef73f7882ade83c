#include "live/metrics_server.hpp"

#include "base/metrics_page.hpp"
#include "http/server/http_server.hpp"
#include "live/metrics.hpp"

namespace hello::live {
namespace {

class Handler final : public http::RequestHandler {
 public:
  explicit Handler(const Board& board) : board_(board) {}

  void on_request(http::Exchange& exchange) override {
    const http::Request& request = exchange.request();
    http::Response& response = exchange.response();
    if (request.path != "/metrics") return exchange.refuse(404, "the figures are at /metrics");
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_error(405, "use GET");
      response.headers.add("Allow", "GET, HEAD");
    } else {
      response.content_type = MetricsPage::kContentType;
      response.storage = metrics_text(*board_.newest());
      response.body = http::Body(response.storage);
    }
    exchange.respond();
  }

 private:
  const Board& board_;
};

}  // namespace

MetricsServer::MetricsServer(const MetricsAddress& address, const Board& board)
    // The limits are low, so that scrapers cannot take the descriptors and the memory that the run needs.
    : server_(std::make_unique<http::HttpServer>(
          http::ServerSettings{.address = address.host,
                               .port = address.port,
                               .max_body_size = kKiB,
                               .max_buffered_size = 32 * kMiB,
                               .max_connections = 16},
          [&board](const http::LoopResources&) { return std::make_unique<Handler>(board); })) {
  server_->start();
}

MetricsServer::~MetricsServer() = default;

std::string MetricsServer::url() const {
  return "http://" + server_->endpoint().text() + "/metrics";
}

}  // namespace hello::live
