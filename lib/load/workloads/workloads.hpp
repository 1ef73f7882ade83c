#pragma once

#include "load/workload.hpp"

namespace hello::load {

/// Posts a stamped random payload, and expects it back.
std::unique_ptr<Workload> make_echo_workload(const WorkloadSettings& settings, const http::Target& target);

/// Posts a stamped random payload, and expects its size and SHA-256.
std::unique_ptr<Workload> make_ack_workload(const WorkloadSettings& settings, const http::Target& target);

/// Sends one fixed request.
std::unique_ptr<Workload> make_request_workload(const WorkloadSettings& settings, const http::Target& target);

/// Posts https-notif notifications, after asking for the capabilities if the encoding is left open.
std::unique_ptr<Workload> make_publish_workload(const WorkloadSettings& settings, const http::Target& target);

}  // namespace hello::load
