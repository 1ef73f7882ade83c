#include "base/metrics_page.hpp"
#include "server/routes.hpp"

namespace hello::server {

void add_monitoring_routes(Router& router, const RouteContext& context) {
  router.add({.path = "/healthz",
              .methods = {"GET"},
              .is_monitoring = true,
              .is_public = true,
              .serve = [context](http::Exchange& exchange) {
                if (const std::string problem = first_problem(context.services); !problem.empty()) {
                  return exchange.refuse(503, problem);
                }
                exchange.response().content_type = "text/plain";
                exchange.response().body = http::Body("ok\n");
                exchange.respond();
              }});
  router.add({.path = "/metrics",
              .methods = {"GET"},
              .is_monitoring = true,
              .serve = [context](http::Exchange& exchange) {
                http::Response& response = exchange.response();
                response.content_type = MetricsPage::kContentType;
                response.storage =
                    render_metrics(context.all_counters, context.http.figures(), context.services);
                response.body = http::Body(response.storage);
                exchange.respond();
              }});
}

}  // namespace hello::server
