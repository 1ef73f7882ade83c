#pragma once

#include "server/faults.hpp"
#include "server/router.hpp"

namespace hello::server {

/// `/`, `/echo`, `/ack` and `/bytes/N`, with `?lag=`, `?status=` and the faults.
void add_test_routes(Router& router, const FaultInjector& faults);

}  // namespace hello::server
