#include <fmt/format.h>

#include <memory>
#include <random>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/url.hpp"
#include "server/local_requests.hpp"
#include "server/routes.hpp"
#include "services/httpbin/handlers.hpp"

// The table of httpbin's routes, and what they have in common: methods, CORS, errors, lags and faults.

namespace hello::server {
namespace httpbin {
namespace {

// Methods, as the Allow header lists them.
constexpr std::string_view kGet = "GET, HEAD, OPTIONS";
constexpr std::string_view kAll = "GET, HEAD, POST, PUT, DELETE, PATCH, TRACE, OPTIONS";

struct Endpoint {
  std::string_view path;  ///< Ends in a slash if segments follow.
  void (*handler)(Call&);
  std::string_view methods = kGet;
  std::size_t least_segments = 1;
  std::size_t most_segments = 1;  ///< 0 takes any rest of the path, unread.
};

template <unsigned kMembers>
void reflecting(Call& call) {
  reflect(call, kMembers);
}

constexpr Endpoint kEndpoints[] = {
    {"/get", reflecting<kLikeGet>},
    {"/post", reflecting<kLikePost>, "POST, OPTIONS"},
    {"/put", reflecting<kLikePost>, "PUT, OPTIONS"},
    {"/patch", reflecting<kLikePost>, "PATCH, OPTIONS"},
    {"/delete", reflecting<kLikePost>, "DELETE, OPTIONS"},
    {"/anything", reflecting<kLikePost | kMethod>, kAll},
    {"/anything/", reflecting<kLikePost | kMethod>, kAll, 0, 0},
    {"/headers", reflecting<kHeaders>},
    {"/ip", reflecting<kOrigin>},
    {"/user-agent", user_agent},
    {"/uuid", uuid},
    {"/status/", status, kAll},
    {"/delay/", delay, kAll},
    {"/redirect/", redirect},
    {"/relative-redirect/", relative_redirect},
    {"/absolute-redirect/", absolute_redirect},
    {"/redirect-to", redirect_to, kAll},
    {"/response-headers", response_headers, "GET, HEAD, POST, OPTIONS"},
    {"/cookies", cookies},
    {"/cookies/set", set_cookies},
    {"/cookies/set/", set_cookie, kGet, 2, 2},
    {"/cookies/delete", delete_cookies},
    {"/basic-auth/", basic_auth, kGet, 2, 2},
    {"/hidden-basic-auth/", hidden_basic_auth, kGet, 2, 2},
    {"/bearer", bearer},
    {"/digest-auth/", digest_auth, kGet, 3, 5},
    {"/gzip", gzip},
    {"/deflate", deflate},
    {"/brotli", brotli},
    {"/stream/", stream},
    {"/stream-bytes/", stream_bytes},
    {"/drip", drip},
    {"/range/", range},
    {"/cache", cache},
    {"/cache/", cache_for},
    {"/etag/", etag},
    {"/base64/", base64},
    {"/html", sample_html},
    {"/xml", sample_xml},
    {"/json", sample_json},
    {"/robots.txt", robots},
    {"/deny", deny},
    {"/encoding/utf8", sample_utf8},
    {"/forms/post", sample_form},
    {"/links/", links, kGet, 1, 2},
};

bool takes(const Endpoint& endpoint, std::string_view method) {
  for (std::string_view list = endpoint.methods; !list.empty();) {
    if (trim(take_until(list, ',')) == method) return true;
  }
  return false;
}

void read_segments(const Endpoint& endpoint, const http::Request& request,
                   std::vector<std::string>& segments) {
  segments.clear();
  if (!endpoint.path.ends_with('/') || endpoint.most_segments == 0) return;
  for (std::string_view rest = request.path.substr(endpoint.path.size()); !rest.empty();) {
    if (rest.front() == '/' || segments.size() == endpoint.most_segments) refuse_path(request);
    segments.push_back(http::percent_decoded(take_until(rest, '/')));
  }
  if (segments.size() < endpoint.least_segments || request.path.ends_with('/')) refuse_path(request);
}

/// Serves httpbin's routes on one event loop.
class Service {
 public:
  explicit Service(const RouteContext& context) : loop_(context.loop), faults_(context.faults) {
    const Settings& settings = context.settings;
    workspace_.tls = settings.http.tls.has_value();
    // /headers shows the Authorization that a browser adds by itself, which another site must not read.
    workspace_.allows_cors = !settings.is_guarded();
    workspace_.choices = Random(settings.seed, context.index);
    std::random_device entropy;
    workspace_.unique = Random(std::uint64_t{entropy()} << 32 | entropy());
  }

