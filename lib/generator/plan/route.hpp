#pragma once

#include "generator/plan.hpp"

// The way to the server: a proxy, a Unix socket, or another address than the URL's.

namespace hello::load {

namespace scenario {
struct Scenario;
}

/// Call it once the URL is planned.
void plan_route(const Options& options, Plan& plan);

// Each makes a proxy tunnel the requests if forwarding would change them. Call them once the requests are
// planned.
void choose_tunnel(Plan& plan);
/// Also refuses a step whose headers would carry a proxy's credentials to the server.
void choose_tunnel(const scenario::Scenario& scenario, Plan& plan);

/// A proxy that forwards requests refuses one with a status, as the server would. This names it.
void add_proxy_warning(const http::ClientSettings& client, stats::Result& result);

}  // namespace hello::load
