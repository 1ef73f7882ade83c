#pragma once

#include "collector/context.hpp"
#include "server/router.hpp"

namespace hello::server {

/// `/relay-notification` and `/capabilities`.
void add_https_notif_routes(Router& router, const CollectorContext& context);

}  // namespace hello::server