  void serve(const Endpoint& endpoint, http::Exchange& exchange) {
    Call call{exchange,   exchange.request(), exchange.response(),
              workspace_, workspace_.args,    workspace_.segments};
    const bool is_ready = prepare(endpoint, call);
    workspace_.fields.clear();
    workspace_.files.clear();
    if (!is_ready) return;
    call.dribble ? respond_slowly(exchange, *call.dribble, loop_, *faults_) : faults_->respond(exchange);
  }

 private:
  /// Makes the reply. Returns false if the request has been refused instead.
  bool prepare(const Endpoint& endpoint, Call& call) {
    try {
      add_common_headers(call);
      read_segments(endpoint, call.request, workspace_.segments);
      workspace_.args.read_urlencoded(call.request.query);
      apply_lag(call);
      run(endpoint, call);
      call.reserve(call.response.storage.capacity() + call.response.headers.lines().size());
      return true;
    } catch (const UsageError& error) {
      call.response.headers.clear();
      add_common_headers(call);
      call.exchange.refuse(400, error.what());
    } catch (const HttpError& refusal) {
      call.exchange.refuse(refusal.status, refusal.cause);
    } catch (const OverBudget&) {
      return false;
    }
    return false;
  }

  void add_common_headers(Call& call) const {
    http::Headers& headers = call.response.headers;
    headers.add("X-Content-Type-Options", "nosniff");
    if (!workspace_.allows_cors) return;
    // Cookies ignore ports, so with credentials any site could read those of every program on this host.
    const std::string_view origin = call.request.headers.find("Origin").value_or("");
    if (!is_local_origin(origin)) return headers.add("Access-Control-Allow-Origin", "*");
    headers.add("Access-Control-Allow-Origin", origin);
    headers.add("Access-Control-Allow-Credentials", "true");
  }

  /// `?lag=` works as on the other test routes. Any other value of it is only an argument to show, and so is
  /// `?status=`, since a client's tests may send what they like.
  static void apply_lag(Call& call) {
    const auto text = call.args.find("lag");
    const double milliseconds = text ? to_double(*text).value_or(-1) : -1;
    if (milliseconds >= 0 && milliseconds <= 1000 * to_seconds(Lag::kLongest))
      call.response.delay = from_seconds(milliseconds / 1000);
  }

  void run(const Endpoint& endpoint, Call& call) const {
    const std::string_view method = call.request.method;
    if (method != "OPTIONS" && takes(endpoint, method)) return endpoint.handler(call);
    http::Headers& headers = call.response.headers;
    headers.add("Allow", endpoint.methods);
    if (method != "OPTIONS")
      throw HttpError{
          405, fmt::format("{} takes {}, not {}", endpoint.path, endpoint.methods, printable(method, 20))};
    call.send_status(200);
    if (!workspace_.allows_cors) return;
    headers.add("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE, PATCH, OPTIONS");
    headers.add("Access-Control-Max-Age", "3600");
    if (const auto asked = call.request.headers.find("Access-Control-Request-Headers"))
      headers.add("Access-Control-Allow-Headers", *asked);
  }

  net::EventLoop& loop_;
  std::shared_ptr<FaultInjector> faults_;
  Workspace workspace_;
};

}  // namespace
}  // namespace httpbin

void add_httpbin_routes(Router& router, const RouteContext& context) {
  if (!context.settings.test_routes) return;
  const auto service = std::make_shared<httpbin::Service>(context);
  for (const httpbin::Endpoint& endpoint : httpbin::kEndpoints) {
    router.add(
        {.path = std::string(endpoint.path),
         .is_prefix = endpoint.path.ends_with('/'),
         .serve = [service, &endpoint](http::Exchange& exchange) { service->serve(endpoint, exchange); }});
  }
}

}  // namespace hello::server
